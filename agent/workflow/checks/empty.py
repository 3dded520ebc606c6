"""No result, a result with nothing in it, or a filter that left no rows."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.explain.syntax import called, receiver
from agent.workflow.task import CurableFinding

_CURE = "Filter only on what the question names, with values spelt as in the table."


def check(case: Case) -> Iterator[CurableFinding]:
    execution, cells = case.execution, case.cells
    if execution.result is None:
        if not any(not chart.blank for chart in execution.charts):
            message = ("The code gave no result.", "代码没有给出结果。")
            yield case.fault("empty", message, "End with: result = the answer.")
    elif cells and all(cell is None for cell in cells):
        # Rows may be asked for because of their gaps, and a query of large tables may truly find nothing.
        report = case.fault if execution.result.kind != "frame" and not _is_as_asked(case) else case.doubt
        message = ("The result holds nothing but missing values.", "结果全部是缺失值。")
        yield report("empty", message, "" if _is_as_asked(case) else f"Use whole numeric columns. {_CURE}")
    elif _has_empty_filter(case):
        message = (
            "A filter left no rows, so the result rests on no data.",
            "筛选后没有剩下任何行，结果没有数据支撑。",
        )
        yield case.doubt("empty", message, "" if _is_as_asked(case) else _CURE)
    elif not cells and case.understanding.requests:
        yield case.doubt("empty", ("The result is empty.", "结果为空。"), _CURE)
    elif name := _summed_nothing(case):
        message = (
            f"The total is 0 because {name} is missing in these rows, not because it was zero.",
            f"总和为 0 是因为这些行缺少 {name}，而不是它的值为零。",
        )
        yield case.doubt("empty", message)


def _summed_nothing(case: Case) -> str:
    """pandas adds missing values up to 0, which a column of positive numbers cannot otherwise give."""
    if case.value != 0:
        return ""
    bases = (receiver(call) for call in case.program.calls if called(call) == "sum")
    for use in (case.program.column_of(base) for base in bases if base):
        column = case.program.known[use.name] if use and not use.converted else None
        if column and column.missing and isinstance(column.minimum, int | float) and column.minimum > 0:
            return column.name
    return ""


def _has_empty_filter(case: Case) -> bool:
    """Finding no outliers or no gaps is an answer. Finding no rows of a named kind is suspect."""
    steps = [step for step in case.execution.steps if step.kind == "filter" and step.rows_in]
    named = [test.condition.column for test in case.filters if test.condition.values]
    emptied = [step for step in steps if not step.rows_out]
    is_count = case.value == 0 and _is_as_asked(case) and not any(map(case.is_dated, named))
    return bool(named) and len(emptied) * 2 >= len(steps) > 0 and not is_count


def _is_as_asked(case: Case) -> bool:
    """The code tests just what the question does, so no other attempt would find more."""
    asked = {(each.column, str(each.values)) for each in case.understanding.conditions}
    return bool(asked) and asked == {
        (test.condition.column, str(test.condition.values)) for test in case.filters
    }
