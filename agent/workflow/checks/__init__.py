"""Checks an attempt by the data, the code and its run. Each check is a module with a `check` function."""

from contextlib import suppress

from agent.workflow.checks import (
    absent_value,
    chart,
    conversion,
    empty,
    execution,
    fit,
    infinite,
    join,
    like_tables,
    lost_file,
    missing_key,
    mixed_units,
    other_spelling,
    overflow,
    partial_period,
    silent_pandas,
    text_rank,
    text_sum,
    typed_in,
)
from agent.workflow.checks.case import Case
from agent.workflow.explain.syntax import Program
from agent.workflow.task import Attempt, CurableFinding, Task

_CHECKS = (
    typed_in,
    absent_value,
    other_spelling,
    infinite,
    conversion,
    text_rank,
    text_sum,
    overflow,
    silent_pandas,
    like_tables,
    join,
    missing_key,
    mixed_units,
    partial_period,
    fit,
    lost_file,
    chart,
    empty,
)


def validate(task: Task, attempt: Attempt, *, every_check: bool = True) -> list[CurableFinding]:
    """Faults come first. An attempt that had nothing to run keeps the findings that it came with."""
    if attempt.execution is None:
        return attempt.findings
    case = Case(task, Program(attempt.code, task.dataset, attempt.execution.queries), attempt.execution)
    findings: dict[str, CurableFinding] = {}
    checks = _CHECKS if attempt.execution.outcome == "ok" else (execution, absent_value)
    # A script is not judged, but its author must hear of what the result cannot show.
    for module in checks if every_check else (infinite,):
        if (
            module is empty
            and case.execution.result
            and any(f.check == "absent_value" for f in findings.values())
        ):
            continue  # the cause is told already
        with suppress(RecursionError):  # Python runs deeper nesting than a check can follow
            findings |= {str(finding.message): finding for finding in module.check(case)}
    return sorted(findings.values(), key=lambda finding: finding.severity != "fault")
