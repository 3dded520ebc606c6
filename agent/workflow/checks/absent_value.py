"""A column compared with a value that it does not hold, as with 'yes' where it holds 'Yes'."""

from collections.abc import Iterator

from rapidfuzz import fuzz, process, utils

from agent.records import Worded
from agent.tables.query import distinct_values, holds_value
from agent.tables.types import Column, Table
from agent.workflow.checks.case import Case
from agent.workflow.meaning import Value
from agent.workflow.task import CurableFinding
from agent.workflow.wording import clipped, listed

_MOST_ROWS = 5_000_000  # to be searched for a value that the profile does not list


def check(case: Case) -> Iterator[CurableFinding]:
    compared: dict[str, list[list[Value]]] = {}
    for test in case.filters:
        condition = test.condition
        is_as_read = not test.converted and condition.column not in case.program.written
        if is_as_read and condition.operator in ("==", "!=") and condition.values:
            compared.setdefault(condition.column, []).append(condition.values)
    for name, tests in compared.items():
        homes = case.homes(name)
        absent = [
            value for values in tests for value in values if not any(_holds(*home, value) for home in homes)
        ]
        present = [value for values in tests for value in values if value not in absent]
        for value in dict.fromkeys(absent):
            yield from _judge(case, *homes[0], value, present)


def _holds(table: Table, column: Column, value: Value) -> bool:
    if column.type in ("date", "datetime"):
        return True  # a day with no rows is left to the check for empty results
    if column.type == "text" and not isinstance(value, str):
        return False
    if column.type != "text":
        return not isinstance(value, str)
    if column.distinct == len(column.values):
        return value in column.values
    return table.rows > _MOST_ROWS or holds_value(table, column.name, value)


def _judge(
    case: Case, table: Table, column: Column, value: Value, present: list[Value]
) -> Iterator[CurableFinding]:
    name = column.name
    if column.type != "text" and case.program.embedded:
        return  # SQL casts text to the column's type
    held = (distinct_values(table, name) or []) if column.type == "text" else []
    near = process.extractOne(
        str(value), held, scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=80
    )
    if present and (near is None or near[0] in present):
        is_named = str(value).casefold() in case.task.question.casefold() and near is None
        if not is_named or case.understanding.conditions:
            return  # one of several spellings, tried in case
    message = f"The code looks for {value!r} in {name}, which holds no such value."
    chinese = f"代码在 {name} 列中查找 {value!r}，但该列没有这个值。"
    private = f"Compare {name!r} without regard to case, with .astype(str).str.lower()."
    if near:
        message, chinese = f"{message} The nearest is {near[0]!r}.", f"{chinese}最接近的是 {near[0]!r}。"
        cure = f"In {name!r} it is spelt {clipped(near[0], 100)!r}."
    elif column.type != "text":
        cure = private = (
            f"{name!r} holds {'True and False' if column.type == 'boolean' else 'numbers'}, not text."
        )
    else:
        cure = f"Values of {name!r}: {listed(clipped(each, 40) for each in held[:8])}." if held else ""
    # If the user named the value, "none" may be the true answer.
    is_misspelt = near is not None and near[1] == 100
    is_certain = (
        not present and (is_misspelt or str(value).casefold() not in case.said) and _is_certain(case, name)
    )
    report = case.fault if is_certain else case.doubt
    yield report("absent_value", (message, chinese), Worded(text=cure, private=private))


def _is_certain(case: Case, name: str) -> bool:
    """Leaving out a value that is not there does no harm, and a branch may never have run."""
    tests = [test.condition for test in case.filters if test.condition.column == name]
    return all(test.operator == "==" for test in tests) and not case.program.has_alternatives
