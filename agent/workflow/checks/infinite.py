"""A result that is infinite, which JSON would pass off as missing."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    if case.execution.result and case.execution.result.infinite:
        message = (
            "The result holds infinity, shown as a missing value. Dividing by zero gives that.",
            "结果中有无穷大，显示为缺失值。除以零会得到这样的结果。",
        )
        yield case.doubt(
            "infinite", message, "Divide only where the divisor is not 0: leave the other rows out."
        )
