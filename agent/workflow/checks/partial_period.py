"""A period that the data covers only in part, set beside whole ones."""

import ast
import re
from collections.abc import Iterator

from agent.messages import Message
from agent.tables.periods import MONTHS_IN, Period, Span
from agent.workflow.checks.case import Case
from agent.workflow.explain.syntax import called, period_of
from agent.workflow.explain.terms import ColumnUse
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    """Only sums and counts shrink with the days that are missing."""
    if not case.adds_up:
        return
    for use in _periods_compared(case):
        unit = next((unit for unit in MONTHS_IN if unit == use.part), None)
        span = Span.of(case.columns_named(use.name)[0][1])
        if not (unit and span) or Period.around(span.first, unit) == Period.around(span.last, unit):
            continue
        for edge, key in ((span.last, "check.ends_early"), (span.first, "check.begins_late")):
            period = Period.around(edge, unit)
            if not span.covers(period) and _is_involved(case, use.name, period):
                message = Message(key, day=str(edge), period=Message(f"date_part.{unit}"))
                yield case.doubt("partial_period", message)


def _periods_compared(case: Case) -> Iterator[ColumnUse]:
    program = case.program
    dated = [name for name in program.columns if case.is_dated(name)]
    for call in program.calls:
        if called(call) in ("resample", "Grouper") and dated:
            options = [*call.args, *(keyword.value for keyword in call.keywords)]
            yield from (ColumnUse(dated[0], period_of(program.literal(option))) for option in options)
        elif called(call) == "groupby" and call.args:
            keys = call.args[0].elts if isinstance(call.args[0], ast.List) else call.args[:1]
            made = (program.made.get(str(program.literal(key)), key) for key in keys)
            yield from filter(None, map(program.column_of, made))
        elif called(call) == "value_counts" and isinstance(call.func, ast.Attribute):
            yield from filter(None, [program.column_of(call.func.value)])
    for query in program.queries:
        keys_in_sql = (key for select in query.selects for key in query.keys(select))
        yield from filter(None, map(query.column_of, keys_in_sql))
    picked = [test for test in case.conditions if test.column.part and test.operator == "=="]
    for test in picked:  # this year beside last year
        if len({value for each in picked if each.column == test.column for value in each.values}) > 1:
            yield test.column


def _is_involved(case: Case, name: str, period: Period) -> bool:
    """Whether the short period shows in the result, or went into it."""
    shown = str(case.value)
    if re.search(rf"(?<![\d.])({period.label}|{period.start})(?![\d.])", shown):
        return True
    if re.search(r"(?<![\d.])(19|20)\d\d(-\d|Q|[,}'])", shown):
        return False  # it names other periods
    if tests := [test for test in case.conditions if test.column.name == name and test.values]:
        return any(period.label in str(test.values) for test in tests)
    is_ranked = any(select.args.get("limit") for query in case.program.queries for select in query.selects)
    return not (is_ranked or case.program.words & {"max", "idxmax", "nlargest"})
