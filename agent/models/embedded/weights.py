"""Which weights the embedded model uses, and getting them onto the disk."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from agent.models.embedded import hub
from agent.models.types import ModelError
from agent.types import Progress

GB = 10**9
LARGE_NEEDS_BYTES = 6 * GB  # weights and context, with room left for a sandbox


@dataclass(frozen=True)
class Weights:
    title: str
    repo: str
    revision: str
    files: tuple[str, ...]
    size: int
    template: str | None = None  # a file beside this one, in place of the model's own chat template

    def downloaded(self) -> bool:
        return all(hub.cached(self.repo, self.revision, file) for file in self.files)


LARGE = Weights(
    "Qwen3-4B-Instruct-2507",
    "unsloth/Qwen3-4B-Instruct-2507-GGUF",
    "a06e946bb6b655725eafa393f4a9745d460374c9",
    ("Qwen3-4B-Instruct-2507-Q4_K_M.gguf",),
    2_500_000_000,
)
SMALL = Weights(
    "SmolLM3-3B",
    "ggml-org/SmolLM3-3B-GGUF",
    "4965cb60b150737b68a0408c36aeefb65078f894",
    ("SmolLM3-Q4_K_M.gguf",),
    1_900_000_000,
    "smollm3.jinja",
)
# For a hub, or a mirror, that has the makers' own files alone.
SMALL_CHECKPOINT = Weights(
    "SmolLM3-3B's checkpoint",
    "HuggingFaceTB/SmolLM3-3B",
    "a07cc9a04f16550a088caea529712d1d335b0ac1",
    (
        "config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "model-00001-of-00002.safetensors",
        "model-00002-of-00002.safetensors",
    ),
    6_200_000_000,
)
MODELS = {"local": LARGE, "local-small": SMALL}


def choose(name: str) -> Weights:
    return SMALL if _reason_for_small(name) else MODELS[name]


def pending(name: str) -> str | None:
    weights = choose(name)
    if weights.downloaded() or (weights is SMALL and _has_small()):
        return None
    others = [] if _has_small() else [SMALL, SMALL_CHECKPOINT][weights is SMALL :]
    instead = ", or else ".join(f"{other.title} ({other.size / GB:.1f} GB)" for other in others)
    return _announcement(weights) + f" If that is refused, it takes {instead}." * bool(others)


def obtain(name: str, progress: Progress) -> tuple[Weights, Path]:
    """The GGUF file to serve for `name`, downloaded and converted if need be."""
    try:
        if choose(name) is LARGE:
            return _large_or_else_small(progress)
        if reason := _reason_for_small(name):
            progress(f"Using the smaller {SMALL.title}. {reason}", None)
        return SMALL, _small(progress)
    except OSError as error:
        raise ModelError(f"The embedded model could not be stored in {folder()}: {error}") from None


def _large_or_else_small(progress: Progress) -> tuple[Weights, Path]:
    try:
        return LARGE, _download(LARGE, progress) / LARGE.files[0]
    except ModelError as error:
        refused = isinstance(error, hub.Refused)
        if not (refused or _has_small()):
            raise
    problem = "refused" if refused else "did not deliver"
    progress(f"Using the smaller {SMALL.title}. The hub {problem} {LARGE.title}.", None)
    path = _small(progress)
    if refused:  # only now: a network that blocks the whole hub says nothing about this model
        _refusal().touch()
    return SMALL, path


def memory_bytes() -> int:
    """The machine's memory, or the container's if that is less. Not what is free: a choice must last."""
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def _reason_for_small(name: str) -> str | None:
    if name != "local":
        return None
    if (memory := memory_bytes()) < LARGE_NEEDS_BYTES:
        return (
            f"{LARGE.title} needs {LARGE_NEEDS_BYTES / GB:.0f} GB of memory, and there is {memory / GB:.1f}."
        )
    if _refusal().exists() and not LARGE.downloaded():
        return f"The hub refused {LARGE.title}; delete {_refusal()} to ask again."
    return None


def _announcement(weights: Weights) -> str:
    return (
        f"The embedded model will download {weights.title} ({weights.size / GB:.1f} GB) "
        f"from Hugging Face into {hub.folder()}, once."
    )


def _download(weights: Weights, progress: Progress) -> Path:
    if not weights.downloaded():
        progress(_announcement(weights), None)
    paths = [
        hub.fetch(weights.repo, weights.revision, file, f"Downloading {weights.title}", progress)
        for file in weights.files
    ]
    return paths[-1].parent


def _has_small() -> bool:
    return SMALL.downloaded() or _converted().exists()


def _small(progress: Progress) -> Path:
    target = _converted()
    if target.exists():
        return target
    with suppress(hub.Refused):
        return _download(SMALL, progress) / SMALL.files[0]
    with _locked(target, progress):
        if not target.exists():
            from agent.models.embedded.convert import convert

            source = _download(SMALL_CHECKPOINT, progress)
            convert(source, target, lambda done: progress(f"Preparing {SMALL.title}, once", done))
    return target


@contextmanager
def _locked(target: Path, progress: Progress) -> Iterator[None]:
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(target.with_suffix(".lock"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            progress("Waiting for another process that is preparing the model", 0)
    try:
        yield
    finally:
        lock.release()


def folder() -> Path:
    """Outside ABACIST_HOME, so that every home shares it."""
    return user_cache_path("abacist") / "models"


def _converted() -> Path:
    return folder() / f"{SMALL.title}-Q4_0.gguf"


def _refusal() -> Path:
    return folder() / f"{LARGE.title}.refused"
