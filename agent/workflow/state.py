"""The graph's state. It is plain JSON, and part of the stored format."""

from typing import Annotated, Any, TypedDict

from pydantic import BaseModel

from agent.records import Effort, Privacy
from agent.workflow.task import Trial


class Options(BaseModel):
    effort: Effort = "quick"
    privacy: Privacy = "default"
    max_attempts: int = 3
    review: bool = False
    report: bool = True
    checks: bool = True  # off for a script that answers no question
    uses_model: bool = True


def _merge(parts: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    return parts | more


class State(TypedDict, total=False):
    options: dict[str, Any]
    trials: list[dict[str, Any]]
    given: bool  # the latest code is the user's own, so a check may warn but not overrule
    small_model: bool  # the model that writes the code is a very small one
    rejected: bool  # the user or the reviewer sent the latest code back
    guidance: list[str]
    warnings: list[str]  # doubts that no single attempt owns
    changes: list[str]  # how the data differs from a replayed analysis's
    stopped: str  # why no more model calls can be made

    plan: dict[str, Any]
    looks: list[dict[str, str]]
    parts: Annotated[dict[str, Any], _merge]
    feedback: list[dict[str, str]]

    chosen: int | None
    verdict: dict[str, Any]
    prose: str
    comment: str  # how to revise the prose
    revisions: int


def options_of(state: State) -> Options:
    return Options(**state["options"])


def trials_of(state: State) -> list[Trial]:
    return [Trial.model_validate(trial) for trial in state.get("trials", [])]


def with_trial(state: State, trial: Trial) -> list[dict[str, Any]]:
    return [*state.get("trials", []), trial.model_dump(mode="json")]


def with_latest(state: State, trial: Trial) -> list[dict[str, Any]]:
    return [*state["trials"][:-1], trial.model_dump(mode="json")]
