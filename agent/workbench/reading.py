"""What a user can see of runs. Any process can follow a run, whichever one is driving it."""

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from agent.errors import InputError, SetupError
from agent.records import Answer, Event, RunSummary, Status, Usage
from agent.store.runs import RunRow
from agent.tables.types import Dataset
from agent.workbench.again import has_changed
from agent.workbench.services import Services
from agent.workbench.stored import Request, Standing, table_files, with_paths
from agent.workbench.views import Run, Totals, TraceStep
from sandbox.contract import Result, SandboxError

ANSWERED = ("answered", "doubtful")
MAX_REVISIONS = 5
FOLLOW_POLL_S = 0.2


def is_resumable(status: Status, standing: Standing) -> bool:
    return status in ("interrupted", "cancelled") or (status == "failed" and standing.setup_failed)


class RunReader:
    def __init__(self, services: Services, owner: str) -> None:
        self._services, self._owner = services, owner

    def get(self, run_id: str) -> Run:
        row = self._row(run_id)
        standing = Standing(**row.standing)
        answer = standing.answer
        answer.status = row.status
        answer.charts = [str(self._folder(row) / name) for name in answer.charts]
        if row.status != "needs_input":
            answer.pending = None
        if row.status != "failed":
            answer.error = None
        return Run(
            answer=answer,
            kind=row.request["kind"],
            created=datetime.fromtimestamp(row.created, UTC),
            follows=row.request["follows"],
            origin=row.request["origin"],
            prose=self._prose_so_far(run_id) if row.status == "running" and answer.code else standing.prose,
            settled=bool(answer.code),
            checking=standing.checking and row.status in ("running", "needs_input"),
            picked=standing.picked,
            stale=self._is_stale(row),
            check_attempts=standing.check_attempts,
            result_rows=standing.result.rows if standing.result else None,
            revisions_left=MAX_REVISIONS - standing.revisions,
            unrevised=standing.unrevised,
            guidance=standing.guidance,
            turned_down=standing.turned_down,
            resumable=is_resumable(row.status, standing),
            privacy=row.request["state"]["options"]["privacy"],
            seconds=standing.seconds,
            versions=standing.versions,
        )

    def summaries(self, conversation_id: str | None = None) -> list[RunSummary]:
        """Oldest first."""
        match = {"conversation": conversation_id} if conversation_id else {}
        entries = self._services.runs.entries(owner=self._owner, **match)
        return [RunSummary.model_validate(entry, from_attributes=True) for entry in entries]

    def events(self, run_id: str, after: int = 0) -> list[Event]:
        return self._services.runs.events(self._row(run_id).id, after)

    def follow(self, run_id: str, after: int = 0) -> Iterator[Event]:
        """Its events past number `after`, until it ends, pauses or loses its process."""
        services = self._services
        self._row(run_id)
        while True:
            running = services.runs.status(run_id) == "running"
            for event in services.runs.events(run_id, after):
                after = event.number
                yield event
            if not running:
                return
            if driver := services.drivers.get(run_id):
                driver.join(FOLLOW_POLL_S)  # so that the end of a run of this process is heard at once
            else:
                time.sleep(FOLLOW_POLL_S)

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

    def totals(self) -> list[Totals]:
        """Every question that came to an end. Scripts and replays are left out."""
        stored = self._services.runs.standings(self._owner)
        finished = (
            run for run in self.summaries() if run.status in (*ANSWERED, "failed") and run.id in stored
        )
        return [
            Totals(
                created=run.created,
                status=run.status,
                attempts=len(stored[run.id]["answer"]["attempts"]),
                seconds=stored[run.id]["seconds"],
                usage=usage,
            )
            for run in finished
            if (usage := Usage(**stored[run.id]["answer"]["usage"])).model_calls
            or (run.status == "failed" and self._row(run.id).request["kind"] == "ask")
        ]

    def rows_after(self, run_id: str, step: int) -> Result:
        """The rows that a `MethodLine`'s step left, got by running the code again."""
        row = self._answered(run_id)
        code, tables = Standing(**row.standing).answer.code, table_files(self._dataset(row))
        try:
            execution = self._services.sandboxes.run(
                row.conversation, tables, code, rows_of_step=step
            ).execution
        except SandboxError as error:
            raise SetupError(str(error)) from error
        if execution.result is None:
            reason = execution.failure.message if execution.failure else "that step did not run"
            raise InputError(f"The rows cannot be shown: {reason}")
        return execution.result

    def export(self, run_id: str, out: Path) -> None:
        from agent.report.export import export

        row, run = self._answered(run_id), self.get(run_id)
        inputs = filter(None, self._services.conversations.get(self._owner, row.conversation).opened_from)
        if out.exists() and any(Path(path).exists() and out.samefile(path) for path in inputs):
            raise InputError(f"{out} is a file that this conversation reads. Export under another name.")
        parquet = Standing(**row.standing).parquet
        export(
            run.answer,
            out,
            prose=run.prose,
            table=self._folder(row) / parquet if parquet else None,
            tables={table.name: table.path for table in self._dataset(row).tables},
        )

    def _row(self, run_id: str) -> RunRow:
        return self._services.runs.get(run_id, self._owner)

    def _answered(self, run_id: str) -> RunRow:
        return answered_row(self._services, self._owner, run_id)

    def _folder(self, row: RunRow) -> Path:
        return self._services.files.run_folder(row.conversation, row.id)

    def _dataset(self, row: RunRow) -> Dataset:
        return with_paths(Request(**row.request).task.dataset, self._services.files.home.joinpath)

    def _is_stale(self, row: RunRow) -> bool:
        task, now = row.request["task"], self._services.conversations.get(self._owner, row.conversation)
        return has_changed(task["dataset"]["tables"], now.dataset["tables"], task.get("files", {}))

    def _prose_so_far(self, run_id: str) -> str:
        prose = ""
        for event in self._services.runs.events(run_id):
            if event.kind == "step":
                prose = ""
            elif event.kind == "sentence":
                prose += event.text
        return prose


def answered_row(services: Services, owner: str, run_id: str) -> RunRow:
    row = services.runs.get(run_id, owner)
    if not row.standing["answer"]["code"]:
        if row.status in ANSWERED:
            raise InputError(f"Run {run_id} was answered in words, so it has no code or result.")
        raise InputError(f"Run {run_id} has no answer: its status is {row.status}.")
    return row
