"""Serves the embedded model inside this process, on loopback, behind a key of its own."""

import atexit
import os
import secrets
import threading
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from agent.models.embedded import engine, weights
from agent.models.endpoint import Endpoint
from agent.models.types import ModelError
from agent.types import Progress

CONTEXT_TOKENS = 10_240  # shared by the two slots


@dataclass(frozen=True)
class Running:
    name: str
    endpoint: Endpoint
    identity: str  # of all that a saved state depends on, but for the prompt
    links: Path  # the one folder that the server saves states to and restores them from
    fixed_states: Path


# With what must stay alive: the server stops, and the folder goes, with the last reference to each.
_running: list[tuple[Running, object, TemporaryDirectory[str]]] = []
_starting = threading.Lock()


def serve(name: str, progress: Progress) -> Running:
    """Starts the model unless it runs already. Asking for the other one stops this one."""
    while not _starting.acquire(timeout=1):
        progress("Waiting for the embedded model to start", 0)
    try:
        running = _running[0][0] if _running else None
        if running and running.name != name and running.endpoint.model != weights.choose(name).title:
            stop()
        if not _running:
            engine.load()  # before a download
            chosen, path = weights.obtain(name, progress)
            progress(f"Starting {chosen.title}", None)
            _start(name, chosen, path)
            atexit.register(stop)
        return _running[0][0]
    finally:
        _starting.release()


def stop() -> None:
    for _, _, links in _running:
        links.cleanup()
    _running.clear()


def _start(name: str, chosen: weights.Weights, path: Path) -> None:
    llama, key, links = engine.load(), secrets.token_urlsafe(24), TemporaryDirectory(prefix="abacist-")
    params = llama.CommonParams()
    params.model.path = str(path)
    if chosen.template:
        params.chat_template = files(__package__).joinpath(chosen.template).read_text("utf-8")
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = params.endpoint_slots = params.warmup = False
    params.verbosity = 0  # its errors reach us as replies
    params.n_ctx, params.n_parallel, params.kv_unified = CONTEXT_TOKENS, 2, True
    params.cache_ram_mib, params.cache_idle_slots = 0, False  # saved states serve instead
    params.slot_save_path = links.name + os.sep
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = engine.threads()
    try:
        server = llama.Server(params)
    except RuntimeError:
        links.cleanup()
        raise ModelError(
            f"{chosen.title} did not load. Memory may be short. If it is damaged, delete {path.resolve()}."
        ) from None
    endpoint = Endpoint(f"{server.listening_address}/v1", key, chosen.title)
    identity = repr(
        [str(path.resolve()), path.stat().st_mtime_ns, params.chat_template, version("xllamacpp")]
    )
    _running.append((Running(name, endpoint, identity, Path(links.name), weights.folder()), server, links))
