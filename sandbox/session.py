"""The host's end of one sandbox, from its launch to its removal."""

import contextlib
import dataclasses
import queue
import threading
import time
from collections.abc import Callable

from sandbox.contract import Progress, SandboxError, TableFile, fits_in_memory
from sandbox.guest import wire
from sandbox.guest.limits import Limits
from sandbox.launcher import Launcher, SandboxProcess, guest_archive

POLL_S = 0.02
_START_S = 300
_GRACE_S = 10  # after the guest's own deadline
_CANCEL_GRACE_S = 1

Received = tuple[wire.Message, list[bytes]]


class Cancelled(Exception):
    pass


class DeadlineExceeded(Exception):
    """The guest did not keep its own deadline."""


class SandboxEnded(Exception):
    """The sandbox ended between attempts, so a fresh one can take the job."""


class Session:
    """Starts at once, on a thread that lives as long as the sandbox. One job at a time."""

    def __init__(
        self,
        launcher: Callable[[], Launcher],
        tables: tuple[TableFile, ...],
        limits: Limits,
        replaces: "Session | None",
    ) -> None:
        self.tables = tables
        self.used_at = time.monotonic()
        self._limits = limits
        self._launcher: Launcher | None = None
        self._process: SandboxProcess | None = None
        self._inbox: queue.Queue[Received] = queue.Queue(maxsize=8)
        self._launched_at: float | None = None
        self._error: SandboxError | None = None
        self._ready = False
        self._listener: Progress | None = None
        self._reported: tuple[Progress, str] | None = None
        self._up = threading.Event()  # or failed
        self._closing = threading.Event()
        self._ended = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=(launcher, replaces), name="sandbox", daemon=True
        )
        self._thread.start()

    @property
    def alive(self) -> bool:
        return not self._ended.is_set() and not self._closing.is_set()

    @property
    def running(self) -> bool:
        return self.alive and self._up.is_set()

    def follow_start(self, progress: Progress | None, cancelled: Callable[[], bool] = lambda: False) -> None:
        """Wait until the sandbox is up or has failed. The latest `progress` hears what takes the time."""
        self._listener = progress or self._listener
        while not self._up.wait(POLL_S):
            if cancelled() or self._closing.is_set():
                raise Cancelled
            status = self._launcher.status if self._launcher else ""
            if status and progress and progress == self._listener and self._reported != (progress, status):
                self._reported = (progress, status)
                progress(status)
            if self._launched_at and time.monotonic() - self._launched_at > _START_S:
                self.close()
                raise SandboxError(
                    f"The sandbox did not start within {_START_S} s. The machine may be overloaded."
                )

    def request(
        self, job: wire.Message, cancelled: Callable[[], bool], progress: Progress | None
    ) -> Received:
        self.follow_start(progress, cancelled)
        if self._closing.is_set():  # a start that this cut short has not failed
            raise Cancelled
        if self._error:
            raise self._error
        try:
            if not self._ready and not self._receive("ready", _START_S, cancelled):
                raise SandboxEnded
            self._ready = True
        except DeadlineExceeded:
            self.close()
            raise SandboxEnded from None
        if cancelled():
            raise Cancelled
        try:
            return self._perform(job, cancelled)
        except Cancelled:
            self._cancel()
            raise
        except BaseException:  # Ctrl-C too: the attempt must not run on, nor its reply reach the next
            self.close()
            raise

    def _perform(self, job: wire.Message, cancelled: Callable[[], bool]) -> Received:
        self._ready = False
        self._send(job)
        if not self._receive("started", self._limits.timeout_s + _GRACE_S, cancelled):
            raise SandboxEnded
        if ending := self._receive("ended", self._limits.timeout_s + _GRACE_S, cancelled):
            return ending
        if self._launcher:
            self._launcher.check()
        raise SandboxError(
            "The sandbox was ended from outside while the code ran. Ask again to get a fresh one."
        )

    def _cancel(self) -> None:
        self._send({"type": "cancel"})
        try:
            self._receive("ended", _CANCEL_GRACE_S, lambda: False)
        except (DeadlineExceeded, Cancelled):
            self.close()

    def _send(self, message: wire.Message) -> None:
        assert self._process
        with contextlib.suppress(Exception):  # if it has ended, the reader will say so
            self._process.write(wire.pack(message))

    def _receive(self, kind: str, timeout_s: float, cancelled: Callable[[], bool]) -> Received | None:
        """The next message of this kind, or None if the sandbox has ended."""
        deadline = time.monotonic() + timeout_s
        while True:
            try:
                received = self._inbox.get(timeout=POLL_S)
            except queue.Empty:
                if self._closing.is_set() or cancelled():
                    raise Cancelled from None
                if self._ended.is_set() and self._inbox.empty():
                    return None
                if time.monotonic() > deadline:
                    raise DeadlineExceeded from None
                continue
            if received[0].get("type") == kind:
                return received

    def close(self) -> None:
        self._closing.set()
        if self._process:
            self._process.kill()

    def join(self) -> None:
        """Wait for the removal, but not for an image that is being built."""
        while self._thread.is_alive() and (self._process or not (self._launcher and self._launcher.status)):
            self._thread.join(POLL_S)

    def _run(self, launcher: Callable[[], Launcher], replaces: "Session | None") -> None:
        try:
            if replaces:
                replaces.close()
                replaces.join()
            self._launcher = launcher()
            process = self._start(self._launcher)
            self._ready = True
            self._up.set()
            with contextlib.suppress(EOFError, ValueError, OSError, queue.Full):
                while True:
                    self._inbox.put_nowait(wire.unpack(process.read))
        except SandboxError as error:
            self._error = error
        except Exception as error:
            self._error = SandboxError(f"The sandbox could not start: {error}")
        finally:
            self._ended.set()
            self._up.set()
            if self._process:
                self._process.remove()

    def _start(self, launcher: Launcher) -> SandboxProcess:
        for table in self.tables:
            if not table.path.is_file():
                raise SandboxError(f"The stored copy of table {table.name!r} is missing. Add the file again.")
        for copy_tables in (False, True):
            if self._closing.is_set():
                break
            process = self._process = launcher.launch(self.tables, self._limits, copy_tables)
            self._launched_at = time.monotonic()
            if self._closing.is_set():
                break
            archive = len(guest_archive()).to_bytes(4, "big") + guest_archive()
            setup = wire.pack(self._setup(launcher))
            try:
                process.write(archive + setup)
                if wire.unpack(process.read)[0].get("type") == "ready":
                    return process
            except (EOFError, OSError):
                cause = "\n".join(process.stderr_tail().strip().splitlines()[-3:])
                raise SandboxError(
                    f"The sandbox ended as it started: {cause}"
                    if cause
                    else "The sandbox was killed as it started. It may need a higher ABACIST_MEMORY_MB."
                ) from None
            process.remove()
            self._process = self._launched_at = None
        raise SandboxError(
            "The sandbox was closed." if self._closing.is_set() else "The sandbox cannot read the tables."
        )

    def _setup(self, launcher: Launcher) -> wire.Message:
        fits = fits_in_memory(
            [table.path for table in self.tables if not table.is_functions], self._limits.memory_mb
        )
        tables = [
            {"name": table.name, "fingerprint": wire.fingerprint(table.path), "preload": preload}
            | {"is_functions": table.is_functions}
            for table, preload in zip(self.tables, [*fits, False], strict=False)
        ]
        return {
            "tables": tables,
            "limits": dataclasses.asdict(self._limits),
            "cap_tasks": launcher.needs_task_limit,
        }
