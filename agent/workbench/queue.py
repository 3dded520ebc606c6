"""Celery over Redis. A message only names a run: the store says what is to be done, and by whom."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from celery import Celery
from celery.exceptions import TimeoutError as NoReply
from celery.result import AsyncResult
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from agent.errors import SetupError
from sandbox.contract import Execution, Output, Probe, Progress, SandboxConfig, SandboxError, TableFile
from sandbox.pool import SandboxPool

RUN, PROBE, ROWS, MODEL = "abacist.run", "abacist.probe", "abacist.rows", "abacist.model"
REPLY_S = 120
WORK_S = 900  # once a worker has begun: its first probe builds the sandbox's image
_SOCKET = {"socket_connect_timeout": 3, "socket_timeout": 10}


class Queue:
    def __init__(self, url: str) -> None:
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

    def send(self, run_id: str) -> None:
        with _reaching_redis():
            self.celery.send_task(RUN, [run_id], ignore_result=True)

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

    def check_model(self) -> str:
        """Says that a worker's model works, or raises SetupError."""
        reply = self.ask(MODEL)
        if not reply["ok"]:
            raise SetupError(f"On a worker: {reply['detail']}")
        return f"On a worker: {reply['detail']}"

    def close(self) -> None:
        self.celery.close()
        self._redis.close()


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
            "Redis does not answer at ABACIST_REDIS_URL, or refused the password. No work was sent."
        ) from None


class WorkerSandboxes(SandboxPool):
    """What the API and the app ask of a sandbox outside a run, done by a worker: they need no engine."""

    def __init__(self, config: SandboxConfig, queue: Queue, home: Path) -> None:
        super().__init__(config)
        self._queue, self._home = queue, home

    def probe(self, progress: Progress | None = None) -> Probe:
        if progress:
            progress("Asking a worker about its sandbox")
        return Probe(**self._queue.ask(PROBE))

    def run(
        self, key: str, tables: Sequence[TableFile], code: str, *, rows_of_step: int | None = None, **_: Any
    ) -> Output:
        named = [(table.name, table.path.relative_to(self._home).as_posix()) for table in tables]
        return Output(Execution(**self._queue.ask(ROWS, key, named, code, rows_of_step)))
