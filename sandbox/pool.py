"""The sandboxes of one process: one for each conversation, bounded in number, with a queue beyond that."""

import contextlib
import hashlib
import math
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from sandbox import output, spill
from sandbox.contract import Output, Probe, Progress, SandboxConfig, SandboxError, TableFile
from sandbox.functions import TeamFunctions, not_loaded
from sandbox.guest import wire
from sandbox.guest.limits import Limits
from sandbox.launcher import Launcher, guest_archive
from sandbox.session import POLL_S, Cancelled, DeadlineExceeded, Received, SandboxEnded, Session

_LIBRARIES = ("pandas", "numpy", "duckdb", "matplotlib", "seaborn", "scipy", "statsmodels", "scikit-learn")

# A start costs as much as a hundred attempts, so a sandbox that was just in use is not given up lightly.
_KEPT_FROM_WARMING_S = 30
_KEPT_FROM_QUEUE_S = 0.5
_QUEUE_WAIT_S = 5  # of queued work, which then takes any sandbox that is idle


class SandboxPool:
    """Thread-safe. Nothing starts until it is used, and no sandbox outlives the process."""

    def __init__(self, config: SandboxConfig) -> None:
        self._config = config
        self._limits = Limits(config.memory_mb, config.cpus, config.timeout_s)
        self._chosen: Launcher | None = None
        self._choosing = threading.Lock()
        self._changed = threading.Condition()
        self._sessions: dict[str, Session] = {}
        self._busy: set[str] = set()
        self._probed: Probe | None = None
        self._libraries: dict[str, str] = {}

    def check(self) -> Literal["docker", "bubblewrap"]:
        """Which launcher is in use. If none can start, SandboxError says what to install."""
        if self._chosen and not any(session.running for session in list(self._sessions.values())):
            self._chosen.check()
        return self._launcher().kind

    def version(self) -> str:
        """Names the launcher, its libraries and the guest. No sandbox is started for it."""
        return f"{self._launcher().version}+{hashlib.sha256(guest_archive()).hexdigest()[:8]}"

    def libraries(self) -> dict[str, str]:
        """What code may import, with each one's major and minor version."""
        if not self._libraries:
            version_of = self._launcher().library_version
            self._libraries = {name: ".".join(version_of(name).split(".")[:2]) for name in _LIBRARIES}
        return self._libraries

    def functions(self) -> TeamFunctions:
        """As they are now. Raises SandboxError for a file that is not sound Python."""
        return TeamFunctions.read(self._config.functions)

    def _with_functions(self, tables: Sequence[TableFile], functions: TeamFunctions) -> tuple[TableFile, ...]:
        if not functions.sources:
            return tuple(tables)
        return (*tables, TableFile("functions", functions.archive(self._config.folder), is_functions=True))

    def warm(self, key: str, tables: Sequence[TableFile], progress: Progress | None = None) -> None:
        """Start the conversation's sandbox in the background, if there is room. A failure waits for `run`."""
        try:
            mounted = self._with_functions(tables, self.functions())
        except SandboxError:
            return
        with self._changed:
            session = self._place(key, mounted, _KEPT_FROM_WARMING_S)

        def follow(session: Session) -> None:
            with contextlib.suppress(Cancelled, SandboxError):
                session.follow_start(progress)

        if session and progress:
            threading.Thread(target=follow, args=(session,), name="sandbox-progress", daemon=True).start()

    def run(
        self,
        key: str,
        tables: Sequence[TableFile],
        code: str,
        *,
        cancelled: Callable[[], bool] | None = None,
        progress: Progress | None = None,
        rows_of_step: int | None = None,
    ) -> Output:
        """Run the code in a fresh process. With `rows_of_step`, the result is the rows that step left."""
        job = {"type": "run", "code": code, "rows_of_step": rows_of_step}
        if len(wire.pack(job)) > wire.MAX_JSON_BYTES:
            raise SandboxError(f"The code is too long: the cap is {wire.MAX_JSON_BYTES // wire.MB} MB.")
        functions = self.functions()
        try:
            ending, blobs = self._request(
                key, self._with_functions(tables, functions), job, cancelled or (lambda: False), progress
            )
        except Cancelled:
            return output.stopped("cancelled", self._limits)
        except DeadlineExceeded:
            return output.stopped("timed_out", self._limits, seconds=self._limits.timeout_s)
        made = output.read_output(ending, blobs, self._limits)
        execution = made.execution
        if execution.functions_failed and functions.sources and (failure := execution.failure):
            # Not the code's fault, and a model that was told would write its own definition instead.
            raise SandboxError(not_loaded(failure.type, failure.line, failure.message))
        execution.functions = [name for name in execution.functions if name in functions.public]
        return replace(made, function_sources=functions.behind(execution.functions))

    def probe(self, progress: Progress | None = None) -> Probe:
        """Which caps hold, as seen from inside a sandbox. It is looked at once for each pool."""
        kind = self.check()
        if self._probed is None:
            key = f"probe-{uuid.uuid4()}"
            try:
                caps = output.read_caps(self._request(key, (), {"type": "probe"}, lambda: False, progress)[1])
            except (Cancelled, DeadlineExceeded, IndexError) as error:
                raise SandboxError("The sandbox started, but could not examine its caps.") from error
            finally:
                self.release(key)
            self._probed = Probe(kind=kind, version=self.version(), caps=caps)
        return self._probed

    def release(self, key: str) -> None:
        """End the conversation's sandbox. An attempt that is running in it counts as cancelled."""
        self._end([key])
        spill.sweep(self._config.folder)  # a process that was killed may have left its rows there

    def close(self) -> None:
        self._end(list(self._sessions))
        if self._chosen:
            self._chosen.close()

    def _end(self, keys: list[str]) -> None:
        with self._changed:
            sessions = [self._sessions[key] for key in keys if key in self._sessions]
        for session in sessions:
            session.close()
        for session in sessions:
            session.join()
        with self._changed:
            self._sessions = {key: kept for key, kept in self._sessions.items() if kept not in sessions}
            self._changed.notify_all()

    def _request(
        self,
        key: str,
        tables: tuple[TableFile, ...],
        job: wire.Message,
        cancelled: Callable[[], bool],
        progress: Progress | None,
    ) -> Received:
        for _ in range(3):
            with self._hold(key, tables, cancelled, progress) as session, contextlib.suppress(SandboxEnded):
                return session.request(job, cancelled, progress)
        raise SandboxError("Each new sandbox ends before it can run any code. See `abacist doctor`.")

    @contextlib.contextmanager
    def _hold(
        self,
        key: str,
        tables: tuple[TableFile, ...],
        cancelled: Callable[[], bool],
        progress: Progress | None,
    ) -> Iterator[Session]:
        evict_after = time.monotonic() + _QUEUE_WAIT_S
        while True:
            with self._changed:
                kept_s = _KEPT_FROM_QUEUE_S if time.monotonic() < evict_after else 0
                if session := self._place(key, tables, kept_s):
                    self._busy.add(key)
                    break
                self._changed.wait(POLL_S)
            if cancelled():
                raise Cancelled
            if progress:
                progress("Waiting for a free sandbox")
                progress = None
        try:
            yield session
        finally:
            with self._changed:
                self._busy.discard(key)
                session.used_at = time.monotonic()
                self._changed.notify_all()

    def _place(self, key: str, tables: tuple[TableFile, ...], kept_s: float) -> Session | None:
        """The key's session, new if need be; or None while it is busy, or no other may be evicted."""
        if key in self._busy:
            return None
        session = self._sessions.get(key)
        if session is None and len(self._sessions) >= self._config.max_sandboxes:
            idle = {
                other: time.monotonic() - held.used_at if held.alive else math.inf
                for other, held in self._sessions.items()
                if other not in self._busy
            }
            longest = max(idle, key=idle.__getitem__, default=None)
            if longest is None or idle[longest] < kept_s:
                return None
            session = Session(self._launcher, tables, self._limits, self._sessions.pop(longest))
        elif session is None or not session.alive or session.tables != tables:
            session = Session(self._launcher, tables, self._limits, session)
        session.used_at = time.monotonic()
        self._sessions[key] = session
        return session

    def _launcher(self) -> Launcher:
        with self._choosing:
            self._chosen = self._chosen or _choose(self._config)
            return self._chosen


def _choose(config: SandboxConfig) -> Launcher:
    kinds = [config.kind]
    if config.kind == "auto":
        # Whoever names a runtime wants its isolation, which bubblewrap would drop in silence.
        kinds = ["docker", "bubblewrap"] if sys.platform == "linux" and not config.runtime else ["docker"]
    problems = []
    for kind in kinds:
        launcher: Launcher
        if kind == "docker":
            from sandbox.docker import DockerLauncher

            launcher = DockerLauncher(config)
        else:
            from sandbox.bubblewrap import BubblewrapLauncher

            launcher = BubblewrapLauncher(config)
        try:
            launcher.check()
        except SandboxError as error:
            problems.append(str(error))
        else:
            return launcher
    raise SandboxError("Code runs only in a sandbox, and none can start. " + " Or: ".join(problems))
