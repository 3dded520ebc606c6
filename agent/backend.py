"""Puts a process's store, sandboxes and executor together. Every front end starts here."""

from collections.abc import Callable

from agent.errors import SetupError
from agent.extras import require
from agent.hosts import is_loopback
from agent.models.types import ChatModel
from agent.settings import Settings
from agent.team.quota import UserQuota
from agent.team.users import UserStore
from agent.workspace.runs.executor import Executor, ThreadExecutor
from agent.workspace.runs.starting import RunStarter
from agent.workspace.services import Services
from agent.workspace.workspace import Workspace
from sandbox.contract import Probe, SandboxError

LOCAL_USER = "local"


class Backend:
    """One for a process; safe to share between threads."""

    def __init__(self, settings: Settings, *, model: ChatModel | None = None) -> None:
        self.settings = settings
        self._model = model
        self._services = Services(settings)
        self._executor = _executor_for(self._services)
        self.users = UserStore(self._services.engine)

    def workspace(self, owner: str = LOCAL_USER, settings: Settings | None = None) -> Workspace:
        """`settings` can change the model and the privacy level for its runs, and nothing else."""
        return Workspace(
            RunStarter(self._services, self._executor, owner, settings or self.settings, self._model)
        )

    def shared_workspace(self, user: str, *, strict: bool = False) -> Workspace:
        """For one request of a signed-in user: the operator's model, the limits, and no path or URL."""
        settings = self.settings.model_copy(update={"privacy": "strict"}) if strict else self.settings
        quota = UserQuota(self.users, self.settings, user)
        return Workspace(RunStarter(self._services, self._executor, user, settings, self._model, quota))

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
        """Raises SetupError unless the store and the executor answer."""
        self._services.check()
        self._executor.check()

    def check_model(self) -> str:
        return self._executor.check_model(self.settings)

    def probe(self, progress: Callable[[str], None] | None = None) -> Probe:
        try:
            return self._executor.probe(progress)
        except SandboxError as error:
            raise SetupError(str(error)) from error

    def check_functions(self) -> str:
        """Loads the team's functions in a sandbox, and says how many there are."""
        sandboxes = self._services.sandboxes
        try:
            sandboxes.run("functions", [], "result = 1")
            return f"{len(sandboxes.functions().public)} in {self.settings.functions}"
        except SandboxError as error:
            raise SetupError(str(error)) from error

    def log_error(self, event: str, error: Exception | None = None) -> None:
        """Log this error, or the one in hand, for a front end that shows no traceback."""
        self._services.log.error(event, exc_info=error or True)

    def close(self) -> None:
        self._executor.close()
        self._services.close()


def _executor_for(services: Services) -> Executor:
    if not services.settings.redis_url:
        return ThreadExecutor(services)
    require("team", "ABACIST_REDIS_URL")
    from agent.team.celery_executor import CeleryExecutor

    return CeleryExecutor(services)
