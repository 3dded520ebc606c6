"""The process of one attempt. It is forked before its code is known, and controlled by the supervisor."""

import contextlib
import faulthandler
import mmap
import os
import re
import resource
import select
import signal
import struct
import sys
import time
import traceback
from functools import partial
from pathlib import Path

from . import system, warmup, wire
from .attempt import Runner
from .limits import Limits

_LENGTH = struct.Struct("Q")
_KEPT_BYTES = 10_000  # of each end of a stream
_STACK_WAIT_S = 0.5
# As faulthandler writes it. A traceback that the code printed has a comma after the number.
_LINE = re.compile(rf'File "{wire.CODE_FILE}", line (\d{{1,9}}) in ')


class PipeBuffer:
    """The bytes read from a pipe, up to the cap on output."""

    def __init__(self, pipe: int) -> None:
        os.set_blocking(pipe, False)
        self.pipe = pipe
        self.open = True
        self.whole = bytearray()

    @property
    def total(self) -> int:
        return len(self.whole)

    @property
    def is_long(self) -> bool:
        return self.total > 2 * _KEPT_BYTES

    def drain(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while self.open and self.total <= wire.MAX_OUTPUT_BYTES:
                chunk = os.read(self.pipe, 65536)
                self.open = bool(chunk)
                self.whole += chunk

    def text(self) -> str:
        """Both ends of it, if it is long."""
        kept = self.whole
        if self.is_long:
            gap = f"\n[{self.total - 2 * _KEPT_BYTES:,} bytes left out]\n".encode()
            kept = kept[:_KEPT_BYTES] + gap + kept[-_KEPT_BYTES:]
        return kept.decode(errors="replace")


class Child:
    def __init__(self, runner: Runner, limits: Limits, cap_tasks: bool) -> None:
        # Shared memory has no descriptor, so nothing that the code writes anywhere can pass for a report.
        self._report = mmap.mmap(-1, _LENGTH.size + wire.MAX_REPORT_BYTES)
        self.earlier_oom_kills = system.oom_kills()
        self.signal = 0
        self._exited = False
        (job, self._job), (stdout, out), (stderr, err) = os.pipe(), os.pipe(), os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                _detach(job, out, err)
                _confine(limits, cap_tasks)
                self._run(runner)
            except BaseException:
                traceback.print_exc()
                os.abort()
            finally:
                os._exit(0)
        for pipe in (job, out, err):
            os.close(pipe)
        self.stdout, self.stderr = PipeBuffer(stdout), PipeBuffer(stderr)

    def _run(self, runner: Runner) -> None:
        pid = os.getpid()
        warmup.warm_child(until=lambda: bool(select.select([0], [], [], 0)[0]))
        job, _ = wire.unpack(partial(os.read, 0))
        report = runner.run_job(job)
        if os.getpid() != pid:  # the code forked, and this is the copy
            return
        self._report[_LENGTH.size : _LENGTH.size + len(report)] = report
        _LENGTH.pack_into(self._report, 0, len(report))
        os.closerange(1, 3)  # wakes the supervisor sooner than the exit, which must first free the memory

    def begin(self, job: wire.Message) -> None:
        with os.fdopen(self._job, "wb") as pipe:
            pipe.write(wire.pack(job))

    def open_pipes(self) -> list[int]:
        return [stream.pipe for stream in (self.stdout, self.stderr) if stream.open]

    def drain(self) -> None:
        self.stdout.drain()
        self.stderr.drain()

    def has_ended(self) -> bool:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._pid:
                    self._exited = True
                    self.signal = os.WTERMSIG(ended[1]) if os.WIFSIGNALED(ended[1]) else 0
        return self._exited or _LENGTH.unpack_from(self._report)[0] > 0

    def ask_for_line(self) -> None:
        """Have the stack written to stderr, which works inside a C call too."""
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGUSR1)
            os.kill(self._pid, signal.SIGCONT)
        deadline = time.monotonic() + _STACK_WAIT_S
        while self.stderr.open and self.last_line() is None and (left := deadline - time.monotonic()) > 0:
            select.select([self.stderr.pipe], [], [], left)
            self.stderr.drain()

    def last_line(self) -> int | None:
        """Where the code was when it crashed or was asked."""
        found = _LINE.search(self.stderr.text())
        return int(found[1]) if found else None

    def report(self) -> bytes | None:
        (length,) = _LENGTH.unpack_from(self._report)
        return self._report[_LENGTH.size : _LENGTH.size + length] or None

    def close(self) -> None:
        self._report.close()
        os.close(self.stdout.pipe)
        os.close(self.stderr.pipe)


def _detach(*standard: int) -> None:
    """Keep nothing of the supervisor's: neither its descriptors nor its signal handling."""
    system.set_dumpable(True)  # so that the supervisor can watch it
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, pipe in enumerate(standard):
        os.dup2(pipe, number)
    for entry in list(Path("/proc/self/fd").iterdir()):
        if int(entry.name) > 2:
            with contextlib.suppress(OSError):
                os.close(int(entry.name))
    os.setsid()
    sys.stdout = os.fdopen(1, "w", buffering=1, encoding="utf-8", errors="replace", closefd=False)
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGUSR1, all_threads=False, chain=True)


def _confine(limits: Limits, cap_tasks: bool) -> None:
    with contextlib.suppress(OSError):  # gVisor has no such file
        Path("/proc/self/oom_score_adj").write_text("1000")
    # Libraries reserve far more than they touch, so this only turns an absurd request into a MemoryError.
    reserved = (system.field(system.read("/proc/self/status"), "VmData:") or 0) * 1024
    caps = {
        resource.RLIMIT_DATA: reserved + (2 * limits.memory_mb + 1024) * wire.MB,
        resource.RLIMIT_FSIZE: limits.spill_mb * wire.MB,
        resource.RLIMIT_NOFILE: 1024,
        resource.RLIMIT_CORE: 0,
    }
    if cap_tasks:
        caps[resource.RLIMIT_NPROC] = wire.MAX_TASKS
    for kind, cap in caps.items():
        with contextlib.suppress(ValueError):  # it is lower already
            resource.setrlimit(kind, (cap, cap))
