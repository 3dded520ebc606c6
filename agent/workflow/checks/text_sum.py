"""Text that was added up: pandas strings the values together, and raises nothing."""

from collections.abc import Iterator

from agent.messages import Message
from agent.types import Redactable
from agent.workflow.checks.case import Case, listed
from agent.workflow.task import CurableFinding

_CURE = "Turn it into numbers before adding it up, or count its rows."


def check(case: Case) -> Iterator[CurableFinding]:
    for summed in case.anomalies("text_sum"):
        is_alone = summed.total == 1
        if not is_alone and summed.name not in case.labels:
            continue  # a whole table was added up, and its text was not used
        message = Message("check.text_sum", name=summed.name or Message("check.unnamed_column"))
        column = repr(summed.name) if summed.name in case.program.known else "That column"
        cure = _CURE if is_alone else "Add up only the columns that hold numbers."
        advice = Redactable(
            text=f"{column} is text, such as {listed(summed.examples)}. {cure}",
            private=f"{column} is text. {cure}",
        )
        yield (case.fault if is_alone else case.doubt)("text_sum", message, advice)
