"""What the analyst returns. Every record is plain JSON when dumped."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, JsonValue

Status = Literal["answered", "doubtful", "needs_input", "failed", "cancelled", "running", "interrupted"]
Effort = Literal["quick", "thorough"]
Privacy = Literal["default", "strict"]
CrossCheck = Literal["agreed", "differed", "none"]
Progress = Callable[[str, float | None], None]  # what is happening, and the fraction done if known


class Usage(BaseModel):
    model_calls: int = 0
    prompt_tokens: int = 0  # includes the cached ones
    cached_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Finding(BaseModel):
    """What a check found. A fault is certain; a doubt is a heuristic, and never fails an answer."""

    check: str
    severity: Literal["fault", "doubt"]
    message: str


class AttemptSummary(BaseModel):
    code: str
    error: str | None = None
    findings: list[Finding] = []


class MethodLine(BaseModel):
    """A line of "how it was computed", derived from the code and its run."""

    text: str
    step: int | None = None  # set where the rows that this step left can be shown


class Pending(BaseModel):
    """What a paused run waits for: a review of `text` as code, a reply to it, or approval of its cost."""

    kind: Literal["review", "question", "cost"]
    text: str


class Alternative(BaseModel):
    """One of two calculations whose results differ."""

    reading: str  # of the question, in plain words
    result: JsonValue
    code: str


class Answer(BaseModel):
    """One run, finished or not. `report` is Markdown; every other string is plain text."""

    id: str
    conversation: str
    question: str
    status: Status
    result: JsonValue = None
    truncated: bool = False
    report: str = ""
    code: str = ""
    attempts: list[AttemptSummary] = []
    charts: list[str] = []
    notes: list[str] = []  # how the files were read
    assumptions: list[str] = []
    doubts: list[str] = []
    method: list[MethodLine] = []
    cross_check: CrossCheck = "none"  # whether a second calculation gave the same result
    alternatives: list[Alternative] = []  # where they differed: both, the likelier first
    error: str | None = None  # why a failed run has no answer
    pending: Pending | None = None
    usage: Usage = Usage()


class RunSummary(BaseModel):
    id: str
    conversation: str
    question: str
    status: Status
    created: datetime


class Event(BaseModel):
    """One numbered happening in a run.

    | kind | meaning |
    |---|---|
    | `step` | the graph entered `step` |
    | `step_done` | it left `step`; `data` holds `seconds` and `usage` |
    | `progress` | `text` tells of a slow job; `data` may hold `fraction` |
    | `request` | `data["messages"]` is exactly what went to the model |
    | `code` | `text` is about to be reviewed or run |
    | `attempt` | `data` is a checked `AttemptSummary` |
    | `result` | the `Answer` shows a result; it comes again if the cross-check puts another first |
    | `sentence` | `text` is the next checked sentence of the prose |
    | `end` | the run stopped or paused; `text` is its status |
    """

    number: int = 0
    kind: Literal["step", "step_done", "progress", "request", "code", "attempt", "result", "sentence", "end"]
    step: str = ""
    text: str = ""
    data: dict[str, JsonValue] = {}


class Redactable(BaseModel):
    """A statement in two wordings, so that nothing has to be scrubbed on its way to a model."""

    text: str
    private: str  # holds no value from the data; may be empty

    @classmethod
    def public(cls, text: str) -> "Redactable":
        """For text that holds no value from the data: the user's own words, names of columns."""
        return cls(text=text, private=text)

    def render(self, privacy: Privacy) -> str:
        return self.private if privacy == "strict" else self.text
