"""Tallies how a model did on questions whose answers are known. The accuracy benchmark uses it too."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel, JsonValue

from agent.types import Answer, Usage


class Outcome(BaseModel):
    key: str
    question: str
    right: bool
    warned: bool  # it has a doubt, or no answer
    seconds: float = 0
    usage: Usage = Usage()

    @classmethod
    def of(cls, key: str, answer: Answer, is_right: Callable[[JsonValue], bool], seconds: float) -> "Outcome":
        right, warned = answer.result is not None and is_right(answer.result), answer.status != "answered"
        return cls(
            key=key, question=answer.question, right=right, warned=warned, seconds=seconds, usage=answer.usage
        )

    @property
    def verdict(self) -> str:
        return ("right" if self.right else "wrong") + (
            ", warned" if self.warned else "" if self.right else ", NO WARNING"
        )


class Score(BaseModel):
    """Of one model with one set of prompts."""

    versions: dict[str, str] = {}
    outcomes: list[Outcome]
    skipped: list[str] = []  # the questions that could not be asked, each with why


def summary(outcomes: Sequence[Outcome]) -> dict[str, str]:
    def share(count: int, whole: int = len(outcomes)) -> str:
        return f"{count} of {whole} ({100 * count / max(whole, 1):.0f}%)"

    right = [outcome for outcome in outcomes if outcome.right]
    warned = sum(outcome.warned for outcome in outcomes if not outcome.right)
    usage = sum((outcome.usage for outcome in outcomes), Usage())
    return {
        "right": share(len(right)),
        "wrong or no answer, with a warning": share(warned),
        "wrong without a warning": share(len(outcomes) - len(right) - warned),
        "right with a warning": share(sum(outcome.warned for outcome in right), len(right)),
        "seconds": f"{sum(outcome.seconds for outcome in outcomes):,.1f}",
        "model calls": f"{usage.model_calls:,}",
        "generated tokens": f"{usage.completion_tokens:,}",
        "prompt tokens": f"{usage.prompt_tokens:,}",
        "of them new": f"{usage.prompt_tokens - usage.cached_tokens:,}",
    }
