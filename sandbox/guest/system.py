"""Linux helpers: list and end processes, read the cgroup, and clean up between attempts."""

import contextlib
import ctypes
import os
import resource
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

from . import wire

WRITABLE = (wire.SCRATCH, "/dev/shm", "/dev/mqueue", wire.SPILL)
_OF_LIBRARIES = (".", "tmp", "matplotlib", "joblib", "pymp-", "__")
_PR_SET_DUMPABLE = 4


@dataclass(frozen=True)
class Process:
    pid: int
    threads: int
    cpu_s: float  # with the children that it has waited for
    resident: int  # bytes, shared pages included


def set_dumpable(dumpable: bool) -> None:
    """A process that is not dumpable keeps its memory and descriptors from others of the same user."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_DUMPABLE, int(dumpable), 0, 0, 0):
        raise OSError(ctypes.get_errno(), "prctl failed")


def read(path: str) -> str:
    """The text of a file under /proc or /sys, empty if this kernel lacks it or the process has gone."""
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def field(text: str, name: str) -> int | None:
    """The number after `name`, in a file of lines such as `VmData: 12 kB`."""
    for line in text.splitlines():
        if line.startswith(name) and (words := line.split())[0] == name:
            return int(words[1])
    return None


def cgroup(new: str, old: str) -> str:
    """A file of our cgroup, by its names in versions 2 and 1."""
    return (read(f"/sys/fs/cgroup/{new}") or read(f"/sys/fs/cgroup/{old}")).strip()


def kernel_holds_memory_to(memory_mb: int) -> bool:
    cap = cgroup("memory.max", "memory/memory.limit_in_bytes")
    return cap.isdigit() and int(cap) <= memory_mb * wire.MB


def oom_kills() -> int:
    """In our cgroup or, where we see none, on the whole machine, whose memory may run out before the cap."""
    counts = cgroup("memory.events", "memory/memory.oom_control") or read("/proc/vmstat")
    return field(counts, "oom_kill") or 0


def others() -> list[Process]:
    """Every process but the supervisor."""
    ticks, page = os.sysconf("SC_CLK_TCK"), resource.getpagesize()
    found = []
    for entry in Path("/proc").iterdir():
        if entry.name.isdigit() and entry.name != "1" and (stat := read(f"{entry}/stat")):
            words = stat.rpartition(")")[2].split()
            cpu_s = sum(map(int, words[11:15])) / ticks
            found.append(Process(int(entry.name), int(words[17]), cpu_s, int(words[21]) * page))
    return found


def signal_others(number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, number)


def end_others() -> None:
    """Orphans become the children of process 1, so once it has none, nothing else is alive."""
    with contextlib.suppress(ChildProcessError):
        while True:
            signal_others(signal.SIGKILL)
            os.wait()


def scratch_files() -> list[str]:
    """What lies in the working folder, without the caches and temporary files of libraries."""
    with contextlib.suppress(OSError):
        names = sorted(entry.name for entry in Path(wire.SCRATCH).iterdir())
        return [name for name in names if not name.startswith(_OF_LIBRARIES)]
    return []


def wipe() -> None:
    for folder in map(Path, WRITABLE):
        for entry in folder.iterdir() if folder.is_dir() else ():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()


def inherited_state() -> object:
    """All else that an attempt could change and a later one would meet. If it changes, the sandbox ends."""
    folders = [folder for folder in map(Path, WRITABLE) if folder.is_dir()]
    return (
        [resource.getrlimit(getattr(resource, name)) for name in dir(resource) if name.startswith("RLIMIT_")],
        os.getpriority(os.PRIO_PROCESS, 0),
        os.sched_getaffinity(0),
        os.sched_getscheduler(0),
        read("/proc/self/oom_score_adj"),
        [read(f"/proc/sysvipc/{kind}") for kind in ("shm", "msg", "sem")],
        [(folder.stat().st_mode, _attributes(folder)) for folder in folders],
    )


def _attributes(folder: Path) -> list[str]:
    try:
        return os.listxattr(folder)
    except OSError:
        return []
