"""llama.cpp on this machine: whether it can run, and on what."""

import os
import platform
from types import ModuleType

from agent.models.types import ModelError


def load() -> ModuleType:
    way_out = "Use a model elsewhere: choose it in Settings, or set OPENAI_API_KEY or OPENAI_BASE_URL."
    # Asked first, as the engine would end the process with an illegal instruction.
    if platform.machine().lower() in ("x86_64", "amd64") and not _has_avx2():
        raise ModelError(f"The embedded model needs a processor with AVX2, which this one lacks. {way_out}")
    try:
        import xllamacpp
    except ImportError as error:
        raise ModelError(f"The embedded model has no engine for this system ({error}). {way_out}") from None
    return xllamacpp


def describe() -> str:
    """What the model runs on. llama.cpp puts as many layers on a GPU as fit."""
    gpus = [device["description"] for device in load().get_device_info() if "GPU" in device["type"].name]
    return (
        f"the GPU ({', '.join(gpus)})" if gpus else f"{threads()} processor threads; the engine finds no GPU"
    )


def threads() -> int:
    from joblib import cpu_count  # it heeds affinity and a container's CPU quota

    # Two threads on one core only get in each other's way, except on the smallest virtual machines.
    return int(min(cpu_count(), max(cpu_count(only_physical_cores=True), 4), os.cpu_count() or 1))


def _has_avx2() -> bool:
    from numpy._core._multiarray_umath import __cpu_features__

    return bool(__cpu_features__["AVX2"])
