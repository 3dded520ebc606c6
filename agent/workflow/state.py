"""The graph's state. It is checkpointed as plain JSON, and is part of the stored format."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypedDict

from pydantic import BaseModel, BeforeValidator, Field

from agent.messages import Text
from agent.tables.types import Dataset
from agent.types import Alternative, CrossCheck, Effort, MethodLine, Privacy, Redactable
from agent.workflow.task import Ambiguity, Attempt, Calculation


class Options(BaseModel):
    effort: Effort = "quick"
    privacy: Privacy = "default"
    max_attempts: int = 3
    review: bool = False
    report: bool = True
    checks: bool = True  # off for a script that answers no question
    uses_model: bool = True
    cross_check: bool = False
    prompts: Path | None = None  # a folder of templates that stand in for ours
    unattended: bool = False  # nobody reads its doubts, so data lost in reading fails it


MAX_PARTS = 4  # at one time
Lines = Annotated[list[str], BeforeValidator(lambda lines: lines or [])]


class Plan(BaseModel):
    goal: str = ""  # none where the model gave no valid plan
    assumptions: Lines = []
    parts: Lines = []  # the questions to answer next; at the end, those whose answers are shown
    ruled_out: Lines = []  # of those shown, the ones that explain nothing
    is_open: bool = False  # the model sees the parts' results, and decides what follows

    def outline(self) -> str:
        return " ".join([f"Goal: {self.goal}", *(f"Assume: {a}" for a in self.assumptions)])


class TextJob(BaseModel):
    table: str
    column: str
    task: str = Field(min_length=1)  # what a label should tell
    labels: Lines = []  # to begin with

    def fits(self, dataset: Dataset) -> bool:
        table = ({"df": dataset.tables[0]} | {each.name: each for each in dataset.tables}).get(self.table)
        return bool(table and any((each.name, each.type) == (self.column, "text") for each in table.columns))


class Decision(BaseModel):
    """The user's response to a paused run. One of these is given."""

    code: str | None = None  # approved, as it was or edited
    reply: str | None = None
    stop: bool = False  # end the cross-check
    go_on: bool = False  # at the cost that was named


class PartAnswer(BaseModel):
    code: str = ""
    doubts: list[Text] = []
    problem: Text = ""  # why there is no code
    seen: Redactable = Redactable.public("")  # its result, as the model is shown it
    charts: int = 0


class Comparison(BaseModel):
    """The outcome of the cross-check."""

    outcome: CrossCheck
    rivals: list[int] = []  # the attempts whose results differ, the likelier first
    readings: list[str] = []  # of the question, one for each rival, where the model gave them
    picked: bool = False  # the user chose between them
    mended: bool = False  # they agreed only after the model had seen both


class Verdict(BaseModel):
    """What is said beside the chosen attempt, or instead of one, in the question's language."""

    assumptions: list[str] = []
    doubts: list[str] = []
    english_doubts: list[str] = []  # for the model, when a later question follows this one
    method: list[MethodLine] = []
    error: str | None = None
    cross_check: CrossCheck = "none"
    alternatives: list[Alternative] = []


class State(BaseModel):
    options: Options
    guidance: list[str] = []  # the user's replies and review comments
    warnings: list[Text] = []  # doubts that no single attempt owns
    changes: list[Text] = []  # how the data differs from a replayed analysis's
    was_disputed: bool = False  # the code is run again, and was `disputed` when it was written
    functions_were: str = ""  # the version of the team's functions that the code last ran with
    asked_back: dict[str, str] = {}  # the model's question, by the reply that it got
    turned_down: str = ""  # the code that the latest review comment rejected
    edited: bool = False  # the user rewrote the code at its review
    outdated: list[str] = []  # what the code assumed before the user edited it

    plan: Plan | None = None
    look: str = ""  # code that the model wants run before it answers
    question_back: str = ""
    looks: list[Redactable] = []  # each look with its output, and each question back with its reply
    looked: int = 0
    parts: dict[str, PartAnswer] = {}
    feedback: list[Redactable] = []
    rounds: int = 0  # of parts
    text_job: TextJob | None = None  # a column that the model wants to read before it answers
    texts_read: int = 0
    drafting: bool = False  # a report is wanted, of the answers so far
    report: str = ""  # its name
    kept: Text = ""  # that the result was kept as a table, or why not

    calculation: Calculation = "first"  # the one that is being worked on
    attempts: list[Attempt] = []
    words: str = ""  # the latest reply, if it held no code
    followed: int | None = None  # how many earlier turns the model was sent
    user_code: bool = False  # the first calculation is not the model's to rewrite, so a check may only warn
    small_model: bool = False
    rejected: bool = False  # the user or the reviewer sent the latest code back
    stopped: Text = ""  # why no more model calls can be made

    chosen: int | None = None
    comparison: Comparison | None = None
    pick: int | None = None  # the rival that the user has just chosen
    verdict: Verdict = Verdict()
    prose: str | None = None
    comment: str = ""  # how to revise the prose
    afresh: bool = False  # the model is to write the prose, where there was none of its own
    revisions: int = 0
    unrevised: str = ""  # why the latest revision left the prose as it was

    @property
    def checking(self) -> bool:
        return self.calculation != "first" and self.comparison is None

    @property
    def disputed(self) -> bool:
        """A second calculation differed, and the user has chosen neither."""
        return bool(self.comparison and self.comparison.rivals and not self.comparison.picked)

    @property
    def ambiguity(self) -> Ambiguity | None:
        """The point of reading that the user is offered to settle, once the question's own is settled."""
        if self.chosen is None or self.disputed:
            return None
        ambiguities = self.attempts[self.chosen].ambiguities or []
        return next(iter(ambiguities), None)

    @property
    def shown_parts(self) -> dict[str, PartAnswer]:
        """Those that the latest code was put together from."""
        questions = self.plan.parts if self.plan and self.user_code else []
        return {question: self.parts[question] for question in questions if question in self.parts}

    def as_written(self, text: str) -> Redactable:
        """The model's own words hold no value only if the run has been strict from its start."""
        return Redactable(text=text, private=text if self.options.privacy == "strict" else "")

    def attempts_of(self, calculation: Calculation | None = None) -> list[Attempt]:
        return [
            attempt for attempt in self.attempts if attempt.calculation == (calculation or self.calculation)
        ]

    def best(self, calculation: Calculation | None = None) -> int | None:
        """The latest usable attempt: one that answers a doubt is never outvoted by it."""
        wanted = calculation or self.calculation
        usable = (
            n for n, attempt in enumerate(self.attempts) if attempt.calculation == wanted and attempt.usable
        )
        return max(usable, default=None)


def _merge(parts: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    return parts | more


# Parts are answered side by side, so theirs is the one channel that several steps write at once.
Channels = TypedDict(  # type: ignore[misc]
    "Channels", dict.fromkeys(State.model_fields, Any) | {"parts": Annotated[dict[str, Any], _merge]}
)


def changed(before: State, after: State) -> Mapping[str, Any]:
    return after.model_dump(
        mode="json", include={name for name, was in before if getattr(after, name) != was}
    )
