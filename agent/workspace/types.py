"""The workspace's records other than `Answer`: conversations, uploads, branch points and the like."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Literal

from pydantic import BaseModel

from agent.tables.types import Dataset, ReadOptions, Source
from agent.types import Usage


@dataclass(frozen=True)
class Upload:
    name: str
    content: IO[bytes]
    options: ReadOptions = field(default_factory=ReadOptions)


File = Source | Upload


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
    edition: str = ""  # the name of the one that was made of them


class TraceStep(BaseModel):
    step: str
    seconds: float
    usage: Usage


class BranchPoint(BaseModel):
    number: int
    after: str  # the last step that the branch keeps


class Definitions(BaseModel):
    """A user's terms and column descriptions, remembered for every table with the same columns."""

    terms: list[str] = []
    columns: dict[str, str] = {}


class Remembered(BaseModel):
    """What is sent to the model with later questions on like tables."""

    id: str  # for a confirmed answer, its run's
    kind: Literal["confirmed", "definition"]
    text: str  # the question, or the definition
    tables: list[str]
    code: str = ""


class SavedAnalysis(BaseModel):
    name: str
    question: str
    code: str
    files: list[str]
    params: list[str] = []  # the names of the values that a replay can set
    databases: list[str]  # what a replay with no files fetches from; empty if it needs files
