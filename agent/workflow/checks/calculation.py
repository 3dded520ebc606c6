"""The wrong sum: another column, another statistic, or the other end of a ranking."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.explain.phrasing import STATISTICS
from agent.workflow.explain.syntax import called, receiver
from agent.workflow.meaning import Request
from agent.workflow.task import CurableFinding
from agent.workflow.wording import listed

_ORDERING = {"sort_values", "sorted", "sort", "argsort", "rank", "order", "sort_index", "value_counts"}
_HIGH = {"max", "idxmax", "nlargest", "argmax", "nanmax", "arg_max", "max_by", "mode", "most_common", "top"}
_LOW = {"min", "idxmin", "nsmallest", "argmin", "nanmin", "arg_min", "min_by"}
_WAYS = {
    "sum": {"sum", "nansum", "fsum", "cumsum", "dot"},
    "mean": {"mean", "avg", "average", "nanmean", "fmean", "describe"},
    "median": {"median", "nanmedian", "quantile", "percentile", "quantile_cont", "describe"},
    "std": {"std", "stdev", "pstdev", "nanstd", "stddev", "stddev_samp", "stddev_pop", "sqrt", "describe"},
    "var": {"var", "variance", "pvariance", "nanvar", "var_samp", "var_pop", "std"},
    "max": _HIGH | _ORDERING | {"describe"},
    "min": _LOW | _ORDERING | {"describe"},
    "corr": {"corr", "corrcoef", "pearsonr", "spearmanr", "linregress", "corrwith", "cov", "correlation"},
}
_BY_HAND = {"len", "count", "size", "shape"}


def check(case: Case) -> Iterator[CurableFinding]:
    for request in case.understanding.requests:
        yield from _columns(case, request)
        yield from _statistics(case, request)
        if request.kind in ("rank", "top_rows", "lookup"):
            yield from _direction(case, request)
    yield from _unasked_figures(case)


def _unasked_figures(case: Case) -> Iterator[CurableFinding]:
    """A total or an average that steers the answer, of a column that the question never speaks of."""
    understanding = case.understanding
    if not (understanding.requests and understanding.plain) or understanding.loose:
        return
    asked = {name for request in understanding.requests for name in request.columns}
    if not asked or asked - set(case.program.columns):
        return  # a column that is left out has a doubt of its own
    linked = asked | {ref.column for ref in understanding.concerned}
    summed = [receiver(call) for call in case.program.calls if called(call) in ("sum", "mean")]
    uses = [case.program.column_of(node) for node in summed if node]
    for name in dict.fromkeys(use.name for use in uses if use):
        if name not in linked and f"'{name}'" not in str(case.value):
            message = (
                f"The code works with {name}, which the question does not speak of.",
                f"代码用到了 {name} 列，但问题没有提到它。",
            )
            yield case.doubt("calculation", message, f"Use only the columns {listed(sorted(asked))}.")


def _columns(case: Case, request: Request) -> Iterator[CurableFinding]:
    wanted = [*(request.measure.columns if request.measure else []), *(key.column for key in request.keys)]
    used = case.program.columns
    for name in wanted:
        is_shown = any(name == key.column for key in request.keys) and f"'{name}'" in str(case.value)
        is_replaced = case.is_dated(name) and any(case.is_dated(other) for other in used)
        is_guess = name in case.understanding.guessed and set(used) - set(request.columns)
        if name not in used and not is_shown and not is_replaced and not is_guess:
            message = (
                f"The question is about {name}, which the code does not use.",
                f"问题涉及 {name} 列，但代码没有用到它。",
            )
            yield case.doubt("calculation", message, f"Use column {name!r}.")


def _statistics(case: Case, request: Request) -> Iterator[CurableFinding]:
    words = case.program.words
    named = [] if request.implied else request.statistics
    outer = "" if request.kind == "steps" else request.outer  # the largest drop is the lowest change
    for name in [*named, outer, "corr" if request.kind == "correlation" else ""]:
        is_by_hand = name in ("mean", "std", "var") and "sum" in words and bool(words & _BY_HAND)
        if name in _WAYS and not words & _WAYS[name] and not is_by_hand and not case.program.has_loops:
            english, chinese = STATISTICS.get(name, ("correlation", "相关系数"))
            message = (
                f"The question asks for the {english}, which the code does not take.",
                f"问题要的是{chinese}，但代码没有计算它。",
            )
            yield case.doubt("calculation", message, f"Take the {english} with .{name}().")
    is_counted = words & {
        "nunique",
        "unique",
        "distinct",
        "drop_duplicates",
        "set",
        "value_counts",
        "groupby",
    }
    if request.kind == "distinct" and not is_counted and not case.program.has_loops:
        name = request.keys[0].column
        message = (
            f"The code counts rows, not different values of {name}.",
            f"代码统计的是行数，而不是 {name} 的不同值的个数。",
        )
        yield case.doubt("calculation", message, f"Count each {name!r} once, with .nunique().")


def _direction(case: Case, request: Request) -> Iterator[CurableFinding]:
    right, wrong = (_HIGH, _LOW) if request.highest else (_LOW, _HIGH)
    words = case.program.words
    end = "highest" if request.highest else "lowest"
    if words & wrong and not words & (right | _ORDERING):
        message = (
            f"The question asks for the {end}, but the code takes the opposite.",
            f"问题要的是最{'高' if request.highest else '低'}的，但代码取的是相反的一端。",
        )
        yield case.doubt("calculation", message, f"Use .{'nlargest' if request.highest else 'nsmallest'}().")
