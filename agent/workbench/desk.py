"""The workbench of a process, and one user's place at it."""

import shutil
from collections.abc import Callable
from pathlib import Path

from agent.errors import SetupError
from agent.hosts import is_loopback
from agent.models.connect import check as check_model
from agent.models.types import ChatModel
from agent.records import Event, Status
from agent.settings import Settings
from agent.store.documents import DocumentStore
from agent.workbench.analyses import Analyses
from agent.workbench.conversations import Conversations
from agent.workbench.databases import Databases
from agent.workbench.definitions import Glossary
from agent.workbench.launch import Launcher
from agent.workbench.quota import Quota
from agent.workbench.runs import Runs
from agent.workbench.services import Services
from sandbox.contract import Probe, SandboxError

LOCAL_USER = "local"


class Desk:
    """All that one user owns. What belongs to someone else is not found."""

    def __init__(self, launcher: Launcher) -> None:
        engine, owner = launcher.services.engine, launcher.owner
        self._launcher, self.quota = launcher, launcher.quota
        self.conversations = Conversations(launcher.services, owner, self.quota)
        self.databases = Databases(launcher.services, self.quota)
        self.glossary = Glossary(DocumentStore(engine, owner, "definitions"))
        self.preferences = DocumentStore(engine, owner, "preferences")
        self.runs = Runs(launcher, self.conversations, self.glossary)
        saved = DocumentStore(engine, owner, "analysis")
        self.analyses = Analyses(launcher, self.conversations, self.databases, saved)

    def news(self, run_id: str, after: int = 0) -> tuple[list[Event], Status]:
        """A run's events past number `after`, and its status, for a follower that must not block."""
        return self._launcher.services.runs.news(run_id, self._launcher.owner, after)

    def download(self, run_id: str, out: Path) -> Path:
        """An export as one file, zipped if charts or tables come with it. `out` is in an empty folder."""
        folder = out.parent / "export"
        folder.mkdir()
        self.runs.export(run_id, folder / out.name)
        if len(list(folder.iterdir())) == 1:
            return folder / out.name
        return Path(shutil.make_archive(str(out.with_suffix("")), "zip", folder))


class Workbench:
    """One for a process; safe to share between threads."""

    def __init__(self, settings: Settings, *, model: ChatModel | None = None) -> None:
        self.settings = settings
        self._model = model
        self._services = Services(settings)
        self.users = self._services.users

    def desk(self, owner: str = LOCAL_USER, settings: Settings | None = None) -> Desk:
        """`settings` can change the model and the privacy level for this desk's runs, and nothing else."""
        return Desk(Launcher(self._services, owner, settings or self.settings, self._model))

    def shared_desk(self, user: str, *, strict: bool = False) -> Desk:
        """For one request of a signed-in user: the operator's model, the limits, and no path or URL."""
        settings = self.settings.model_copy(update={"privacy": "strict"}) if strict else self.settings
        return Desk(Launcher(self._services, user, settings, self._model, Quota(self._services, user)))

    def is_shared(self, host: str) -> bool:
        """Whether a server needs sign-in. With users it does on loopback too, where a proxy can reach it."""
        return not is_loopback(host) or self.users.exist()

    def check_can_listen(self, host: str) -> None:
        if not is_loopback(host) and not self.users.exist():
            raise SetupError(
                f"Others could reach {host or 'every address'}, and with no user there is no sign-in. "
                "Run `abacist user add NAME` first, or use 127.0.0.1."
            )

    def check(self) -> None:
        """Raises SetupError unless the store and the queue answer."""
        self._services.check()

    def check_model(self) -> str:
        """Where runs go to workers, a process that names no model has none: the embedded one is not used."""
        settings, queue = self.settings, self._services.queue
        if queue and not (settings.model or settings.api_key or settings.base_url):
            return queue.check_model()
        return check_model(settings)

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
