"""The guest's entry: take the set-up from the host, then import the libraries and serve."""

import gc
import os
import shutil
import signal
import sys
from functools import partial
from pathlib import Path

from . import seccomp, system, wire
from .limits import Limits

# Libraries read these as they are imported. A thread that is alive at a fork can leave a lock held for ever.
ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "HOME": wire.SCRATCH,
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    "LANG": "C.UTF-8",
    "MPLBACKEND": "agg",
    "MPLCONFIGDIR": f"{wire.SCRATCH}/matplotlib",
    "OPENBLAS_NUM_THREADS": "1",
    "TZ": "UTC",
}
FONT_LIST = Path("/opt/fonts")


def main() -> None:
    if os.getpid() != 1:
        sys.exit("The guest must be process 1 of its sandbox: it ends every other process that it can see.")
    system.set_dumpable(False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets only the signals that it has a handler for
    requests, replies = os.dup(0), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(message: bytes) -> None:
        replies.write(message)
        replies.flush()

    setup, _ = wire.unpack(partial(os.read, requests))
    if not all(_is_mounted(position, table["fingerprint"]) for position, table in enumerate(setup["tables"])):
        send(wire.pack({"type": "tables_missing"}))
        return
    limits = Limits(**setup["limits"])
    path = os.environ.get("PATH", os.defpath)
    os.environ.clear()
    os.environ.update(ENVIRONMENT, PATH=path, OMP_NUM_THREADS=str(limits.threads))
    os.environ["LOKY_MAX_CPU_COUNT"] = str(limits.threads)
    os.chdir(wire.SCRATCH)
    if FONT_LIST.is_dir():
        shutil.copytree(FONT_LIST, ENVIRONMENT["MPLCONFIGDIR"])
    seccomp.add_to_the_engines()

    gc.disable()  # the libraries make many objects as they load, and next to no garbage
    from .supervisor import serve

    serve(setup, limits, requests, send)


def _is_mounted(position: int, fingerprint: str) -> bool:
    try:
        return wire.fingerprint(Path(wire.table_path(position))) == fingerprint
    except OSError:
        return False
