"""Integers that grew past their type and wrapped around."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    message = (
        "A whole number grew too large for its type and wrapped around, so the result is wrong.",
        "整数超出了其类型的范围而溢出，结果是错的。",
    )
    cure = "Convert the columns with .astype(float) before multiplying or adding them."
    if case.anomalies("overflow"):
        yield case.fault("overflow", message, cure)
    elif any(
        warning.message.startswith("overflow encountered in scalar") for warning in case.execution.warnings
    ):
        message = ("A number grew too large for its type.", "有数值超出了其类型的范围。")
        yield case.doubt("overflow", message, cure)  # a float, or a library's own search, warns alike
