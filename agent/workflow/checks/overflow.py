"""Integers that grew past their type and wrapped around."""

from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    message = Message("check.wrapped_around")
    cure = "Convert the columns with .astype(float) before multiplying or adding them."
    if case.anomalies("overflow"):
        yield case.fault("overflow", message, cure)
    elif any(
        warning.message.startswith("overflow encountered in scalar") for warning in case.execution.warnings
    ):
        message = Message("check.overflow")
        yield case.doubt("overflow", message, cure)  # a float, or a library's own search, warns alike
