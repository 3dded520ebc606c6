"""The record of a run. It is part of the stored format: add fields with defaults, and change none."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from agent.messages import Text
from agent.tables.types import Dataset
from agent.types import Answer, AttemptSummary, Status
from agent.workflow.state import Decision, Options, State
from agent.workflow.task import Ambiguity, Task
from sandbox.contract import ChartForm, Result

MAX_REVISIONS = 5

RunKind = Literal["ask", "exec", "edit", "replay", "branch", "again"]


class Selection(BaseModel):
    """A table, or a query, of a database."""

    database: str | None  # a name in ABACIST_SOURCES; none for one that was given by its URL
    table: str | None = None
    query: str | None = None


class RunCommand(Decision):
    """What the user said to a paused or finished run, kept until a checkpoint has taken it in."""

    at: str | None = None  # the checkpoint that they saw
    comment: str | None = None  # how to revise the prose
    pick: int | None = None  # which of two calculations to take
    afresh: bool = False  # have the model write the prose

    @property
    def is_rewrite(self) -> bool:
        return self.comment is not None or self.pick is not None or self.afresh


class Replayed(BaseModel):
    name: str  # of the analysis or report, or the id of the run
    values: dict[str, str] = {}  # that were set
    missing: dict[str, list[str]] = {}  # each column that the code needs, with the new ones that it may be
    met: dict[str, dict[str, list[str]]] = {}  # as in the analysis
    reused: list[str] = []  # the files that are the last edition's


class RunRequest(BaseModel):
    """The part that the graph does not write."""

    kind: RunKind
    task: Task
    state: State  # what the graph starts from
    selections: list[Selection] = []  # where the tables came from, if all came from databases
    after_step: str | None = None  # for a branch: the step that `state` came out of
    follows: str | None = None  # the run that this one follows up
    origin: str | None = None  # the run that this one was branched or edited from
    replayed: Replayed | None = None
    notes: list[Text] = []  # on its data, beside those of the tables
    chart_forms: dict[int, ChartForm] = {}  # the user's, by the chart's place

    @property
    def options(self) -> Options:
        return self.state.options

    def worded_notes(self) -> list[str]:
        return [self.task.language.word(note) for note in (*self.task.dataset_notes(), *self.notes)]


class ShownPart(BaseModel):
    """A finding of an investigation."""

    title: str  # its key in the result
    question: str = ""
    code: str
    doubts: list[str]
    charts: int  # how many of the answer's, in order, are its own


class RunOutcome(BaseModel):
    """The part that is rewritten after each step."""

    answer: Answer
    prose: str = ""  # Markdown: the report without its doubts, assumptions and notes
    english_doubts: list[str] = []  # for the model, where the answer's are in another language
    result: Result | None = None  # without its value, which the answer holds
    parquet: str | None = None  # the whole result, in the run's folder
    guidance: list[str] = []  # the user's replies and review comments
    parts: list[ShownPart] = []
    planned: list[str] = []  # what an investigation's plan assumed
    params: dict[str, str] = {}
    replaced: list[str] = []  # the defaults of params that were set, in its code or its kept tables'
    functions: list[str] = []  # of the team's, that its code called
    cleaned: list[str] | None = None  # where the result is a table cleaned: the columns that changed
    report: str = ""  # the name of the one that it drafted
    revisions: int = 0
    unrevised: str = ""  # why the latest revision left the prose as it was
    turned_down: str = ""  # the code that the latest review comment rejected
    check_attempts: list[AttemptSummary] = []  # of the cross-check
    checking: bool = False  # the result is shown, and its cross-check is not over
    picked: bool = False  # the user chose between the alternatives
    disputed: bool = False  # a second calculation differed, and the user chose neither
    ambiguity: Ambiguity | None = None  # set where the alternatives are two readings of a file
    seconds: float = 0
    setup_failed: bool = False  # the model or the sandbox failed, not the code
    checkpoint: str | None = None  # where the graph last paused or ended
    versions: dict[str, str] = {}


class RunRecord(RunRequest, RunOutcome):
    id: str
    conversation: str
    owner: str
    status: Status = "running"
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    command: RunCommand | None = None
    holder: str | None = None  # the process that is running it; none while it waits for a worker
    heartbeat: float = 0
    cancel: bool = False
    takeovers: int = 0  # how many workers have died with it in hand
    strict: bool = False  # the privacy of whoever last set it going, for a worker to heed
    stale: bool = False  # the conversation's data has changed since; worked out for each reader

    @property
    def has_result(self) -> bool:
        """There is a result to show, though its cross-check and prose may still be on their way."""
        return bool(self.answer.code)

    @property
    def answered(self) -> bool:
        return self.status in ("answered", "doubtful")

    @property
    def resumable(self) -> bool:
        return self.status in ("interrupted", "cancelled") or (self.status == "failed" and self.setup_failed)

    @property
    def correction(self) -> str:
        """The user's latest words, where they came after an answer or an attempt at one."""
        return (
            self.guidance[-1]
            if self.guidance
            else self.task.question * bool(self.follows and self.kind == "ask")
        )

    @property
    def functions_version(self) -> str:
        return self.versions.get("functions", "") if self.functions else ""

    @property
    def is_table(self) -> bool:
        result = self.answer.result
        return isinstance(result, list) and bool(result) and isinstance(result[0], dict)

    @property
    def can_be_steered(self) -> bool:
        is_midway = self.status in ("running", "cancelled", "interrupted") and not self.has_result
        return is_midway and self.options.effort == "thorough"

    @property
    def revisions_left(self) -> int:
        return MAX_REVISIONS - self.revisions

    @property
    def result_rows(self) -> int | None:
        return self.result.rows if self.result else None

    def request(self, **changes: object) -> RunRequest:
        """The request for a run that is made from this one."""
        return RunRequest.model_validate(
            {name: getattr(self, name) for name in RunRequest.model_fields} | changes
        )


def with_paths(dataset: Dataset, place: Callable[[Path], Path]) -> Dataset:
    tables = [table.model_copy(update={"path": place(table.path)}) for table in dataset.tables]
    return dataset.model_copy(update={"tables": tables})
