"""Checks an attempt against the question and the data. Each check is a module with a `check` function."""

from agent.workflow.checks import execution
from agent.workflow.checks.case import Case
from agent.workflow.checks.dates import fixed_dates
from agent.workflow.syntax import Program
from agent.workflow.task import CurableFinding, Task, Trial
from agent.workflow.understanding import Understanding

__all__ = ["fixed_dates", "validate"]


def validate(task: Task, understanding: Understanding, trial: Trial) -> list[CurableFinding]:
    """Faults come first. A trial that had nothing to run keeps the findings that it came with."""
    if trial.execution is None:
        return trial.findings
    case = Case(task, understanding, Program(trial.code, task.dataset), trial.execution)
    return list(execution.check(case)) if trial.execution.outcome != "ok" else []
