"""Takes one run through the graph, from its latest checkpoint, until it ends or pauses."""

import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command
from langsmith import tracing_context
from sqlalchemy.exc import SQLAlchemyError

from agent.errors import AbacistError, Cancelled
from agent.messages.detection import load_ahead
from agent.models.connect import connect
from agent.models.types import ChatModel
from agent.settings import Settings
from agent.store.disk import DiskFullError, full_disk
from agent.store.liveness import HEARTBEAT_S, this_process
from agent.store.run_record import RunOutcome, RunRecord
from agent.store.runs import LostRun
from agent.tables.types import Recipe
from agent.types import Event, Pending, Status
from agent.workflow.context import Context
from agent.workflow.gateway import Budget, Gateway, prompts_version
from agent.workflow.state import State
from agent.workspace.data.conversations import Conversations
from agent.workspace.data.made_tables import MadeTables
from agent.workspace.reports.drafts import Drafts
from agent.workspace.runs.outcome import final_status, outcome_of
from agent.workspace.runs.reply_cache import ReplyCache
from agent.workspace.services import Services, table_files
from sandbox.contract import Output, SandboxError, TableFile

if TYPE_CHECKING:
    import pandas as pd

STEP_LIMIT = 500  # far above what the caps on attempts, looks and questions allow
CANCEL_POLL_S = 0.2  # each poll takes the processor from an embedded model


def thread_of(run_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": run_id}, "recursion_limit": STEP_LIMIT}


class Driver:
    def __init__(
        self, services: Services, settings: Settings, run: RunRecord, model: ChatModel | None
    ) -> None:
        self._services, self._run, self._holder = services, run, this_process()
        self._outcome: RunOutcome = run
        self._started = time.perf_counter() - run.seconds
        self._stop, self._finished = threading.Event(), threading.Event()
        self._writing = threading.Lock()
        self._step, self._has_language = "", bool(run.task.language_code)
        self._made = MadeTables(Conversations(services, run.owner, None))
        self._unsaved = False  # the outcome rides with the next event, to save a commit
        thorough = run.options.effort == "thorough"
        self._revising = bool(run.command and run.command.is_rewrite)
        self._model = ReplyCache(
            connect=lambda: model or connect(settings, self._progress),
            replies=services.runs.replies(run.id),
            keep=lambda call, reply: services.runs.keep_reply(run.id, self._holder, call, reply),
            emit=self._emit,
            seconds=self._seconds,
            budget=Budget() if thorough and not self._revising else None,
        )
        self._usage_told = self._model.usage
        privacy = "strict" if run.strict or settings.privacy == "strict" else run.options.privacy
        folder = services.files.conversation_folder(run.conversation)
        self._gateway = Gateway(
            self._model, privacy, self._stop.is_set, folder, self._model.expect, run.options.prompts
        )
        services.in_focus = run.conversation

    def run(self) -> None:
        """Raises LostRun if the run is deleted or taken over meanwhile."""
        if self._run.cancel:
            self._stop.set()
        threading.Thread(target=self._watch, daemon=True).start()
        try:
            self._finish(self._drive())
        finally:
            self._finished.set()

    def _drive(self) -> Status:
        try:
            return self._advance()
        except LostRun:
            raise
        except Cancelled:
            return "interrupted" if self._services.closing.is_set() else "cancelled"
        except (AbacistError, SandboxError) as error:
            problem = str(error)
        except Exception as error:
            self._services.log.exception("run_crashed", {"run": self._run.id})
            problem = f"Abacist met an error of its own ({type(error).__name__}). abacist.log tells where."
            if full := full_disk(error, self._services.files.home):
                problem = str(full)
        self._outcome.answer.error, self._outcome.setup_failed = problem, True
        return "failed"

    def _advance(self) -> Status:
        services, config = self._services, thread_of(self._run.id)
        if not self._revising:
            services.sandboxes.check()  # before a model call is spent
        context = Context(
            asked=self._run.task,
            gateway=self._gateway,
            run_code=self._run_code,
            run_on=self._run_on,
            libraries=services.sandboxes.libraries,
            folder=services.files.run_folder(self._run.conversation, self._run.id),
            emit=self._emit,
            keep_result=self._keep_result,
            add_table=self._add_table,
            drafts=Drafts(services, self._run),
            functions=lambda: [each.told for each in services.sandboxes.functions().public.values()],
            closing=services.closing.is_set,
        )
        # LangSmith's variables in the environment must not send the state anywhere.
        with tracing_context(enabled=False):
            states = services.graph.stream(
                self._graph_input(config), config, context=context, stream_mode="values", durability="sync"
            )
            for state in states:
                self._record(state)
        self._know_language()
        snapshot = services.graph.get_state(config)
        self._outcome = outcome_of(State.model_validate(snapshot.values), self._outcome, self._run.task)
        self._outcome.checkpoint = snapshot.config["configurable"]["checkpoint_id"]
        if snapshot.interrupts:
            self._outcome.answer.pending = Pending(**snapshot.interrupts[0].value)
            return "needs_input"
        return final_status(self._outcome.answer)

    def _graph_input(self, config: RunnableConfig) -> Any:
        latest = self._services.checkpoints.saver.get_tuple(config)
        start, command = self._run.state.model_dump(mode="json"), self._run.command
        if latest is None and self._run.after_step:
            self._services.graph.update_state(config, start, as_node=self._run.after_step)
            return None
        if latest is None or "options" not in latest.checkpoint["channel_values"]:  # no step has begun
            return start
        if command is None or command.at != latest.checkpoint["id"]:
            return None
        said = command.model_dump(exclude={"at"}, exclude_defaults=True)
        if command.comment or command.afresh:  # a replay, too, can be put into other words
            said["options"] = start["options"] | {"uses_model": True}
        return said if command.is_rewrite else Command(resume=said)

    def _record(self, channels: Any) -> None:
        if not self._has_language:  # and so nothing to show yet
            return
        before, was_checking = self._outcome.answer, self._outcome.checking
        self._outcome = outcome_of(State.model_validate(channels), self._outcome, self._run.task)
        answer = self._outcome.answer
        if answer.code and answer.code != before.code:
            self._write(Event(kind="result"), is_changed=True)
        elif (answer.attempts, self._outcome.checking) != (before.attempts, was_checking):
            self._unsaved = True

    def _finish(self, status: Status) -> None:
        self._model.close()
        self._outcome.versions["prompts"] = prompts_version(self._run.options.prompts)
        if self._model.used:
            self._outcome.versions["model"] = self._model.used
        self._finished.set()
        self._services.end_run(self._run.id, status, self._outcome_so_far())
        self._services.log.info(
            "run_ended", {"run": self._run.id, "status": status, "seconds": self._seconds()}
        )

    def _outcome_so_far(self) -> RunOutcome:
        self._outcome.seconds, self._outcome.answer.usage = self._seconds(), self._model.usage
        return self._outcome

    def _run_code(self, code: str) -> Output:
        sandboxes, tables = self._services.sandboxes, table_files(self._run.task.dataset)
        output = sandboxes.run(
            self._run.conversation, tables, code, cancelled=self._stop.is_set, progress=self._progress
        )
        self._outcome.versions["sandbox"] = sandboxes.version()
        return output

    def _run_on(self, other: dict[str, Path], code: str) -> Output:
        """In a sandbox of its own, so that the conversation's stays warm."""
        sandboxes, key = self._services.sandboxes, f"{self._run.id}-other"
        tables = [
            TableFile(table.name, other.get(table.name, table.path))
            for table in self._run.task.dataset.tables
        ]
        try:
            return sandboxes.run(key, tables, code, cancelled=self._stop.is_set, progress=self._progress)
        finally:
            sandboxes.release(key)

    def _keep_result(self, name: str) -> None:
        folder = self._services.files.run_folder(self._run.conversation, self._run.id)
        shown = self._run.model_copy(update=dict(self._outcome))
        self._made.keep_result(shown, name, folder)

    def _add_table(self, name: str, frame: "pd.DataFrame", recipe: Recipe) -> None:
        """To the conversation, and to this run, whose code comes after."""
        table, dataset = self._made.add(self._run, name, frame, recipe), self._run.task.dataset
        dataset.tables = [*(each for each in dataset.tables if each.name != name), table]
        self._services.runs.store_task(self._run, self._holder)

    def _progress(self, text: str, fraction: float | None = None) -> None:
        if self._stop.is_set() and fraction is not None:
            raise Cancelled  # a download has no other way to hear of it
        self._emit(Event(kind="progress", text=text, data={} if fraction is None else {"fraction": fraction}))

    def _prepare_meanwhile(self) -> None:
        """While the model writes. Any sooner, and these would take the processor from its prompt."""
        self._services.sandboxes.warm(self._run.conversation, table_files(self._run.task.dataset))
        if not self._run.task.language_code:
            load_ahead()

    def _know_language(self) -> None:
        if not self._has_language:
            self._run.task.detect_language()
            answer = self._outcome.answer
            answer.notes = answer.notes or self._run.worded_notes()  # format 1 stored no language
            self._services.runs.store_task(self._run, self._holder, self._outcome_so_far())
            self._has_language = True

    def _emit(self, event: Event) -> None:
        if event.kind == "request" and not self._outcome.answer.code:
            self._prepare_meanwhile()
        elif event.kind == "step_done" and event.step != "ground":
            self._know_language()
        with self._writing:
            self._step = event.step = event.step or self._step
            if event.kind == "step_done":
                usage, told = self._model.usage, self._usage_told
                event.data["usage"] = {name: count - getattr(told, name) for name, count in usage}
                self._usage_told = usage
                self._services.log.info("step", {"run": self._run.id, "step": event.step, **event.data})
        self._write(event)

    def _write(self, event: Event, is_changed: bool = False) -> None:
        with self._writing:
            is_changed, self._unsaved = is_changed or self._unsaved, False
        outcome = self._outcome_so_far() if is_changed else None
        self._services.runs.write(self._run.id, self._holder, event, outcome)

    def _seconds(self) -> float:
        return time.perf_counter() - self._started

    def _watch(self) -> None:
        """Updates the run's heartbeat, and watches for a cancel from any process."""
        runs, beaten = self._services.runs, time.monotonic()
        while not self._finished.wait(CANCEL_POLL_S):
            try:
                if self._services.closing.is_set() or runs.should_stop(self._run.id, self._holder):
                    self._stop.set()
                if time.monotonic() - beaten > HEARTBEAT_S:
                    runs.write(self._run.id, self._holder)
                    beaten = time.monotonic()
            except LostRun:
                self._stop.set()
                return
            except (SQLAlchemyError, DiskFullError):
                self._services.log.exception("heartbeat_failed", {"run": self._run.id})
                self._finished.wait(HEARTBEAT_S)
