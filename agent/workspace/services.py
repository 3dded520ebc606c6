"""What one process shares among all its users: the store, the sandboxes and the graph."""

import threading
import time
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.exc import OperationalError, SQLAlchemyError

from agent.errors import SetupError
from agent.settings import Settings
from agent.store.conversations import ConversationStore
from agent.store.database import open_database
from agent.store.disk import DiskFullError, naming_full_disk
from agent.store.files import FileStore
from agent.store.liveness import HEARTBEAT_S
from agent.store.run_record import RunOutcome
from agent.store.runs import RunStore
from agent.store.schema import store_format
from agent.store.sweep import Sweeper
from agent.tables.types import Dataset
from agent.types import Status
from agent.workspace.log import open_log
from sandbox.contract import TableFile
from sandbox.pool import SandboxPool

if TYPE_CHECKING:
    from agent.store.checkpoints import Checkpoints
    from agent.workflow.graph import Graph


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._database_url = settings.database_url.get_secret_value() if settings.database_url else None
        self.engine = open_database(settings.home, self._database_url)
        self.conversations = ConversationStore(self.engine)
        self.log = open_log(settings.home)
        with naming_full_disk(settings.home):
            self.files = FileStore.open(settings.home, self.engine)
            self.sweeper = Sweeper(self.files, self.engine, self.log)
            self.sweeper.sweep()
            self._sandbox_lease = self.sweeper.sandbox_lease()
        self.sandboxes = SandboxPool(settings.for_sandbox(self._sandbox_lease.folder))
        self.in_focus = ""  # the conversation that was last opened or asked in
        self.runs = RunStore(self.engine, self.files, has_workers=bool(settings.redis_url))
        self.closing = threading.Event()
        self._opening = threading.Lock()
        self._workflow: tuple[Graph, Checkpoints] | None = None

    @property
    def graph(self) -> "Graph":
        return self._open_workflow()[0]

    @property
    def checkpoints(self) -> "Checkpoints":
        return self._open_workflow()[1]

    def _open_workflow(self) -> "tuple[Graph, Checkpoints]":
        with self._opening:
            if self._workflow is None:
                # LangGraph takes a second to import, which listing or inspecting should not pay.
                from agent.store.checkpoints import Checkpoints
                from agent.workflow.graph import build_graph

                # Only with workers can a live process lose its run, and it must then write no checkpoint.
                fence = self.runs.check_held if self.runs.has_workers else None
                checkpoints = Checkpoints(self.settings.home, self._database_url, fence)
                self._workflow = build_graph(checkpoints.saver), checkpoints
            return self._workflow

    def check(self) -> None:
        try:
            with self.engine.connect() as connection:
                connection.execute(select(store_format))
        except SQLAlchemyError:
            raise SetupError("The database that holds the records does not answer.") from None

    def end_run(self, run_id: str, status: Status, outcome: RunOutcome | None = None) -> None:
        """Keeps trying: until its end is stored, a run counts as running in other processes."""
        store = partial(self.runs.end, run_id, status, outcome)
        while True:
            last_try = self.closing.is_set()
            try:
                return store()
            except (OperationalError, DiskFullError):
                self.log.exception("end_not_stored", {"run": run_id})
            if last_try:
                return
            self.closing.wait(HEARTBEAT_S)
            store = partial(self.runs.store_ends)

    def stop_runs_in(self, conversation_id: str) -> None:
        """Waits a moment for them to end, so that they write nothing more."""
        deadline = time.monotonic() + 10
        for run in self.runs.summaries(conversation=conversation_id, status="running"):
            self.runs.cancel(self.runs.get(run.id))
            while self.runs.status(run.id) == "running" and time.monotonic() < deadline:
                time.sleep(0.02)

    def close(self) -> None:
        self.closing.set()
        self.sandboxes.close()
        self._sandbox_lease.end()
        if self._workflow:
            self.checkpoints.close()
        self.engine.dispose()
        for handler in self.log.handlers:
            handler.close()


def table_files(dataset: Dataset) -> list[TableFile]:
    return [TableFile(table.name, table.path) for table in dataset.tables]
