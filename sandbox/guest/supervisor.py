"""Process 1 of a sandbox. It loads libraries and tables once, then gives each attempt a fork of itself."""

import gc
import importlib
import os
import re
import select
import signal
import sys
import time
from collections.abc import Callable
from functools import partial

from . import monitor, system, wire
from .attempt import Runner
from .child import Child
from .limits import Limits

# Too slow to import for everyone. A conversation that used one is likely to use it again.
_ON_DEMAND = {
    "seaborn": "seaborn",
    "scipy": "scipy.stats",
    "statsmodels": "statsmodels.api",
    "sklearn": "sklearn.linear_model",
}
_ON_DEMAND_FROM_MB = 512


def serve(setup: wire.Message, limits: Limits, requests: int, send: Callable[[bytes], None]) -> None:
    """Return when the host hangs up or stays silent, or an attempt changes state that cannot be reset."""
    runner = Runner(setup["tables"], limits)
    gc.enable()
    system.wipe()
    initial_state = system.inherited_state()
    child_ended = _wake_on_child_exit()
    try:
        while system.inherited_state() == initial_state:
            gc.freeze()  # or a collection in the child would copy every page that holds an object
            child = Child(runner, limits, setup["cap_tasks"])
            send(wire.pack({"type": "ready"}))
            if (job := _next_job(requests, limits.idle_s)) is None:
                return
            child.begin(job)
            send(wire.pack({"type": "started"}))
            send(_supervise(child, limits, requests, child_ended))
            system.end_others()
            child.close()
            system.wipe()
            if limits.memory_mb >= _ON_DEMAND_FROM_MB:
                _import_for_later(job.get("code", ""))
    except EOFError:
        pass
    finally:
        system.end_others()
        system.wipe()


def _wake_on_child_exit() -> int:
    readable, writable = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    return readable


def _next_job(requests: int, idle_s: float) -> wire.Message | None:
    while select.select([requests], [], [], idle_s)[0]:
        message, _ = wire.unpack(partial(os.read, requests))
        if message["type"] != "cancel":  # one that came too late
            return message
    return None


def _supervise(child: Child, limits: Limits, requests: int, child_ended: int) -> bytes:
    began = time.monotonic()
    stopped = _wait(child, limits, requests, child_ended)
    seconds = time.monotonic() - began
    if stopped in ("timed_out", "out_of_memory"):
        child.ask_for_line()
    system.signal_others(signal.SIGKILL)
    child.drain()
    report = None if stopped else child.report()
    if not stopped and report is None:
        if child.signal == signal.SIGKILL and system.oom_kills() > child.earlier_oom_kills:
            stopped = "out_of_memory"
        elif child.signal == signal.SIGXFSZ:
            stopped = "scratch_full"
        else:
            stopped = "crashed" if child.signal else "exited"
    ending = {"stopped": stopped, "line": child.last_line(), "seconds": seconds}
    blobs = [report] if report else []
    if report and child.stdout.is_long:  # it may be the result
        blobs.append(bytes(child.stdout.whole))
    return wire.pack({"type": "ended", "stdout": child.stdout.text(), **ending}, blobs)


def _wait(child: Child, limits: Limits, requests: int, child_ended: int) -> str | None:
    """Wait for the attempt to end by itself, or name the reason to end it."""
    limit_monitor = monitor.LimitMonitor(limits)
    deadline = time.monotonic() + limits.timeout_s
    next_poll = time.monotonic() + monitor.INTERVAL_S
    while True:
        pause = max(0, next_poll - time.monotonic())
        readable = select.select([requests, child_ended, *child.open_pipes()], [], [], pause)[0]
        if requests in readable:
            wire.unpack(partial(os.read, requests))
            return "cancelled"
        if child_ended in readable:
            os.read(child_ended, 4096)
        child.drain()
        if child.stdout.total + child.stderr.total > wire.MAX_OUTPUT_BYTES:
            return "too_much_output"
        if child.has_ended():
            return None
        if time.monotonic() >= deadline:
            return "timed_out"
        if time.monotonic() >= next_poll:
            if (exceeded := limit_monitor.exceeded_limit()) and not child.has_ended():
                return exceeded
            next_poll = time.monotonic() + monitor.INTERVAL_S


def _import_for_later(code: str) -> None:
    for name, module in _ON_DEMAND.items():
        if module not in sys.modules and re.search(rf"\b(import|from) {name}\b", code):
            importlib.import_module(module)
