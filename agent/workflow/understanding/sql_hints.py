"""Conditions and requests as DuckDB SQL, for a table that is too large for pandas."""

from agent.tables.engine import literal, quoted
from agent.workflow.meaning import Condition, DatePart, Measure, Request, Value

_FUNCTIONS = {"mean": "avg", "std": "stddev", "var": "variance", "skew": "skewness", "kurt": "kurtosis"}
_PERIODS = {"month": "strftime({0}, '%Y-%m')", "quarter": "(year({0}) || 'Q' || quarter({0}))"}
_PARTS = {"": "{0}", "date": "{0}::DATE", "weekday": "dayname({0})", "week": "date_trunc('week', {0})"}


def _column(name: str, part: DatePart, with_year: bool = True) -> str:
    forms = _PARTS | _PERIODS if with_year else _PARTS
    return forms.get(part, f"{part}({{0}})").format(quoted(name))


def _measured(measure: Measure) -> str:
    if measure.in_days:
        return f"date_sub('day', {quoted(measure.second)}, {quoted(measure.column)})"
    return f" {measure.operator} ".join(map(quoted, measure.columns)) + measure.scaling


def _value(value: Value) -> str:
    return literal(value) if isinstance(value, str) else str(value)


def predicate(condition: Condition, table: str) -> str:
    values = [_value(value) for value in condition.values]
    column = _column(condition.column, condition.part, all(isinstance(v, str) for v in condition.values))
    if formula := condition.formula:
        column = _measured(formula)
    match condition.operator:
        case "startswith" | "endswith":
            return f"{condition.operator.replace('with', '_with')}(lower({column}), lower({values[0]}))"
        case "missing" | "present":
            return f"{column} IS {'NOT ' * (condition.operator == 'present')}NULL"
        case "contains":
            return f"contains(lower({column}), lower({values[0]}))"
        case "between":
            return f"{column} BETWEEN {values[0]} AND {values[-1]}"
        case "==" | "!=" if len(values) > 1:
            return f"{column} {'NOT ' * (condition.operator == '!=')}IN ({', '.join(values)})"
    if condition.statistic:
        values = [f"(SELECT {_call(condition.statistic, column)} FROM {quoted(table)})"]
    elif condition.anchor:
        values = [f"(SELECT {column} FROM {quoted(table)} WHERE {predicate(condition.anchor, table)})"]
    other = quoted(condition.other) if condition.other else values[0]
    return f"{column} {condition.operator.replace('==', '=')} {other}"


def _call(statistic: str, values: str) -> str:
    if statistic == "nunique":
        return f"count(DISTINCT {values})"
    if statistic == "range":
        return f"max({values}) - min({values})"
    if statistic == "iqr":
        return f"{_call('p75', values)} - {_call('p25', values)}"
    if statistic[0] == "p":
        return f"quantile_cont({values}, {float(statistic[1:]) / 100:g})"
    return f"{_FUNCTIONS.get(statistic, statistic)}({values})"


def query(request: Request, table: str) -> str:
    """Empty for a request that has no short query."""
    if request.picked_by or (len(request.conditions) > 1 and any(c.is_extreme for c in request.conditions)):
        return ""
    measure = request.measure
    values = _measured(measure) if measure else ""
    totals = [f"{_call(name, values)} AS {quoted(name)}" for name in request.statistics] or [
        "count(*) AS count"
    ]
    if measure and measure.of_totals:
        totals = [f"sum({quoted(measure.column)}) / sum({quoted(measure.second)}) AS ratio"]
    keys = [_column(key.column, key.part) for key in request.keys]
    named = [
        f"{text} AS {key.part}" if key.part else text for text, key in zip(keys, request.keys, strict=True)
    ]
    subset = " AND ".join(predicate(condition, table) for condition in request.subsets)
    order = "DESC" if request.highest else "ASC"
    order += f" LIMIT 1 OFFSET {request.top - 1}" if request.only_last else f" LIMIT {request.top}"
    match request.kind:
        case "aggregate" | "count":
            select, ending = totals, ""
        case "distinct":
            select, ending = [f"count(DISTINCT {keys[0]}) AS count"], ""
        case "correlation":
            select, ending = [f"corr({keys[0]}, {keys[1]}) AS correlation"], ""
        case "share" if subset:
            total = f"sum({values})" if measure else "count(*)"
            select, ending = (
                [f"{100 if request.percent else 1} * {total} FILTER ({subset}) / {total} AS share"],
                "",
            )
        case "breakdown" if not subset:
            select, ending = named + totals, " GROUP BY ALL ORDER BY ALL"
        case "rank" if len(keys) == 1 and not subset:
            having = f" HAVING count(*) {request.limit}" if request.limit else ""
            select, ending = named + totals, f" GROUP BY 1{having} ORDER BY 2 {order}"
        case "top_rows" | "lookup":
            select, ending = [*named, values], f" ORDER BY 2 {order}"
        case _:
            return ""
    tests = [predicate(condition, table) for condition in request.conditions]
    where = " AND ".join([*tests, f"{keys[0]} IS NOT NULL"] if request.kind == "rank" else tests)
    return f"SELECT {', '.join(select)} FROM {quoted(table)}{f' WHERE {where}' if where else ''}{ending}"
