"""`Context`: the task, model and sandbox that the nodes of one run use. It is not checkpointed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from agent.tables.types import Recipe
from agent.types import Event
from agent.workflow.gateway import Gateway
from agent.workflow.state import State
from agent.workflow.task import Task
from sandbox.contract import Output, Result

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class EarlierAnswer:
    run: str
    question: str
    title: str
    result: Result | None
    remarks: list[str]  # its doubts and assumptions


class Drafts(Protocol):
    """The reports that a run can draft. An empty `name` stands for a new one."""

    def answers(self, name: str) -> list[EarlierAnswer]: ...

    def save(self, name: str, title: str, runs: list[str], summary: str) -> str: ...


@dataclass(frozen=True)
class Context:
    asked: Task
    gateway: Gateway
    run_code: Callable[[str], Output]
    run_on: Callable[[dict[str, Path], str], Output]  # with other files for the named tables
    libraries: Callable[[], dict[str, str]]  # of the sandbox, with their versions
    folder: Path
    emit: Callable[[Event], None]
    keep_result: Callable[
        [str], None
    ]  # the one that is shown, as a table of the conversation; raises InputError
    add_table: Callable[[str, "pd.DataFrame", Recipe], None]  # which `asked` has from then on
    drafts: Drafts
    functions: Callable[[], list[str]] = list  # the team's own, as the model is told of them
    closing: Callable[[], bool] = lambda: False  # the process is ending, which is not the user's Stop

    def task(self, state: State) -> Task:
        """The question with all that has been added to it since it was asked."""
        plan = [state.as_written(state.plan.outline())] if state.plan and state.plan.goal else []
        briefing = [*plan, *state.looks, *state.feedback]
        return self.asked.model_copy(update={"guidance": state.guidance, "briefing": briefing})
