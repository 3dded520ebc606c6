"""The interface that carries out runs and other sandbox or model work, and its thread implementation."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol
from weakref import WeakValueDictionary

from agent.errors import NotFoundError
from agent.models.connect import check_model
from agent.models.types import ChatModel
from agent.settings import Settings
from agent.store.liveness import this_process
from agent.store.runs import LostRun
from agent.workspace.services import Services, table_files
from sandbox.contract import Execution, Probe, TableFile


class Executor(Protocol):
    """`ThreadExecutor` works in this process; `CeleryExecutor`, in `agent.team`, hands over to workers."""

    def check(self) -> None:
        """Raises SetupError unless it can take work."""

    def holder(self) -> str | None:
        """The process that will hold a new run, if that is known yet."""

    def submit(self, run_id: str, settings: Settings, model: ChatModel | None) -> None:
        """Set a stored run going, and return at once."""

    def wait(self, run_id: str, seconds: float) -> None:
        """Return after this time, or sooner if the run is seen to end."""

    def warm(self, conversation_id: str, tables: Sequence[TableFile]) -> None:
        """A hint that code is about to run on these tables."""

    def probe(self, progress: Callable[[str], None] | None = None) -> Probe: ...

    def rows_after(
        self, conversation_id: str, tables: Sequence[TableFile], code: str, step: int
    ) -> Execution: ...

    def check_model(self, settings: Settings) -> str: ...

    def close(self) -> None: ...


class ThreadExecutor:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._threads: WeakValueDictionary[str, threading.Thread] = WeakValueDictionary()

    def check(self) -> None:
        """Never raises: this executor needs no other service."""

    def holder(self) -> str | None:
        return this_process()

    def submit(self, run_id: str, settings: Settings, model: ChatModel | None) -> None:
        thread = threading.Thread(
            target=self.drive, args=(run_id, settings, model), daemon=True, name=f"run-{run_id}"
        )
        thread.start()
        self._threads[run_id] = thread

    def drive(self, run_id: str, settings: Settings, model: ChatModel | None = None) -> None:
        """Blocks until the run ends or pauses. This process must hold it."""
        services = self._services
        try:
            run = services.runs.get(run_id)
            if absent := [table.name for table in run.task.dataset.tables if not table.path.exists()]:
                cure = "Every worker needs the same folder." if settings.redis_url else "Add its file again."
                services.runs.give_up(run, f"The table {absent[0]!r} is not in ABACIST_HOME. {cure}")
                return
            if run.state.user_code:  # else the driver starts it, while the model writes
                self.warm(run.conversation, table_files(run.task.dataset))
            from agent.workspace.runs.driver import Driver

            Driver(services, settings, run, model).run()
        except (LostRun, NotFoundError):
            services.sweeper.sweep()  # if it was deleted, it may have written since
        except Exception:
            # A run must never stay "running" in a live process that has given it up.
            services.log.exception("run_abandoned", {"run": run_id})
            with suppress(LostRun):
                services.end_run(run_id, "interrupted")

    def wait(self, run_id: str, seconds: float) -> None:
        if thread := self._threads.get(run_id):
            thread.join(seconds)
        else:
            time.sleep(seconds)

    def warm(self, conversation_id: str, tables: Sequence[TableFile]) -> None:
        self._services.sandboxes.warm(conversation_id, tables)

    def probe(self, progress: Callable[[str], None] | None = None) -> Probe:
        return self._services.sandboxes.probe(progress)

    def rows_after(
        self, conversation_id: str, tables: Sequence[TableFile], code: str, step: int
    ) -> Execution:
        return self._services.sandboxes.run(conversation_id, tables, code, rows_of_step=step).execution

    def check_model(self, settings: Settings) -> str:
        return check_model(settings)

    def close(self) -> None:
        """Runs that are still going on are left interrupted."""
        self._services.closing.set()
        for thread in list(self._threads.values()):
            thread.join(timeout=10)
