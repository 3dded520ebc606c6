"""Conditions and requests as pandas. A small model copies well and reasons badly."""

from dataclasses import dataclass

from agent.records import Privacy
from agent.workflow.explain.phrasing import PARTS
from agent.workflow.meaning import Condition, Key, Measure, Request

_FREQUENCIES = {"quarter": "Q", "month": "M", "week": "W"}

_RELATIONS = {"minus": "a - b", "percent": "100 * (a - b) / b", "fall": "100 * (b - a) / b", "ratio": "a / b"}
_FACTS = {
    "columns": "len({0}.columns)",
    "duplicates": "{0}.duplicated().sum()",
    "gaps": "{0}.isna().sum().sum()",
    "gaps_by_column": "{0}.isna().sum().rename('missing')",
    "most_gaps": "{0}.isna().sum().rename('missing').nlargest(1, keep='all')",
    "rows_with_gaps": "{0}.isna().any(axis=1).sum()",
    "columns_with_gaps": "{0}.isna().any().sum()",
}


def mask(condition: Condition, frame: str, privacy: Privacy = "default") -> str:
    """Empty where it cannot be said without a value from the data."""
    column = f"{frame}[{condition.column!r}]"
    if privacy == "strict" and condition.from_data:
        return condition.private.replace("{column}", column)
    if condition.formula:
        column = _values(condition.formula, frame)
    operator, values = condition.operator, condition.values
    is_period = bool(values) and isinstance(values[0], str) and condition.part in _FREQUENCIES
    if condition.part == "date":
        column += ".dt.normalize()"
    elif is_period:
        column += f".dt.to_period({_FREQUENCIES[condition.part]!r})"
    elif condition.part:
        column += ".dt.day_name()" if condition.part == "weekday" else f".dt.{condition.part}"
    if operator in ("missing", "present"):
        return f"{column}.{'isna' if operator == 'missing' else 'notna'}()"
    if operator == "contains":
        return f"{column}.str.contains({values[0]!r}, case=False, regex=False, na=False)"
    if operator in ("startswith", "endswith"):
        return f"{column}.str.lower().str.{operator}({str(values[0]).lower()!r}, na=False)"
    if condition.anchor:
        row = mask(condition.anchor, frame, privacy)
        return row and f"{column} {operator} {frame}.loc[{row}, {condition.column!r}].item()"
    if operator == "between":
        return f"{column}.between({values[0]!r}, {values[-1]!r})"
    if condition.other or condition.statistic:
        other = f"{frame}[{condition.other!r}]" if condition.other else f"{column}.{condition.statistic}()"
        return f"{column} {operator} {other}"
    if len(values) > 1:
        column += ".astype(str)" if is_period or condition.part == "date" else ""
        return f"{'~' if operator == '!=' else ''}{column}.isin({values!r})"
    return f"{column} {operator} {values[0]!r}"


def masks(conditions: list[Condition], frame: str, privacy: Privacy) -> str:
    tests = [mask(condition, frame, privacy) for condition in conditions]
    return tests[0] if len(tests) == 1 else " & ".join(f"({test})" for test in tests)


def selection(conditions: list[Condition], frame: str, privacy: Privacy) -> list[str]:
    """The lines that set `rows`."""
    lines = []
    for is_extreme in (False, True):
        if tests := [each for each in conditions if each.is_extreme == is_extreme]:
            lines.append(f"rows = {frame}[{masks(tests, frame, privacy)}]")
            frame = "rows"
    return lines


def _values(measure: Measure, frame: str) -> str:
    values = f" {measure.operator} ".join(f"{frame}[{name!r}]" for name in measure.columns)
    return values if measure.is_column else f"({values}{measure.scaling})" + ".dt.days" * measure.in_days


def _statistic(name: str, values: str) -> str:
    if name == "iqr":
        return f"{values}.quantile(0.75) - {values}.quantile(0.25)"
    if name[0] == "p":
        return f"{values}.quantile({float(name[1:]) / 100:g})"
    return f"{values}.max() - {values}.min()" if name == "range" else f"{values}.{name}()"


@dataclass(frozen=True)
class Formula:
    """A request as one expression over the rows in `frame`."""

    request: Request
    frame: str
    privacy: Privacy

    def steps(self) -> list[str]:
        """What must be set before the expression."""
        request = self.request
        sides = list(zip("ab", ([side] for side in request.subsets), strict=False))
        match request.kind:
            case "groups_beyond" | "top_share":
                return [f"totals = {self._grouped()}"]
            case "rank" if request.limit:
                key = request.keys[0]
                by = self._key(key) if key.part else repr(key.column)
                return [f"sizes = {self.frame}.groupby({by}).size()"]
            case "steps":
                change = "pct_change() * 100" if request.relation == "percent" else "diff()"
                return [f"changes = {self._grouped()}.{change}"]
            case "difference" if len(request.subsets) > 2:
                outcome = mask(request.subsets[2], self.frame, self.privacy)
                return [
                    f"{name} = 100 * ({outcome})[{masks(side, self.frame, self.privacy)}].mean()"
                    for name, side in sides
                ]
            case "difference":
                return [f"{name} = {self._total(self._where(side))}" for name, side in sides]
            case "change":
                whole = request.model_copy(update={"subsets": []})
                grouped = {name: Formula(whole, name, self.privacy)._grouped() for name in "ab"}
                return [
                    line
                    for name, side in sides
                    for line in (f"{name} = {self._where(side)}", f"{name} = {grouped[name]}")
                ]
        if request.picked_by:
            pick = "nlargest" if request.highest else "nsmallest"
            if not request.picked_by.is_column:
                ranked = f"{_values(request.picked_by, self.frame)}.{pick}({request.top})"
                return [f"top = {self.frame}.loc[{ranked}.index]"]
            return [f"top = {self.frame}.{pick}({request.top}, {request.picked_by.column!r})"]
        return []

    def expression(self) -> str:
        request, frame = self.request, self.frame
        end = "nlargest" if request.highest else "nsmallest"
        pick = f"{end}({request.top}).tail(1)" if request.only_last else f"{end}({request.top}, keep='all')"
        match request.kind:
            case "aggregate" | "count":
                return self._total("top" if request.picked_by else frame)
            case "nth":
                return f"{self._series(frame)}.drop_duplicates().{end}({request.top}).iloc[-1]"
            case "inventory":
                return _FACTS[request.outer].format(frame)
            case "closest":
                name = repr(request.keys[0].column)
                ranked = f"{frame}.corr(numeric_only=True)[{name}].drop({name})"
                return f"{ranked}.sort_values(key=abs, ascending=False).head({request.top})"
            case "top_share":
                return f"100 * totals.nlargest({request.top}).sum() / {self._total(frame)}"
            case "steps":
                ends = {"": "changes.dropna()", "when": f"changes.{pick}"}
                ends["count"] = f"(changes {'>' if request.highest else '<'} 0).sum()"
                ends |= {} if request.highest else {"max": "-changes.min()"}
                return ends.get(request.outer, f"changes.{request.outer}()")
            case "change":
                is_amount = request.statistics in ([], ["sum"])  # a key with no rows has none of it
                change = "a.sub(b, fill_value=0)" if is_amount else "(a - b)"
                return f"{'(100 * (a - b) / b)' if request.relation == 'percent' else change}.{pick}"
            case "distinct":
                return f"{self._key(request.keys[0])}.nunique()"
            case "values":
                return f"{self._key(request.keys[0])}.dropna().unique().tolist()"
            case "correlation":
                return f"{self._key(request.keys[0])}.corr({self._key(request.keys[1])})"
            case "scatter":
                return f"{frame}[{[key.column for key in request.keys]!r}]"
            case "histogram":
                return self._series(frame)
            case "difference":
                return _RELATIONS[request.relation]
            case "share":
                return ("100 * " if request.percent else "") + self._share()
            case "lookup":
                row = f"{self._series(frame)}.{'idxmax' if request.highest else 'idxmin'}()"
                return f"{frame}.loc[{row}, {request.keys[0].column!r}]"
            case "top_rows":
                ranked = f"{frame}.set_index({request.keys[0].column!r})"
                return f"{self._series(ranked)}.{pick}"
            case "groups_beyond":
                return (
                    f"(totals {request.limit}).sum()" if request.outer else f"totals[totals {request.limit}]"
                )
            case "across":
                return f"{self._grouped()}.{request.outer}()"
            case "rank" if len(request.keys) > 1:
                order = f"sort_values(ascending={not request.highest})"
                return f"{self._grouped()}.{order}.groupby(level=0).head({request.top})"
            case "rank":
                totals = self._grouped()
                if not request.highest and totals.endswith(".sum()"):  # or a group with no values wins
                    totals = totals.removesuffix(")") + "min_count=1)"
                return f"{totals}[sizes {request.limit}].{pick}" if request.limit else f"{totals}.{pick}"
        return self._grouped()

    def _where(self, conditions: list[Condition]) -> str:
        return f"{self.frame}[{masks(conditions, self.frame, self.privacy)}]"

    def _series(self, frame: str) -> str:
        return _values(self.request.measure or Measure(column=""), frame)

    def _key(self, key: Key) -> str:
        column = f"{self.frame}[{key.column!r}]"
        if key.part in _FREQUENCIES:
            return f"{column}.dt.to_period({_FREQUENCIES[key.part]!r})"
        return column + {"": "", "weekday": ".dt.day_name()"}.get(key.part, f".dt.{key.part}")

    def _summary(self, values: str) -> str:
        calls = {name: _statistic(name, values) for name in self.request.statistics}
        if len(calls) == 1:
            return calls.popitem()[1]
        table = "{" + ", ".join(f"{name!r}: {call}" for name, call in calls.items()) + "}"
        return f"pd.DataFrame({table})" if self.request.keys else table

    def _total(self, frame: str) -> str:
        return self._summary(self._series(frame)) if self.request.measure else f"len({frame})"

    def _grouped(self) -> str:
        request = self.request
        is_plain = request.measure is None or request.measure.is_column or request.measure.of_totals
        by_name = is_plain and not request.subsets
        keys = [repr(key.column) if by_name and not key.part else self._key(key) for key in request.keys]
        by = f"groupby({keys[0]})" if len(keys) == 1 else f"groupby([{', '.join(keys)}])"
        if request.subsets:
            return (
                f"({masks(request.subsets, self.frame, self.privacy)}).mul(100).{by}.mean().rename('percent')"
            )
        if request.measure is None:
            return f"{self.frame}.{by}.size().rename('count')"
        if request.measure.of_totals:
            totals = (f"{self.frame}.{by}[{name!r}].sum()" for name in request.measure.columns)
            return f"({' / '.join(totals)})"
        if not request.measure.is_column:
            return self._summary(f"{self._series(self.frame)}.{by}")
        return self._summary(f"{self.frame}.{by}[{request.measure.column!r}]")

    def _share(self) -> str:
        request, frame = self.request, self.frame
        measure = request.measure
        if request.keys:
            summed = Formula(request.model_copy(update={"statistics": ["sum"]}), frame, self.privacy)
            name = "percent" if request.percent else "share"
            return f"{summed._grouped()}.rename({name!r}) / {summed._total(frame)}"
        if measure is None:
            return f"({masks(request.subsets, frame, self.privacy)}).mean()"
        if not request.subsets:
            return f"{frame}[{measure.column!r}].sum() / {frame}[{measure.second!r}].sum()"
        return f"{self._series(self._where(request.subsets))}.sum() / {self._series(frame)}.sum()"


def drawing(request: Request, name: str, chart: str, chinese: bool) -> str:
    """The line that draws a request's result, which is held in `name`; empty for a single number."""
    subject = " ".join(request.measure.columns) if request.measure else ("count", "数量")[chinese]
    if request.subsets:
        subject = f"{request.subsets[0].column} (%)"
    if request.kind == "histogram":
        return f"{name}.plot.hist(bins=20, title={subject!r})"
    if request.kind == "scatter":
        y, x = (key.column for key in request.keys)
        return f"{name}.plot.scatter(x={x!r}, y={y!r}, title={f'{y} / {x}'!r})"
    if request.kind not in ("breakdown", "rank", "top_rows", "share") or not request.keys:
        return ""
    key = request.keys[0]
    title = (
        f"{subject}（按{PARTS.get(key.part, key.column)}）"
        if chinese
        else f"{subject} by {key.part or key.column}"
    )
    is_timeline = request.kind == "breakdown" and (
        key.part not in ("", "weekday") or "year" in key.column.lower()
    )
    style = chart if chart in ("bar", "line", "pie") else "line" if is_timeline else "bar"
    data = f"{name}.unstack()" if len(request.keys) > 1 else name
    return f"{data}.plot.{style}(title={title!r}" + (", marker='o')" if style == "line" else ")")
