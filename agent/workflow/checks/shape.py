"""An answer of the wrong shape: a number for "which", a table for "how many", 0.2 for a percentage."""

import re
from collections.abc import Iterator, Sequence

from agent.tables.query import holds_value
from agent.workflow.checks.case import Case
from agent.workflow.meaning import Request
from agent.workflow.task import CurableFinding

_MOST_CELLS = 12  # an answer may come with a little context


def check(case: Case) -> Iterator[CurableFinding]:
    result, understanding = case.execution.result, case.understanding
    cells = [cell for cell in case.cells if cell is not None]
    if result is None or not cells:
        return
    has_digits = any(re.search(r"\d", str(cell)) for cell in cells)
    is_table = (
        result.kind in ("frame", "series", "list") and (result.rows or 0) > 1 and len(cells) > _MOST_CELLS
    )
    if understanding.shape in ("number", "percentage") and (is_table or not has_digits):
        message = (
            "The question asks for a number, but the result is not one.",
            "问题要的是一个数，但结果不是。",
        )
        yield case.doubt("shape", message, "The answer is a single number.")
    elif understanding.shape == "percentage" and result.kind == "scalar" and _is_fraction(case, cells[0]):
        message = (
            "The question asks for a percentage, but this looks like a fraction of 1.",
            "问题要的是百分比，但结果像是小数比例。",
        )
        yield case.doubt("shape", message, "A percentage is 100 * part / whole.")
    elif understanding.shape == "label" and not understanding.requests and _is_measurement(result.value):
        message = (
            "The question asks which, but the result is a measurement.",
            "问题问的是哪一个，但结果是一个数值。",
        )
        yield case.doubt("shape", message, "The answer is a name: find it with .idxmax() or .idxmin().")
    if len(understanding.requests) == 1 and understanding.requests[0].kind in ("rank", "top_rows"):
        yield from _ranking(case, understanding.requests[0], cells)


def _is_measurement(value: object) -> bool:
    return isinstance(value, float) and not value.is_integer()


def _is_fraction(case: Case, value: object) -> bool:
    return isinstance(value, float) and 0 < value < 1 and 100 not in case.program.numbers


def _ranking(case: Case, request: Request, cells: Sequence[object]) -> Iterator[CurableFinding]:
    key = request.keys[-1]
    table, column = case.homes(key.column)[0]
    if key.part or column.type in ("date", "datetime"):
        return
    numbers = [cell for cell in cells if isinstance(cell, int | float)]
    if len(numbers) == len(cells) and not isinstance(case.value, dict):
        if column.type == "text" or not any(
            holds_value(table, column.name, number) for number in numbers[:4]
        ):
            message = (
                f"The question asks which {key.column}, but the result is not one.",
                f"问题问的是哪个 {key.column}，但结果不是。",
            )
            yield case.doubt("shape", message, f"The answer is a value of column {key.column!r}.")
    elif (
        len(cells) == 1 < request.top <= column.distinct
        and not (request.conditions or request.only_last)
        and cells[0] in column.values
    ):
        message = (
            f"The question asks for {request.top}, but the result has one.",
            f"问题要 {request.top} 个，但结果只有一个。",
        )
        yield case.doubt("shape", message, f"The answer has {request.top} rows.")
