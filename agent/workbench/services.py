"""What one process shares among all its users: the store, the sandboxes and the graph."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from sandbox.pool import SandboxPool

from agent.settings import Settings
from agent.store.conversations import ConversationStore
from agent.store.database import open_database
from agent.store.files import FileStore
from agent.store.runs import RunStore
from agent.workbench.log import open_log
from sandbox.contract import SandboxConfig

if TYPE_CHECKING:
    from agent.store.checkpoints import Checkpoints
    from agent.workflow.graph import Graph


class Services:
    def __init__(self, settings: Settings, enqueue: Callable[[str], None] | None = None) -> None:
        """With `enqueue`, runs are handed to workers by id; without, they run on threads of this process."""
        self.settings = settings
        self.enqueue = enqueue
        self.engine = open_database(settings.home)
        self.conversations = ConversationStore(self.engine)
        self.runs = RunStore(self.engine)
        self.files = FileStore(settings.home)
        self.log = open_log(settings.home)
        shared = settings.model_dump(include=set(SandboxConfig.__dataclass_fields__))
        self.sandboxes = SandboxPool(SandboxConfig(settings.home / "sandbox", settings.sandbox, **shared))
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

                checkpoints = Checkpoints(self.settings.home)
                self._workflow = build_graph(checkpoints.saver), checkpoints
            return self._workflow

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
        if self._workflow:
            self.checkpoints.close()
        self.engine.dispose()
        for handler in self.log.handlers:
            handler.close()
