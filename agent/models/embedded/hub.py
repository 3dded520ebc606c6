"""Files from Hugging Face, into its own cache. A download that was stopped goes on where it was."""

import hashlib
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from agent.errors import Cancelled
from agent.models.types import ModelError
from agent.types import Progress

REPORT_EVERY_S = 0.5


class Refused(ModelError):
    """The hub answered, and will not give this file."""


def folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def cached(repo: str, revision: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(repo, file, revision=each) for each in (revision, "main"))
    return next((Path(path) for path in found if isinstance(path, str)), None)


def fetch(repo: str, revision: str, file: str, label: str, progress: Progress) -> Path:
    """`progress` is called in this thread, even while the download stalls, and may raise to stop it."""
    if path := cached(repo, revision, file):
        return path
    outcome: Future[Path] = Future()
    abandoned, fraction = threading.Event(), 0.0

    def report(done: float) -> None:
        nonlocal fraction
        if abandoned.is_set():
            raise Cancelled
        fraction = done

    def download() -> None:
        try:
            outcome.set_result(_download(repo, revision, file, report))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=download, name="model-download", daemon=True).start()
    try:
        while not wait([outcome], REPORT_EVERY_S).done:
            progress(label, fraction)
    finally:
        abandoned.set()
    if error := outcome.exception():
        raise _explain(error, repo)
    return outcome.result()


def _download(repo: str, revision: str, file: str, report: Callable[[float], None]) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    # No token: the models are public, and a folder's .env may name the mirror.
    try:
        about = get_hf_file_metadata(hf_hub_url(repo, file, revision=revision), token=False)
    except HfHubHTTPError as error:
        if error.response.status_code not in (403, 404):
            raise
        revision = "main"  # all that some mirrors keep
        about = get_hf_file_metadata(hf_hub_url(repo, file), token=False)
    if about.size and re.fullmatch("[0-9a-f]{64}", about.etag or ""):  # a large file, named by its SHA-256
        blob = folder() / f"models--{repo.replace('/', '--')}" / "blobs" / str(about.etag)
        _fetch_blob(about.location, blob, about.size, report)
    return Path(hf_hub_download(repo, file, revision=revision, token=False, tqdm_class=_meter(report)))


def _fetch_blob(url: str, blob: Path, size: int, report: Callable[[float], None]) -> None:
    """Puts it where the library looks first. The library's own download always starts from nothing."""
    from huggingface_hub.file_download import http_get

    blob.parent.mkdir(parents=True, exist_ok=True)
    partial = blob.with_suffix(".partial")
    with FileLock(blob.with_suffix(".lock")):
        if blob.exists():
            return
        with partial.open("ab") as file:
            http_get(url, file, resume_size=file.tell(), expected_size=size, tqdm_class=_meter(report))
        with partial.open("rb") as written:
            is_whole = hashlib.file_digest(written, "sha256").hexdigest() == blob.name
        if not is_whole:
            partial.unlink()
            raise OSError("the file arrived damaged, and was deleted")
        partial.replace(blob)
    with suppress(OSError):
        blob.with_suffix(".lock").unlink()


def _meter(report: Callable[[float], None]) -> Any:
    from tqdm import tqdm

    class Meter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, n: Any = 1) -> None:
            self.n += n
            report(min(1.0, self.n / self.total) if self.total else 0)

    return Meter


def _explain(error: BaseException, repo: str) -> ModelError:
    way_out = "Or use a model elsewhere: choose it in Settings, or set OPENAI_API_KEY or OPENAI_BASE_URL."
    for cause in (error, error.__cause__):
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status in (401, 403, 404, 410, 451):
            return Refused(
                f"Hugging Face refused {repo} (HTTP {status}). HF_ENDPOINT names a mirror. {way_out}"
            )
    reason = str(error.__cause__ or error).partition("\n")[0][:200]
    return ModelError(f"{repo} could not be downloaded ({reason}). Check the network and the disk. {way_out}")
