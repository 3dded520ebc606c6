"""The HTTP API's request and response bodies, other than `Answer`."""

from datetime import datetime
from typing import Literal, Self

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, Json, JsonValue

from agent.server.dataset_profile import DatasetProfile
from agent.types import Effort, RunSummary
from agent.workspace.types import Conversation


class _Given(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Data(_Given):
    """Files, tables of a database, or both."""

    files: list[UploadFile] = []
    database: str | None = Field(None, description="A name that the operator gave in ABACIST_SOURCES")
    table: list[str] = []
    query: str | None = Field(None, description="One SELECT")
    read: str = Field("{}", description='JSON that overrules how files are read: {"date_order": "dmy"}')


class Replay(Data):
    analysis: str = Field(description="The id of a run, or the name of a saved analysis or a report")
    values: Json[dict[str, JsonValue]] | None = Field(
        None, description='JSON that sets params: {"month": "2025-05"}'
    )
    renamed: Json[dict[str, str]] | None = Field(
        None, description="JSON with columns' new names, by their old ones"
    )


class NewReport(_Given):
    runs: list[str]
    title: str | None = None
    appendix: bool | None = None


class Question(_Given):
    question: str
    follows: str | None = Field(None, description="The run in this conversation that it follows up")
    effort: Effort = "quick"
    report: bool = True
    max_attempts: int = 3
    review: bool = False


class Decision(_Given):
    """At most one. With none, a run that was stopped goes on."""

    approve: bool = False
    code: str | None = None
    reply: str | None = None
    choose: int | None = Field(default=None, description="Which of the answer's alternatives to use, from 1")


class TableName(_Given):
    name: str


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Problem(BaseModel):
    detail: str


class ConversationEntry(BaseModel):
    id: str
    title: str
    updated: datetime
    files: list[str]


class ConversationDetail(DatasetProfile, ConversationEntry):
    runs: list[RunSummary]

    @classmethod
    def of_conversation(cls, conversation: Conversation, runs: list[RunSummary]) -> Self:
        entry = conversation.model_dump(include=set(ConversationEntry.model_fields))
        return cls(**entry, **dict(DatasetProfile.of(conversation.dataset)), runs=runs)
