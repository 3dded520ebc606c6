"""Files from Hugging Face, through its own cache, whose downloads are locked and atomic."""

import threading
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from agent.errors import Cancelled
from agent.models.types import ModelError
from agent.types import Progress

REPORT_EVERY_S = 0.5


class Refused(ModelError):
    """The hub answered, and will not give this file."""


def folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def cached(repo: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repo, file)
    return Path(found) if isinstance(found, str) else None


def fetch(repo: str, file: str, label: str, progress: Progress) -> Path:
    """`progress` is called in this thread, even while the download stalls, and may raise to stop it."""
    if path := cached(repo, file):
        return path
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    outcome: Future[Any] = Future()
    abandoned = threading.Event()
    fraction = 0.0

    class Meter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, n: Any = 1) -> None:
            nonlocal fraction
            if abandoned.is_set():
                raise Cancelled
            self.n += n
            fraction = min(1.0, max(fraction, self.n / self.total if self.total else 0))

    def download() -> None:
        try:
            outcome.set_result(hf_hub_download(repo, file, tqdm_class=Meter))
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
    return Path(outcome.result())


def _explain(error: BaseException, repo: str) -> ModelError:
    way_out = "Or use a model elsewhere: set OPENAI_API_KEY or OPENAI_BASE_URL."
    for cause in (error, error.__cause__):
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status in (401, 403, 404, 410, 451):
            return Refused(
                f"Hugging Face refused {repo} (HTTP {status}). HF_ENDPOINT names a mirror. {way_out}"
            )
    reason = str(error.__cause__ or error).partition("\n")[0][:200]
    return ModelError(f"{repo} could not be downloaded ({reason}). Check the network and the disk. {way_out}")
