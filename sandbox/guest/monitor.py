"""Enforce the limits by polling. It names the one that was exceeded, and works where there is no cgroup."""

import contextlib
import os
import shutil
import signal
import time
from pathlib import Path

from . import system, wire
from .limits import Limits

INTERVAL_S = 0.025
_CPU_BURST_S = 0.1
_MAX_SPILL_FILES = 10_000


class LimitMonitor:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._polled_at = time.monotonic()
        self._cpu_s: float | None = None
        self._cpu_credit_s = _CPU_BURST_S
        self._paused = False

    def exceeded_limit(self) -> str | None:
        processes = system.others()
        if sum(process.threads for process in processes) >= wire.MAX_TASKS - 1:
            return "too_many_processes"
        if not system.kernel_holds_memory_to(self._limits.memory_mb) and self._out_of_memory(processes):
            return "out_of_memory"
        if self._spill_is_full(processes):
            return "scratch_full"
        self._share_cpu(processes)
        return None

    def _out_of_memory(self, processes: list[system.Process]) -> bool:
        room = self._limits.memory_mb * wire.MB
        room -= sum(shutil.disk_usage(folder).used for folder in (wire.SCRATCH, "/dev/shm"))
        room -= _unnamed_bytes(processes, "/memfd:")
        own = (system.field(system.read("/proc/self/status"), "RssAnon:") or 0) * 1024
        # The cheap sum counts shared pages many times, so it is only an upper bound.
        if own + sum(process.resident for process in processes) <= room:
            return False
        return sum(map(_share_of_memory, [1, *(process.pid for process in processes)])) > room

    def _spill_is_full(self, processes: list[system.Process]) -> bool:
        used, count = _unnamed_bytes(processes, wire.SPILL), 0
        folders = [Path(wire.SPILL)]
        while folders:
            try:
                for entry in os.scandir(folders.pop()):
                    used += entry.stat(follow_symlinks=False).st_blocks * 512
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(Path(entry.path))
                    if (count := count + 1) > _MAX_SPILL_FILES:
                        return True
            except FileNotFoundError:
                continue
            except OSError:
                return True  # what cannot be measured cannot be allowed
        return used > self._limits.spill_mb * wire.MB

    def _share_cpu(self, processes: list[system.Process]) -> None:
        """Pause the attempt while it is ahead of its share. Under a cgroup's quota it never is."""
        now, cpu_s = time.monotonic(), sum(process.cpu_s for process in processes)
        spent = 0 if self._cpu_s is None else max(0, cpu_s - self._cpu_s)
        earned = (now - self._polled_at) * self._limits.cpus
        self._cpu_credit_s = min(_CPU_BURST_S, self._cpu_credit_s + earned - spent)
        self._polled_at, self._cpu_s = now, cpu_s
        if self._cpu_credit_s < 0 or self._paused:
            self._paused = self._cpu_credit_s < 0
            system.signal_others(signal.SIGSTOP if self._paused else signal.SIGCONT)


def _share_of_memory(pid: int) -> int:
    rollup = system.read(f"/proc/{pid}/smaps_rollup")
    private = system.field(rollup, "Pss_Anon:")
    if private is None:  # an old kernel, or a process that hides it or is ending
        return (system.field(system.read(f"/proc/{pid}/status"), "RssAnon:") or 0) * 1024
    return (private + (system.field(rollup, "Pss_Shmem:") or 0)) * 1024


def _unnamed_bytes(processes: list[system.Process], prefix: str) -> int:
    """The size of open files that no folder lists."""
    sizes = {}
    for process in processes:
        with contextlib.suppress(OSError):
            for link in Path(f"/proc/{process.pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    if str(link.readlink()).startswith(prefix) and not (stat := link.stat()).st_nlink:
                        sizes[stat.st_ino] = stat.st_blocks * 512
    return sum(sizes.values())
