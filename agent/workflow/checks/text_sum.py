"""Text that was added up: pandas strings the values together, and raises nothing."""

from collections.abc import Iterator

from agent.types import Redactable
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding
from agent.workflow.wording import listed

_CURE = "Turn it into numbers before adding it up, or count its rows."


def check(case: Case) -> Iterator[CurableFinding]:
    for summed in case.anomalies("text_sum"):
        is_alone = summed.total == 1
        if not is_alone and summed.name not in case.labels:
            continue  # a whole table was added up, and its text was not used
        message = (
            f"{summed.name or 'A column'} is text, so adding it up only strings the values together.",
            f"{summed.name or '该列'} 是文本，求和只会把各个值拼接在一起。",
        )
        column = repr(summed.name) if summed.name in case.program.known else "That column"
        cure = _CURE if is_alone else "Add up only the columns that hold numbers."
        worded = Redactable(
            text=f"{column} is text, such as {listed(summed.examples)}. {cure}",
            private=f"{column} is text. {cure}",
        )
        yield (case.fault if is_alone else case.doubt)("text_sum", message, worded)
