"""No result, a result with nothing in it, or one that rests on no rows. A count of 0 is an answer."""

from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.explain.syntax import called, receiver
from agent.workflow.task import CurableFinding

_CURE = "Filter only on what the question names, with values and dates as the table has them."
_NO_ROWS = Message("check.no_rows")


def check(case: Case) -> Iterator[CurableFinding]:
    execution, cells = case.execution, case.cells
    filters = [step for step in execution.steps if step.kind == "filter" and step.rows_in]
    is_emptied = sum(not step.rows_out for step in filters) * 2 >= len(filters) > 0
    if execution.result is None:
        if all(chart.blank for chart in execution.charts):
            message = Message("check.no_result")
            yield case.fault("empty", message, "End with: result = the answer.")
    elif not cells:
        # Finding no outliers, gaps or repeats is an answer. Finding no rows of a named kind is suspect.
        if any(test.values for test in case.conditions) or not (filters or case.program.queries):
            yield case.doubt("empty", Message("result.empty"), _CURE)
    elif all(cell is None for cell in cells):
        message = Message("check.all_missing")
        cure = "Leave out missing values before calculating or ranking."
        if not execution.result.infinite:
            yield case.doubt("empty", *((_NO_ROWS, _CURE) if is_emptied else (message, cure)))
    elif is_emptied and _is_zero(case) and (_summed(case) or _tests_dates(case)):
        yield case.doubt("empty", _NO_ROWS, _CURE)
    elif _is_zero(case) and (name := _summed_nothing(case)):
        message = Message("check.sum_of_missing", name=name)
        yield case.doubt("empty", message)


def _is_zero(case: Case) -> bool:
    return case.cells == [0] and case.cells[0] is not False


def _tests_dates(case: Case) -> bool:
    """A period with no rows at all more likely lies outside the data."""
    return any(
        case.is_dated(test.column.name) and test.operator != "missing" and not test.other
        for test in case.conditions
    )


def _summed(case: Case) -> list[str]:
    bases = (receiver(call) for call in case.program.calls if called(call) == "sum")
    uses = (case.program.column_of(base) for base in bases if base)
    return [use.name for use in uses if use and not use.converted]


def _summed_nothing(case: Case) -> str:
    """pandas adds missing values up to 0, which a column of positive numbers cannot otherwise give."""
    for column in map(case.program.known.__getitem__, _summed(case)):
        if column.missing and isinstance(column.minimum, int | float) and column.minimum > 0:
            return column.name
    return ""
