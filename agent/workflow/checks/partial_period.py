"""A period that the data covers only in part, set beside whole ones."""

import ast
import re
from collections.abc import Iterator
from datetime import date

from agent.workflow.checks.case import Case
from agent.workflow.explain.syntax import called, period_of
from agent.workflow.task import CurableFinding
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.periods import period_around

_UNITS = {"year": "年", "quarter": "季度", "month": "月"}
_NEARLY_WHOLE = 0.9


def check(case: Case) -> Iterator[CurableFinding]:
    """Only sums and counts shrink with the days that are missing."""
    if not case.program.words & {"sum", "size", "count", "value_counts"}:
        return
    for name, unit in dict.fromkeys(_periods_compared(case)):
        field = Field(*case.homes(name)[0])
        if unit not in _UNITS or not field.is_date or field.days is None or field.days[1].year > 9000:
            continue
        first, last = field.days
        if period_around(first, unit) == period_around(last, unit):
            continue
        for edge, english, chinese in ((last, "ends", "结束"), (first, "begins", "开始")):
            start, end = period_around(edge, unit)
            covered = (min(end, last) - max(start, first)).days + 1 + field.slack
            if covered < _NEARLY_WHOLE * ((end - start).days + 1) and _is_involved(case, name, unit, start):
                message = (
                    f"The data {english} on {edge}, so that {unit} is only partly covered and looks too low.",
                    f"数据于 {edge} {chinese}，该{_UNITS[unit]}的数据不完整，数值会偏低。",
                )
                yield case.doubt("partial_period", message)


def _periods_compared(case: Case) -> Iterator[tuple[str, str]]:
    program = case.program
    dated = [name for name in program.columns if program.known[name].type in ("date", "datetime")]
    for call in program.calls:
        if called(call) in ("resample", "Grouper") and dated:
            options = [*call.args, *(keyword.value for keyword in call.keywords)]
            yield from ((dated[0], period_of(program.literal(option))) for option in options)
        elif called(call) == "groupby" and call.args:
            for key in call.args[0].elts if isinstance(call.args[0], ast.List) else call.args[:1]:
                made = program.made.get(str(program.literal(key)), key)
                if use := program.column_of(made):
                    yield use.name, "month" if "'%Y-%m'" in ast.unparse(made) else use.part
    for request in case.understanding.requests:
        if request.kind == "difference":
            yield request.subsets[0].column, request.subsets[0].part


def _is_involved(case: Case, name: str, unit: str, start: date) -> bool:
    """Whether the short period shows in the result, or went into it."""
    label = {"year": f"{start.year}", "quarter": f"{start.year}Q{(start.month + 2) // 3}"}.get(
        unit, f"{start:%Y-%m}"
    )
    shown = str(case.value)
    if re.search(rf"(?<![\d.]){label}(?!\d)", shown):
        return True
    if not re.search(r"(?<![\d.])(19|20)\d\d(-\d|Q|[,}'])", shown):
        tests = [test.condition for test in case.filters if test.condition.column == name]
        is_best = bool(case.program.words & {"max", "idxmax", "nlargest"})
        return any(label in str(test.values) for test in tests) if tests else not is_best
    return False
