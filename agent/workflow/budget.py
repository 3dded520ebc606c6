"""One bound on all the model calls of a thorough run."""

from dataclasses import dataclass

from agent.models.types import ModelError
from agent.records import Usage


class BudgetSpent(ModelError):
    """The run must end with what it has."""


@dataclass(frozen=True)
class Budget:
    calls: int = 20
    tokens: int = 100_000
    seconds: float = 900

    def check(self, usage: Usage, seconds: float) -> None:
        if usage.model_calls >= self.calls:
            raise BudgetSpent(f"The run used its budget of {self.calls} model calls.")
        if usage.prompt_tokens + usage.completion_tokens >= self.tokens:
            raise BudgetSpent(f"The run used its budget of {self.tokens:,} tokens.")
        if seconds >= self.seconds:
            raise BudgetSpent(f"The run used its budget of {self.seconds:g} seconds.")
