"""What the front ends show beyond an `Answer`."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import IO

from pydantic import BaseModel

from agent.records import Answer, Attempt, Privacy, Usage
from agent.tables.types import Dataset, ReadOptions, Source
from agent.workbench.stored import RunKind


@dataclass(frozen=True)
class Upload:
    name: str
    content: IO[bytes]
    options: ReadOptions = field(default_factory=ReadOptions)


class ConversationSummary(BaseModel):
    id: str
    title: str
    updated: datetime
    files: list[str]


class Conversation(ConversationSummary):
    sources: list[Source]
    dataset: Dataset
    # Only from the call that added files:
    replaced: list[str] = []  # the names of those that took an earlier one's place
    refused: list[str] = []  # why each bad one was left out


class Run(BaseModel):
    answer: Answer
    kind: RunKind
    created: datetime
    follows: str | None
    origin: str | None
    prose: str  # Markdown: the report without its doubts, assumptions and notes
    settled: bool  # there is a result to show, though its cross-check and prose may still be on their way
    checking: bool
    picked: bool  # the user chose between the alternatives
    stale: bool  # the conversation's data has changed since
    check_attempts: list[Attempt]  # of the cross-check
    result_rows: int | None
    revisions_left: int
    unrevised: str  # why the latest revision left the prose as it was
    guidance: list[str]  # the user's replies and review comments
    turned_down: str  # the code that the latest review comment rejected
    resumable: bool  # it was stopped, interrupted, or failed for want of a model or sandbox
    privacy: Privacy
    seconds: float
    versions: dict[str, str]


class TraceStep(BaseModel):
    step: str
    seconds: float
    usage: Usage


class BranchPoint(BaseModel):
    number: int
    after: str  # the last step that the branch keeps


class Totals(BaseModel):
    """One finished run, for the page that sums them up."""

    created: datetime
    status: str
    attempts: int
    seconds: float
    usage: Usage


class Definitions(BaseModel):
    """The user's own words on a table, remembered for every table with the same columns."""

    terms: list[str] = []
    columns: dict[str, str] = {}


class SavedAnalysis(BaseModel):
    name: str
    question: str
    code: str
    files: list[str]
    databases: list[str]  # what a replay with no files fetches from; empty if it needs files
