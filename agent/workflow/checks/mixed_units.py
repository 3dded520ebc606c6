"""A column that is in one currency or unit here, and in another there."""

import json
from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding

_CONVERSIONS = {"to_numeric", "astype", "float"}


def check(case: Case) -> Iterator[CurableFinding]:
    yield from _within_a_column(case)
    yield from _across_tables(case)


def _within_a_column(case: Case) -> Iterator[CurableFinding]:
    """Its text was turned into numbers, and the result names no unit."""
    program = case.program
    casts = any(node.key in ("cast", "trycast") for query in program.queries for node in query.nodes)
    shown = json.dumps(case.value, ensure_ascii=False)
    for column in (each for table in program.tables for each in table.columns if each.mixed_units):
        is_converted = column.name in program.columns and (casts or program.words & _CONVERSIONS)
        if is_converted and not any(unit in shown for unit in column.mixed_units):
            message = Message("check.mixed_currencies", name=column.name, units=", ".join(column.mixed_units))
            cure = f"{column.name!r} mixes currencies or units. Give a figure for each, labelled with it."
            yield case.doubt("mixed_units", message, cure)


def _across_tables(case: Case) -> Iterator[CurableFinding]:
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
