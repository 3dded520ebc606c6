"""The JSON that is kept for a run. It is part of the stored format: add fields with defaults, change none."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from agent.records import Answer, Attempt, Privacy
from agent.tables.types import Dataset
from agent.workflow.task import Fork, Task
from sandbox.contract import Result, TableFile

RunKind = Literal["ask", "exec", "edit", "replay", "branch", "again"]


class Selection(BaseModel):
    """A table, or a query, of a database."""

    database: str | None  # a name in ABACIST_SOURCES; none for one that was given by its URL
    table: str | None = None
    query: str | None = None


class Request(BaseModel):
    """Fixed when the run is made."""

    kind: RunKind
    task: Task  # with paths relative to the home folder
    state: dict[str, Any]  # what the graph starts from
    selections: list[Selection] = []  # where the tables came from, if all came from databases
    after_step: str | None = None  # for a branch: the step that `state` came out of
    follows: str | None = None  # the run that this one follows up
    origin: str | None = None  # the run that this one was branched or edited from

    @property
    def privacy(self) -> Privacy:
        return self.state["options"]["privacy"]


class Standing(BaseModel):
    """Where the run stands, rewritten after each step."""

    answer: Answer  # with charts relative to the run's folder
    prose: str = ""
    result: Result | None = None  # without its value, which the answer holds
    parquet: str | None = None
    guidance: list[str] = []
    revisions: int = 0
    unrevised: str = ""
    turned_down: str = ""
    check_attempts: list[Attempt] = []
    picked: bool = False  # the user chose between the alternatives
    fork: Fork | None = None  # set where the alternatives are two readings of a file
    disputed: bool = False  # a second calculation differed, and the user chose neither
    checking: bool = False  # the result is shown, and its cross-check is not over
    seconds: float = 0
    setup_failed: bool = False  # the model or the sandbox failed, not the code, so it can be resumed
    checkpoint: str | None = None  # where the graph last paused or ended
    versions: dict[str, str] = {}


def with_paths(dataset: Dataset, place: Callable[[Path], Path]) -> Dataset:
    tables = [table.model_copy(update={"path": place(table.path)}) for table in dataset.tables]
    return dataset.model_copy(update={"tables": tables})


def table_files(dataset: Dataset) -> list[TableFile]:
    return [TableFile(table.name, table.path) for table in dataset.tables]
