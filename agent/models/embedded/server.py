"""Serves the embedded model inside this process, on loopback, behind a key of its own."""

import atexit
import os
import secrets
import threading
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from types import ModuleType

import psutil

from agent.models.embedded import weights
from agent.models.endpoint import Endpoint
from agent.models.types import ModelError
from agent.types import Progress

CONTEXT_TOKENS = 8192
PROMPT_CACHE_SHARE = (
    8  # earlier prompts may keep this part of the memory, so that kinds of prompt can alternate
)


@dataclass
class _Running:
    name: str
    endpoint: Endpoint
    server: object  # it stops when the last reference to it goes


_running: list[_Running] = []
_starting = threading.Lock()


def serve(name: str, progress: Progress) -> Endpoint:
    """Starts the model unless it runs already. Asking for the other one stops this one."""
    while not _starting.acquire(timeout=1):
        progress("Waiting for the embedded model to start", 0)
    try:
        if _running and _running[0].name != name and _running[0].endpoint.model != weights.choose(name).title:
            stop()
        if not _running:
            engine = load_engine()
            chosen, path = weights.obtain(name, progress)
            progress(f"Starting {chosen.title}", None)
            _running.append(_start(engine, name, chosen, path))
            atexit.register(stop)
        return _running[0].endpoint
    finally:
        _starting.release()


def stop() -> None:
    _running.clear()


def load_engine() -> ModuleType:
    try:
        import xllamacpp
    except ImportError as error:
        raise ModelError(
            f"The embedded model cannot run here ({error}). Set OPENAI_API_KEY or OPENAI_BASE_URL."
        ) from None
    return xllamacpp


def _start(engine: ModuleType, name: str, chosen: weights.Weights, path: Path) -> _Running:
    key, title = secrets.token_urlsafe(24), chosen.title
    params = engine.CommonParams()
    params.model.path = str(path)
    if chosen.template:
        params.chat_template = files(__package__).joinpath(chosen.template).read_text("utf-8")
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = params.endpoint_slots = params.warmup = False
    params.verbosity = 0  # its errors reach us as replies
    params.n_ctx, params.n_parallel = CONTEXT_TOKENS, 1
    params.cache_ram_mib = min(4096, weights.memory_bytes() // PROMPT_CACHE_SHARE // 2**20)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    try:
        server = engine.Server(params)
    except RuntimeError:
        raise ModelError(
            f"{title} did not load. Memory may be short; if the file is damaged, delete {path.resolve()}."
        ) from None
    return _Running(name, Endpoint(f"{server.listening_address}/v1", key, title), server)


def _threads() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Two threads on one core only get in each other's way, except on the smallest virtual machines.
    return min(allowed, max(psutil.cpu_count(logical=False) or allowed, 4))
