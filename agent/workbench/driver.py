"""Takes one run through the graph, from wherever it stands, until it ends or pauses."""

import threading
import time
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command
from langsmith import tracing_context
from sqlalchemy.exc import SQLAlchemyError

from agent.errors import AbacistError, Cancelled
from agent.models.connect import connect
from agent.models.types import ChatModel
from agent.records import Event, Pending, Status
from agent.settings import Settings
from agent.store.disk import DiskFullError, full_disk
from agent.store.liveness import HEARTBEAT_S, this_process
from agent.store.runs import LostRun, RunRow
from agent.workbench.journal import JournalledModel
from agent.workbench.services import Services
from agent.workbench.standing import final_status, standing_of
from agent.workbench.stored import Request, Standing, table_files, with_paths
from agent.workflow.budget import Budget
from agent.workflow.context import Context
from agent.workflow.gateway import Gateway, prompts_version
from agent.workflow.state import State
from sandbox.contract import Output, SandboxError, TableFile

STEP_LIMIT = 500  # far above what the caps on attempts, looks and questions allow
CANCEL_POLL_S = 0.2  # each poll takes the processor from an embedded model
_AFTERTHOUGHTS = {"comment", "pick"}  # commands that start a finished run again, to rewrite its prose


def thread_of(run_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": run_id}, "recursion_limit": STEP_LIMIT}


class Driver:
    def __init__(self, services: Services, settings: Settings, row: RunRow, model: ChatModel | None) -> None:
        self._services, self._row, self._holder = services, row, this_process()
        self._request = Request.model_validate(row.request)
        self._standing = Standing.model_validate(row.standing)
        self._dataset = with_paths(self._request.task.dataset, services.files.home.joinpath)
        self._started = time.perf_counter() - self._standing.seconds
        self._stop, self._finished = threading.Event(), threading.Event()
        self._writing = threading.Lock()
        self._step = ""
        self._unsaved: dict[str, Any] = {}  # rides with the next event, to save a commit
        thorough = self._request.state["options"]["effort"] == "thorough"
        self._revising = bool(row.command and row.command.keys() & _AFTERTHOUGHTS)
        self._model = JournalledModel(
            connect=lambda: model or connect(settings, self._progress),
            replies=services.runs.replies(row.id),
            keep=lambda call, reply: services.runs.keep_reply(row.id, self._holder, call, reply),
            emit=self._emit,
            seconds=self._seconds,
            budget=Budget() if thorough and not self._revising else None,
        )
        self._usage_told = self._model.usage
        privacy = "strict" if settings.privacy == "strict" else self._request.privacy
        self._gateway = Gateway(self._model, privacy, cancelled=self._stop.is_set)

    def run(self) -> None:
        """Raises LostRun if the run is deleted or taken over meanwhile."""
        if self._row.cancel:
            self._stop.set()
        threading.Thread(target=self._watch, daemon=True).start()
        try:
            self._finish(self._outcome())
        finally:
            self._finished.set()

    def _outcome(self) -> Status:
        try:
            return self._advance()
        except LostRun:
            raise
        except Cancelled:
            return "interrupted" if self._services.closing.is_set() else "cancelled"
        except (AbacistError, SandboxError) as error:
            problem = str(error)
        except Exception as error:
            self._services.log.exception("run_crashed", {"run": self._row.id})
            problem = f"Abacist met an error of its own ({type(error).__name__}). abacist.log tells where."
            if full := full_disk(error, self._services.files.home):
                problem = str(full)
        self._standing.answer.error, self._standing.setup_failed = problem, True
        return "failed"

    def _advance(self) -> Status:
        services, config = self._services, thread_of(self._row.id)
        if not self._revising:
            services.sandboxes.check()  # before a model call is spent
        context = Context(
            asked=self._request.task.model_copy(update={"dataset": self._dataset}),
            gateway=self._gateway,
            run_code=self._run_code,
            run_on=self._run_on,
            libraries=services.sandboxes.libraries,
            folder=services.files.run_folder(self._row.conversation, self._row.id),
            emit=self._emit,
            closing=services.closing.is_set,
        )
        # LangSmith's variables in the environment must not send the state anywhere.
        with tracing_context(enabled=False):
            states = services.graph.stream(
                self._graph_input(config), config, context=context, stream_mode="values", durability="sync"
            )
            for state in states:
                self._record(state)
        snapshot = services.graph.get_state(config)
        self._standing = standing_of(State.model_validate(snapshot.values), self._standing)
        self._standing.checkpoint = snapshot.config["configurable"]["checkpoint_id"]
        if snapshot.interrupts:
            self._standing.answer.pending = Pending(**snapshot.interrupts[0].value)
            return "needs_input"
        return final_status(self._standing.answer)

    def _graph_input(self, config: RunnableConfig) -> Any:
        latest = self._services.checkpoints.saver.get_tuple(config)
        if latest is None and self._request.after_step:
            self._services.graph.update_state(config, self._request.state, as_node=self._request.after_step)
            return None
        if latest is None or "options" not in latest.checkpoint["channel_values"]:  # no step has begun
            return self._request.state
        command = dict(self._row.command or {})
        if command.pop("at", None) != latest.checkpoint["id"]:
            return None
        return command if command.keys() & _AFTERTHOUGHTS else Command(resume=command)

    def _record(self, channels: Any) -> None:
        before, was_checking = self._standing.answer, self._standing.checking
        self._standing = standing_of(State.model_validate(channels), self._standing)
        answer = self._standing.answer
        if answer.code and answer.code != before.code:
            self._write(Event(kind="result"), standing=self._stored_standing())
        elif (answer.attempts, self._standing.checking) != (before.attempts, was_checking):
            self._unsaved = {"standing": self._stored_standing()}

    def _finish(self, status: Status) -> None:
        self._standing.versions["prompts"] = prompts_version()
        if self._model.used:
            self._standing.versions["model"] = self._model.used
        self._finished.set()
        self._services.end_run(self._row.id, status, standing=self._stored_standing())
        self._services.log.info(
            "run_ended", {"run": self._row.id, "status": status, "seconds": self._seconds()}
        )

    def _stored_standing(self) -> dict[str, Any]:
        self._standing.seconds, self._standing.answer.usage = self._seconds(), self._model.usage
        return self._standing.model_dump(mode="json")

    def _run_code(self, code: str) -> Output:
        sandboxes, tables = self._services.sandboxes, table_files(self._dataset)
        output = sandboxes.run(
            self._row.conversation, tables, code, cancelled=self._stop.is_set, progress=self._progress
        )
        self._standing.versions["sandbox"] = sandboxes.version()
        return output

    def _run_on(self, other: dict[str, Path], code: str) -> Output:
        """In a sandbox of its own, so that the conversation's stays warm."""
        sandboxes, key = self._services.sandboxes, f"{self._row.id}-other"
        tables = [TableFile(table.name, other.get(table.name, table.path)) for table in self._dataset.tables]
        try:
            return sandboxes.run(key, tables, code, cancelled=self._stop.is_set, progress=self._progress)
        finally:
            sandboxes.release(key)

    def _progress(self, text: str, fraction: float | None = None) -> None:
        if self._stop.is_set() and fraction is not None:
            raise Cancelled  # a download has no other way to hear of it
        self._emit(Event(kind="progress", text=text, data={} if fraction is None else {"fraction": fraction}))

    def _emit(self, event: Event) -> None:
        with self._writing:
            self._step = event.step = event.step or self._step
            if event.kind == "step_done":
                usage, told = self._model.usage, self._usage_told
                event.data["usage"] = {name: count - getattr(told, name) for name, count in usage}
                self._usage_told = usage
                self._services.log.info("step", {"run": self._row.id, "step": event.step, **event.data})
        self._write(event)

    def _write(self, event: Event, **values: Any) -> None:
        with self._writing:
            values, self._unsaved = self._unsaved | values, {}
        self._services.runs.write(self._row.id, self._holder, event, **values)

    def _seconds(self) -> float:
        return time.perf_counter() - self._started

    def _watch(self) -> None:
        """Beats, and hears of a cancel from any process."""
        runs, beaten = self._services.runs, time.monotonic()
        while not self._finished.wait(CANCEL_POLL_S):
            try:
                if self._services.closing.is_set() or runs.should_stop(self._row.id, self._holder):
                    self._stop.set()
                if time.monotonic() - beaten > HEARTBEAT_S:
                    runs.write(self._row.id, self._holder)
                    beaten = time.monotonic()
            except LostRun:
                self._stop.set()
                return
            except (SQLAlchemyError, DiskFullError):
                self._services.log.exception("heartbeat_failed", {"run": self._row.id})
                self._finished.wait(HEARTBEAT_S)
