"""A column of stacked tables that is in one currency or unit here, and in another there."""

from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    for whole in case.program.tables:
        source = whole.columns[-1].name
        if not whole.stacked_from or source in case.program.columns:
            continue
        parts = [table for table in case.task.dataset.tables if table.name in whole.stacked_from]
        for name in case.program.columns:
            columns = [
                each for part in parts for each in part.columns if each.name.casefold() == name.casefold()
            ]
            units = sorted({column.unit for column in columns if column.unit})
            if len(units) > 1:
                message = Message("check.mixed_units", name=name, units=", ".join(units))
                cure = f"The unit of {name!r} differs by table. Give a figure for each value of {source!r}."
                yield case.doubt("mixed_units", message, cure)
