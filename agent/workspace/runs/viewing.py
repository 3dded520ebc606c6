"""Reads, follows and exports runs. Any process can follow a run, whichever one is driving it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agent.errors import InputError, SetupError
from agent.report.compose import compose
from agent.store.disk import naming_full_disk
from agent.store.run_record import RunRecord, with_paths
from agent.tables.types import Table
from agent.types import Answer, Event, RunSummary, Status
from agent.workspace.data.versions import Stored, files_used, function_sources, has_changed, withdrawn
from agent.workspace.runs.executor import Executor
from agent.workspace.runs.titles import title_of
from agent.workspace.services import Services, table_files
from agent.workspace.types import TraceStep
from sandbox.contract import DescribedChart, Result, SandboxError

if TYPE_CHECKING:
    from agent.report.export.contents import Contents, Document

FOLLOW_POLL_S = 0.2


def own_chart(run: RunRecord, place: int) -> DescribedChart | None:
    """Of a run as it is stored, before the user's forms."""
    from agent.report.charts.choices import chart_at

    return chart_at(list(map(Path, run.answer.charts)), place, run.answer.result, run.answer.truncated)


class RunReader:
    def __init__(self, services: Services, executor: Executor, owner: str) -> None:
        self._services, self._executor, self._owner = services, executor, owner

    def get(self, run_id: str, *, doubt_old_data: bool = True) -> RunRecord:
        """The record, for display. A front end that marks `stale` itself can do without the doubt."""
        run = self._stored(run_id)
        if run.status == "running" and run.has_result:
            run.prose = self._prose_so_far(run_id)
        run.checking = run.checking and run.status in ("running", "needs_input")
        if run.chart_forms and run.has_result:
            self._show_chosen_forms(run)
        used, now = self._tables_then_and_now(run)
        run.stale = has_changed(used, now, run.task.files)
        if doubt_old_data and run.answered and run.has_result and withdrawn(used, now):
            answer, language = run.answer, run.task.language
            answer.status, answer.doubts = "doubtful", [language.say("data.outdated"), *answer.doubts]
            told = answer.model_dump(include={"doubts", "assumptions", "notes"})
            answer.report = answer.report and compose(language, run.prose, **told)
        return run

    def answered(self, run_id: str) -> RunRecord:
        """Raises InputError unless it has code and a result."""
        run = self._stored(run_id)
        if run.has_result:
            return run
        if run.answered:
            raise InputError(f"Run {run_id} was answered in words, so it has no code or result.")
        raise InputError(f"Run {run_id} has no answer: its status is {run.status}.")

    def summaries(self, conversation_id: str | None = None) -> list[RunSummary]:
        """Oldest first."""
        match = {"conversation": conversation_id} if conversation_id else {}
        return self._services.runs.summaries(owner=self._owner, **match)

    def news(self, run_id: str, after: int = 0) -> tuple[list[Event], Status]:
        """Its events past number `after`, and its status, for a follower that must not block."""
        return self._services.runs.news(run_id, self._owner, after)

    def events(self, run_id: str, after: int = 0) -> list[Event]:
        return self._services.runs.events(self._stored(run_id).id, after)

    def follow(self, run_id: str, after: int = 0) -> Iterator[Event]:
        """Its events past number `after`, until it ends, pauses or loses its process."""
        services = self._services
        self._stored(run_id)
        while True:
            running = services.runs.status(run_id) == "running"
            for event in services.runs.events(run_id, after):
                after = event.number
                yield event
            if not running:
                return
            self._executor.wait(run_id, FOLLOW_POLL_S)

    def wait(self, run_id: str, on_event: Callable[[Event], None] | None = None, after: int = 0) -> Answer:
        """Raises SetupError if the model or the sandbox failed; the run can then be resumed."""
        for event in self.follow(run_id, after):
            if on_event:
                on_event(event)
        run = self.get(run_id)
        if run.answer.status == "failed" and run.resumable:
            raise SetupError(run.answer.error)
        return run.answer

    def trace(self, run_id: str) -> list[TraceStep]:
        done = (event for event in self.events(run_id) if event.kind == "step_done")
        return [TraceStep.model_validate({"step": event.step, **event.data}) for event in done]

    def finished_questions(self) -> list[RunRecord]:
        """Scripts and replays are left out."""
        return [
            run
            for run in self._services.runs.records(owner=self._owner)
            if (run.answered or run.status == "failed")
            and (run.answer.usage.model_calls or (run.status, run.kind) == ("failed", "ask"))
        ]

    def rows_after(self, run_id: str, step: int) -> Result:
        """The rows that a `MethodLine`'s step left, got by running the code again."""
        run = self.answered(run_id)
        try:
            execution = self._executor.rows_after(
                run.conversation, table_files(run.task.dataset), run.answer.code, step
            )
        except SandboxError as error:
            raise SetupError(str(error)) from error
        if execution.result is None:
            reason = execution.failure.message if execution.failure else "that step did not run"
            raise InputError(f"The rows cannot be shown: {reason}")
        return execution.result

    def document(self, run_id: str) -> "Document":
        from agent.report.export.contents import Document

        return Document.of(self.contents(run_id), self.answered(run_id).created.astimezone().date())

    def contents(self, run_id: str) -> "Contents":
        """The answer with the stored files that an export draws on."""
        from agent.report.export.contents import Contents
        from agent.workflow.merging import sets_result

        run = self.get(run_id)
        folder = self._services.files.run_folder(run.conversation, run.id)
        tables = run.task.dataset.tables
        if any(table.recipe for table in tables):
            from agent.workspace.replay.recipes import needed_tables

            tables = needed_tables(run.answer.code, run.task.dataset)
        recipes = {
            table.name: (sets_result(table.recipe.code), {c.name: c.type for c in table.columns})
            for table in tables
            if table.recipe and table.recipe.code
        }
        inputs = {table.name: table.path for table in tables if table.name not in recipes}
        whole = folder / run.parquet if run.parquet else None
        return Contents(
            run.answer,
            run.prose,
            whole,
            inputs,
            run.task.language,
            recipes,
            title=title_of(run),
            files=files_used(run),
            functions={
                file: source
                for sources in (
                    *(table.recipe.functions for table in tables if table.recipe),
                    function_sources(run, folder),
                )
                for file, source in sources.items()
            },
            styles=run.result.styles if run.result else [],
            chart_parts=[part.title for part in run.parts for _ in range(part.charts)],
        )

    def _show_chosen_forms(self, run: RunRecord) -> None:
        """A form that does not fit this run's figures is passed over."""
        from agent.report.charts import choices, pictures

        folder, shown = self._services.files.run_folder(run.conversation, run.id), list(run.answer.charts)
        for place, form in run.chart_forms.items():
            with suppress(InputError), naming_full_disk(self._services.files.home):
                if chart := own_chart(run, place):
                    name = pictures.store(choices.reformed(chart, form), folder, run.task.language)
                    shown[place : place + 1] = [str(folder / name)]
        run.answer.charts = shown

    def _stored(self, run_id: str) -> RunRecord:
        return self._services.runs.get(run_id, self._owner)

    def _tables_then_and_now(self, run: RunRecord) -> tuple[list[Table], list[Stored]]:
        now = self._services.conversations.get(self._owner, run.conversation).dataset["tables"]
        return with_paths(run.task.dataset, self._services.files.relative).tables, now

    def _prose_so_far(self, run_id: str) -> str:
        prose = ""
        for event in self._services.runs.events(run_id):
            if event.kind == "step":
                prose = ""
            elif event.kind == "sentence":
                prose += event.text
        return prose
