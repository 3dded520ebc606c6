"""Celery over Redis. A message only names a run: the store says what is to be done, and by whom."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from celery import Celery
from celery.exceptions import TimeoutError as NoReply
from celery.result import AsyncResult
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from agent.errors import SetupError
from agent.models.connect import check_model
from agent.models.types import ChatModel
from agent.settings import Settings
from agent.workspace.services import Services
from sandbox.contract import Execution, Probe, SandboxError, TableFile

RUN, PROBE, ROWS, MODEL = "abacist.run", "abacist.probe", "abacist.rows", "abacist.model"
REPLY_S = 120
WORK_S = 900  # once a worker has begun: its first probe builds the sandbox's image
_SOCKET = {"socket_connect_timeout": 3, "socket_timeout": 10}


class CeleryExecutor:
    """All that needs a sandbox is done by a worker, so the API and the app need no engine."""

    def __init__(self, services: Services) -> None:
        assert services.settings.redis_url
        self._services, url = services, _verifying(services.settings.redis_url.get_secret_value())
        try:
            self._redis = Redis.from_url(url, socket_connect_timeout=3, socket_timeout=10)
        except ValueError:
            raise SetupError("ABACIST_REDIS_URL cannot be read as a URL.") from None
        self.celery = Celery("abacist", broker=url, backend=url, set_as_current=False)
        self.celery.conf.update(
            task_default_queue="abacist",
            task_publish_retry_policy={"max_retries": 1},
            broker_transport_options=_SOCKET | {"max_retries": 1},
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            result_backend_transport_options={"retry_policy": {"max_retries": 1}},
            result_expires=REPLY_S + WORK_S,
            task_track_started=True,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
        )

    def check(self) -> None:
        with _reaching_redis():
            self._redis.ping()

    def holder(self) -> str | None:
        return None

    def submit(self, run_id: str, settings: Settings, model: ChatModel | None) -> None:
        """A worker answers with the model that it was started with."""
        try:
            self.send(run_id)
        except SetupError as error:
            run = self._services.runs.get(run_id)
            if run.holder is None and self._services.runs.give_up(run, str(error)):
                raise

    def send(self, run_id: str) -> None:
        with _reaching_redis():
            self.celery.send_task(RUN, [run_id], ignore_result=True)

    def wait(self, run_id: str, seconds: float) -> None:
        time.sleep(seconds)

    def warm(self, conversation_id: str, tables: Sequence[TableFile]) -> None:
        """Which worker will get the run is not known."""

    def probe(self, progress: Callable[[str], None] | None = None) -> Probe:
        if progress:
            progress("Asking a worker about its sandbox")
        return Probe(**self.ask(PROBE))

    def rows_after(
        self, conversation_id: str, tables: Sequence[TableFile], code: str, step: int
    ) -> Execution:
        named = [(table.name, self._services.files.relative(table.path).as_posix()) for table in tables]
        return Execution(**self.ask(ROWS, conversation_id, named, code, step))

    def ask(self, task: str, *arguments: Any) -> dict[str, Any]:
        """Waits for a worker's reply."""
        self.check()
        with _reaching_redis():
            pending = self.celery.send_task(task, arguments, expires=REPLY_S)
            try:
                reply = _reply_to(pending)
            finally:
                pending.forget()
        if "problem" in reply:
            raise SandboxError(reply["problem"])
        return reply

    def check_model(self, settings: Settings) -> str:
        """Where this process names no model, a worker's is checked: the embedded one is not used here."""
        if settings.model or settings.api_key or settings.base_url:
            return check_model(settings)
        reply = self.ask(MODEL)
        if not reply["ok"]:
            raise SetupError(f"On a worker: {reply['detail']}")
        return f"On a worker: {reply['detail']}"

    def close(self) -> None:
        self.celery.close()
        self._redis.close()


def _verifying(url: str) -> str:
    """Left to itself, Celery's broker accepts any certificate, and its result store refuses to start."""
    if not url.startswith("rediss://") or "ssl_cert_reqs=" in url:
        return url
    return f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required"


def _reply_to(pending: AsyncResult) -> dict[str, Any]:
    with suppress(NoReply):
        return pending.get(timeout=REPLY_S)
    if pending.state == "PENDING":
        raise SetupError("No worker has answered: all are busy, or none is up. `abacist worker` starts one.")
    with suppress(NoReply):
        return pending.get(timeout=WORK_S)
    raise SetupError(f"A worker began, and has not finished in {WORK_S // 60} minutes. Try again.")


@contextmanager
def _reaching_redis() -> Iterator[None]:
    try:
        yield
    except (RedisError, OperationalError):
        raise SetupError(
            "Redis does not answer at ABACIST_REDIS_URL, refused the password, "
            "or has a certificate that is not trusted. No work was sent."
        ) from None
