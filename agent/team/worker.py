"""A worker: it drives queued runs, and queues abandoned ones again."""

import os
import socket
import threading
from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from agent.errors import SetupError
from agent.extras import require
from agent.models.connect import check_model
from agent.settings import Settings
from agent.store.liveness import this_process
from agent.store.run_record import RunRecord
from agent.types import Event
from agent.workspace.runs.executor import ThreadExecutor
from agent.workspace.services import Services
from sandbox.contract import SandboxError, TableFile

if TYPE_CHECKING:
    from agent.team.celery_executor import CeleryExecutor

SWEEP_S = 1
RESEND_S = 5  # a message that comes twice does no harm, since only one worker can claim its run
MAX_DEATHS = 3


def run_worker(settings: Settings, concurrency: int, on_ready: Callable[[str], None]) -> None:
    """Blocks until a signal stops it, and the runs in hand have ended."""
    if not settings.redis_url:
        raise SetupError("A worker needs ABACIST_DATABASE_URL and ABACIST_REDIS_URL. See docs/team.md.")
    require("team", "A worker")
    from agent.team.celery_executor import CeleryExecutor

    with closing(Services(settings)) as services, closing(CeleryExecutor(services)) as queue:
        Worker(services, queue).serve(concurrency, on_ready)


class Worker:
    def __init__(self, services: Services, queue: "CeleryExecutor") -> None:
        self._services, self._queue, self._local = services, queue, ThreadExecutor(services)
        self._in_hand: dict[str, object] = {}
        self._draining = False

    def serve(self, concurrency: int, on_ready: Callable[[str], None]) -> None:
        from celery.signals import worker_ready, worker_shutting_down

        from agent.team.celery_executor import MODEL, PROBE, ROWS, RUN

        celery = self._queue.celery
        self._queue.check()
        try:
            sandbox = self._services.sandboxes.check()
        except SandboxError as error:
            raise SetupError(str(error)) from error
        # Before any run is claimed: a run gives no heartbeat while these load.
        self._services.graph  # noqa: B018
        for module in ("agent.workspace.runs.driver", "agent.models.chat"):
            import_module(module)
        tasks: dict[str, Callable[..., Any]] = {
            RUN: self._drive,
            PROBE: self._probe,
            ROWS: self._rows,
            MODEL: self._check_model,
        }
        for name, task in tasks.items():
            celery.task(name=name, ignore_result=name == RUN, shared=False)(_as_function(task))
        worker_ready.connect(lambda **_: on_ready(sandbox), weak=False)
        worker_shutting_down.connect(self._drain, weak=False)
        threading.Thread(target=self._keep_sweeping, daemon=True, name="sweeper").start()
        celery.Worker(
            hostname=f"{os.getpid()}@{socket.gethostname()}",
            pool="threads",  # they share the process's warm sandboxes
            concurrency=concurrency,
            loglevel="WARNING",
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    def _drain(self, **_: Any) -> None:
        """Celery may hand over one more message before it stops. A sweep sends that run to another worker."""
        self._draining = True

    def _drive(self, run_id: str) -> None:
        services, turn = self._services, object()
        # After an outage, a run that a thread here still has may be sent again.
        if self._draining or self._in_hand.setdefault(run_id, turn) is not turn:
            return
        try:
            if services.runs.claim(run_id, this_process()):
                self._local.drive(run_id, services.settings)
        except Exception:
            services.log.exception("run_dropped", {"run": run_id})  # it falls silent, and is sent again
        finally:
            del self._in_hand[run_id]

    def _probe(self) -> dict[str, Any]:
        return _reply(self._local.probe)

    def _check_model(self) -> dict[str, Any]:
        try:
            return {"ok": True, "detail": check_model(self._services.settings)}
        except SetupError as error:
            return {"ok": False, "detail": str(error)}

    def _rows(self, key: str, tables: list[tuple[str, str]], code: str, step: int) -> dict[str, Any]:
        files = [TableFile(name, self._services.files.home / path) for name, path in tables]
        return _reply(lambda: self._local.rows_after(key, files, code, step))

    def _keep_sweeping(self) -> None:
        services = self._services
        while not services.closing.wait(SWEEP_S):
            try:
                for run in services.runs.neglected(RESEND_S):
                    self._send_again(run)
            except Exception:
                services.log.exception("sweep_failed")
                services.closing.wait(RESEND_S)

    def _send_again(self, run: RunRecord) -> None:
        runs, deaths = self._services.runs, run.takeovers + (run.holder is not None)
        if deaths >= MAX_DEATHS:
            runs.give_up(run, f"{deaths} workers stopped while they had this run, so it was given up.")
            return
        told = (
            Event(kind="progress", text="Its worker stopped, so another takes it up.") if run.holder else None
        )
        if runs.release(run, deaths, told):
            self._queue.send(run.id)


def _as_function(method: Callable[..., Any]) -> Callable[..., Any]:
    """Celery reads a task's signature, and would count a method's `self`."""

    def task(*arguments: Any) -> Any:
        return method(*arguments)

    return task


def _reply(work: Callable[[], BaseModel]) -> dict[str, Any]:
    try:
        return work().model_dump(mode="json")
    except SandboxError as error:
        return {"problem": str(error)}
