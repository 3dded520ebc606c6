"""Test, from inside an attempt's process, which limits the kernel enforces."""

import os
import resource
import shutil
import socket
from pathlib import Path

import numpy as np

from . import monitor, system, wire
from .capture import charts
from .limits import Limits

_WATCHED = f"the supervisor checks every {monitor.INTERVAL_S * 1000:g} ms instead, so code can overshoot"

Verdict = tuple[bool, str]


def caps(limits: Limits) -> list[wire.Message]:
    verdicts = {
        "network": _network(),
        "files": _files(),
        "privileges": _privileges(),
        "memory": _memory(limits),
        "cpu": _cpu(limits),
        "processes": _processes(),
        "scratch": _scratch(limits),
        "chinese font": _font(),
    }
    return [{"name": name, "holds": holds, "detail": detail} for name, (holds, detail) in verdicts.items()]


def _network() -> Verdict:
    # Some kernels put idle tunnel devices in every namespace, so go by routes.
    routes = (
        system.read("/proc/net/route").splitlines()[1:] + system.read("/proc/net/ipv6_route").splitlines()
    )
    routed = [
        name for _, name in socket.if_nameindex() if name != "lo" and any(name in r.split() for r in routes)
    ]
    return (
        (False, f"There is a route through {routed[0]}.")
        if routed
        else (True, "No route but its own loopback.")
    )


def _files() -> Verdict:
    folders = ("/", "/usr", "/dev", str(Path(os.__file__).parent), str(Path(np.__file__).parent))
    if writable := [folder for folder in folders if os.access(folder, os.W_OK)]:
        return False, f"{writable[0]} can be written."
    return True, "The root and the libraries are read-only."


def _privileges() -> Verdict:
    status = dict(line.split(":", 1) for line in system.read("/proc/self/status").splitlines())
    if os.getuid() == 0 or int(status["CapEff"], 16) or status.get("NoNewPrivs", "1").strip() != "1":
        return False, "The code runs as root, has capabilities or could gain some."
    filtered = (
        "system calls are filtered" if status.get("Seccomp", "").strip() == "2" else "no system call filter"
    )
    return True, f"Not root, no capabilities and no way to gain any; {filtered}."


def _memory(limits: Limits) -> Verdict:
    if not system.kernel_holds_memory_to(limits.memory_mb):
        return False, f"No cgroup holds memory to {limits.memory_mb} MB; {_WATCHED}."
    swap = system.cgroup("memory.swap.max", "memory/memory.memsw.limit_in_bytes")
    if swap not in ("0", str(limits.memory_mb * wire.MB)) and system.field(
        system.read("/proc/meminfo"), "SwapTotal:"
    ):
        return False, f"Memory is held to {limits.memory_mb} MB, but swap is not."
    return True, f"{limits.memory_mb} MB, with no swap."


def _cpu(limits: Limits) -> Verdict:
    quota, _, period = system.cgroup("cpu.max", "cpu/cpu.cfs_quota_us").partition(" ")
    period = period or system.read("/sys/fs/cgroup/cpu/cpu.cfs_period_us")
    share = int(quota) / int(period) if quota.isdigit() else os.cpu_count() or 1
    if share > limits.cpus * 1.01:
        return False, f"No cgroup holds the code to {limits.cpus:g} CPUs; {_WATCHED}."
    return True, f"{share:g} CPUs, for {limits.timeout_s:g} s."


def _processes() -> Verdict:
    cap = system.cgroup("pids.max", "pids/pids.max")
    if (cap.isdigit() and int(cap) <= wire.MAX_TASKS) or _process_limit_binds():
        return True, f"{wire.MAX_TASKS} processes and threads."
    return False, f"The kernel does not limit processes here (it exempts root); {_WATCHED}."


def _process_limit_binds() -> bool:
    if resource.getrlimit(resource.RLIMIT_NPROC)[1] != wire.MAX_TASKS:
        return False
    resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))
    try:
        if os.fork() == 0:
            os._exit(0)
    except BlockingIOError:
        return True
    return False


def _scratch(limits: Limits) -> Verdict:
    size_mb = max(shutil.disk_usage(folder).total for folder in (wire.SCRATCH, "/dev/shm")) // wire.MB
    detail = f"{size_mb} MB for files; the supervisor holds the disk that sql() uses to {limits.spill_mb} MB."
    return size_mb <= limits.scratch_mb, detail


def _font() -> Verdict:
    if font := charts.chinese_font():
        return True, f"Charts can show Chinese, in {Path(font).stem}."
    return False, "Chinese labels in charts will be boxes. Install fontconfig and fonts-noto-cjk."
