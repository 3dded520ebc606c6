"""Whether the process that holds a run is still alive."""

import os
import socket
import time
from pathlib import Path

import psutil

HEARTBEAT_S = 2
SILENCE_S = 20


def _machine() -> str:
    """Containers can share a host name and still number their processes apart."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()}/{namespace.stat().st_ino if namespace.exists() else ''}"


def this_process() -> str:
    return f"{_machine()} {os.getpid()} {psutil.Process().create_time()}"


def is_alive(holder: str, heartbeat: float) -> bool:
    """A process of this machine is looked up, so that a kill shows at once and a sleeping laptop does not."""
    machine, pid, started = holder.rsplit(" ", 2)
    beating = time.time() - heartbeat < SILENCE_S
    if machine != _machine():
        return beating
    try:
        process = psutil.Process(int(pid))
        # Start times shift when the clock is set, so a heartbeat also shows that the pid was not reused.
        same = abs(process.create_time() - float(started)) < 2 or beating
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return beating
