"""Checks an attempt against the question and the data. Each check is a module with a `check` function."""

from contextlib import suppress

from agent.workflow.checks import (
    absent_value,
    calculation,
    chart,
    empty,
    execution,
    ignored_condition,
    join,
    missing_key,
    partial_period,
    shape,
    silent_pandas,
    typed_in,
    unasked_filter,
    unknown_term,
)
from agent.workflow.checks.case import Case
from agent.workflow.checks.dates import fixed_dates
from agent.workflow.explain.syntax import Program
from agent.workflow.meaning import Understanding
from agent.workflow.task import CurableFinding, Task, Trial

__all__ = ["fixed_dates", "validate"]

_CHECKS = (
    typed_in,
    absent_value,
    empty,
    silent_pandas,
    unknown_term,
    ignored_condition,
    unasked_filter,
    calculation,
    shape,
    join,
    missing_key,
    partial_period,
    chart,
)


def validate(task: Task, understanding: Understanding, trial: Trial) -> list[CurableFinding]:
    """Faults come first. A trial that had nothing to run keeps the findings that it came with."""
    if trial.execution is None:
        return trial.findings
    case = Case(task, understanding, Program(trial.code, task.dataset), trial.execution)
    findings: dict[str, CurableFinding] = {}
    for module in _CHECKS if trial.execution.outcome == "ok" else (execution,):
        with suppress(RecursionError):  # Python runs deeper nesting than a check can follow
            findings |= {finding.message: finding for finding in module.check(case)}
    return sorted(findings.values(), key=lambda finding: finding.severity != "fault")
