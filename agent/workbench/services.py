"""What one process shares among all its users: the store, the sandboxes and the graph."""

import threading
import time
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from sqlalchemy.exc import OperationalError, SQLAlchemyError

from agent.errors import SetupError
from agent.extras import require
from agent.records import Status
from agent.settings import Settings
from agent.store.conversations import ConversationStore
from agent.store.database import open_database
from agent.store.disk import DiskFullError, naming_full_disk
from agent.store.files import FileStore
from agent.store.liveness import HEARTBEAT_S
from agent.store.runs import RunStore
from agent.store.sweep import Sweeper
from agent.store.users import UserStore
from agent.workbench.log import open_log
from sandbox.contract import SandboxConfig
from sandbox.pool import SandboxPool

if TYPE_CHECKING:
    from agent.store.checkpoints import Checkpoints
    from agent.workbench.queue import Queue
    from agent.workflow.graph import Graph


class Services:
    def __init__(self, settings: Settings, *, is_worker: bool = False) -> None:
        """With a Redis URL, runs go to workers by id; without, they run on threads of this process."""
        self.settings = settings
        self._database_url = settings.database_url.get_secret_value() if settings.database_url else None
        self.engine = open_database(settings.home, self._database_url)
        self.users = UserStore(self.engine)
        self.conversations = ConversationStore(self.engine)
        self.runs = RunStore(self.engine, has_workers=bool(settings.redis_url))
        self.log = open_log(settings.home)
        with naming_full_disk(settings.home):
            self.files = FileStore.open(settings.home, self.engine)
            self.sweeper = Sweeper(self.files, self.engine, self.log)
            self.sweeper.sweep()
            self._sandbox_lease = self.sweeper.sandbox_lease()
        shared = settings.model_dump(include=set(SandboxConfig.__dataclass_fields__))
        config = SandboxConfig(self._sandbox_lease.folder, settings.sandbox, **shared)
        self.sandboxes = SandboxPool(config)
        self.queue: Queue | None = None
        if settings.redis_url:
            require("team", "ABACIST_REDIS_URL")
            from agent.workbench import queue

            self.queue = queue.Queue(settings.redis_url.get_secret_value())
            if not is_worker:
                self.sandboxes = queue.WorkerSandboxes(config, self.queue, settings.home)
        self.closing = threading.Event()
        self.drivers: WeakValueDictionary[str, threading.Thread] = WeakValueDictionary()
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

                fence = self.runs.check_held if self.queue else None  # only workers lose runs while alive
                checkpoints = Checkpoints(self.settings.home, self._database_url, fence)
                self._workflow = build_graph(checkpoints.saver), checkpoints
            return self._workflow

    def check(self) -> None:
        try:
            self.users.exist()
        except SQLAlchemyError:
            raise SetupError("The database that holds the records does not answer.") from None
        if self.queue:
            self.queue.check()

    def end_run(self, run_id: str, status: Status, **values: Any) -> None:
        """Keeps trying: until its end is stored, a run counts as running in other processes."""
        store = partial(self.runs.end, run_id, status, **values)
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
        for entry in self.runs.entries(conversation=conversation_id, status="running"):
            self.runs.cancel(self.runs.get(entry.id))
            while self.runs.status(entry.id) == "running" and time.monotonic() < deadline:
                time.sleep(0.02)

    def close(self) -> None:
        """Runs still going on are left interrupted."""
        self.closing.set()
        for thread in list(self.drivers.values()):
            thread.join(timeout=10)
        self.sandboxes.close()
        self._sandbox_lease.end()
        if self._workflow:
            self.checkpoints.close()
        if self.queue:
            self.queue.close()
        self.engine.dispose()
        for handler in self.log.handlers:
            handler.close()
