"""The workbench of a process, and one user's place at it."""

from collections.abc import Callable

from agent.errors import SetupError
from agent.models.types import ChatModel
from agent.settings import Settings
from agent.store.documents import DocumentStore
from agent.store.liveness import this_process
from agent.workbench.analyses import Analyses
from agent.workbench.conversations import Conversations
from agent.workbench.definitions import Glossary
from agent.workbench.launch import Launcher
from agent.workbench.runs import Runs
from agent.workbench.services import Services
from sandbox.contract import Probe, SandboxError

LOCAL_USER = "local"


class Desk:
    """All that one user owns. What belongs to someone else is not found."""

    def __init__(self, launcher: Launcher) -> None:
        engine, owner = launcher.services.engine, launcher.owner
        self.conversations = Conversations(launcher.services, owner)
        self.glossary = Glossary(DocumentStore(engine, owner, "definitions"))
        self.runs = Runs(launcher, self.conversations, self.glossary)
        self.analyses = Analyses(launcher, self.conversations, DocumentStore(engine, owner, "analysis"))


class Workbench:
    """One for a process; safe to share between threads."""

    def __init__(
        self,
        settings: Settings,
        *,
        model: ChatModel | None = None,
        enqueue: Callable[[str], None] | None = None,
    ) -> None:
        self.settings = settings
        self._model = model
        self._services = Services(settings, enqueue)

    def desk(self, owner: str = LOCAL_USER, settings: Settings | None = None) -> Desk:
        """`settings` can change the model and the privacy level for this desk's runs, and nothing else."""
        return Desk(Launcher(self._services, owner, settings or self.settings, self._model))

    def work(self, run_id: str) -> bool:
        """Drive a queued or abandoned run to its end. False if it is finished or in other hands."""
        row = self._services.runs.get(run_id)
        claimed = self._services.runs.claim(row, this_process())
        if claimed:
            Launcher(self._services, row.owner, self.settings, self._model).drive(run_id)
        return claimed

    def probe(self, progress: Callable[[str], None] | None = None) -> Probe:
        try:
            return self._services.sandboxes.probe(progress)
        except SandboxError as error:
            raise SetupError(str(error)) from error

    def log_error(self, event: str) -> None:
        """Log the exception in hand, for a front end that shows no traceback."""
        self._services.log.exception(event)

    def close(self) -> None:
        self._services.close()
