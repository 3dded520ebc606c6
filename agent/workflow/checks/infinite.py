"""A result that is infinite, which JSON would pass off as missing."""

from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    if case.execution.result and case.execution.result.infinite:
        message = Message("check.infinite")
        yield case.doubt(
            "infinite", message, "Divide only where the divisor is not 0: leave the other rows out."
        )
