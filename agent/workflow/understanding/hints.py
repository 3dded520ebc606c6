"""The lines that follow the question in the prompt. A wrong hint is worse than none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agent.records import Privacy, Worded
from agent.tables import engine
from agent.workflow.meaning import Condition, Request, Understanding
from agent.workflow.task import Task
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import among
from agent.workflow.understanding.pandas_hints import Formula, drawing, mask, selection
from agent.workflow.understanding.sentence import COMPARISONS, STATISTICS, Sentence
from agent.workflow.understanding.sql_hints import predicate, query
from agent.workflow.wording import clipped, frame_name, listed, too_large

_MOST_LINKS = 6
_NAMES = {"rank": "top", "top_rows": "top", "breakdown": "table", "aggregate": "value"}
# Tools that a question names, and how they are called on a column.
_IDIOMS = {
    r"shapiro": "from scipy import stats; p = stats.shapiro({0}.dropna()).pvalue",
    r"kolmogorov": "from scipy import stats; p = stats.kstest(stats.zscore({0}.dropna()), 'norm').pvalue",
    r"z.?scores?\b": "x = {0}; z = (x - x.mean()) / x.std(); outliers = x[z.abs() > 3]",
    r"(?s)(?=.*outlier).*(\biqr\b|interquartile)": (
        "x = {0}; q1, q3 = x.quantile([0.25, 0.75]); iqr = q3 - q1; "
        "outliers = x[(x < q1 - 1.5 * iqr) | (x > q3 + 1.5 * iqr)]"
    ),
    r"\bskew": "skewness = {0}.skew()",
}


@dataclass(frozen=True)
class Hints:
    task: Task
    understanding: Understanding
    sentence: Sentence
    chart: str

    def worded(self) -> list[Worded]:
        text, private = "\n".join(self._lines("default")), "\n".join(self._lines("strict"))
        return [Worded(text=text, private=private)] if text else []

    def _lines(self, privacy: Privacy) -> list[str]:
        requests = self.understanding.requests
        tested = [condition for request in requests for condition in (*request.conditions, *request.subsets)]
        is_sayable = all(mask(condition, "df", privacy) for condition in tested)
        if self.understanding.table in too_large(self.task):
            return list(self._sql(privacy))
        setup, frame = self._source()
        if requests and is_sayable and frame:
            loose = self.understanding.loose
            caveat = [f"These hints leave out {listed(loose)}: allow for it if it matters."] if loose else []
            lines = [*caveat, *setup, *self._recipe(frame, privacy)]
            if re.search(r"(?i)population (standard|variance)|总体标准差", self.task.question):
                return [re.sub(r"\.(std|var)\(\)", r".\1(ddof=0)", line) for line in lines]
            return lines
        return [*setup, *self._links(frame or "df", privacy), *self._reminders(frame or "df")]

    def _source(self) -> tuple[list[str], str]:
        """The lines that bring the question's tables together, and the name of what they make."""
        dataset, main = self.task.dataset, self.understanding.table
        frame = frame_name(dataset, main)
        ingredients = [ref.table for refs in self.understanding.unknown.values() for ref in refs]
        for other in dict.fromkeys([*(field.table.name for field in self.sentence.fields), *ingredients]):
            ends = [{j.left_table: j.left_column, j.right_table: j.right_column} for j in dataset.joins]
            keys = next((each for each in ends if other != main and set(each) == {main, other}), None)
            if keys:
                is_same = keys[main] == keys[other]
                on = f"on={keys[main]!r}" if is_same else f"left_on={keys[main]!r}, right_on={keys[other]!r}"
                tables = [table for table in dataset.tables if table.name in keys]
                shared = set.intersection(*({column.name for column in table.columns} for table in tables))
                suffixes = ", suffixes=('', '_other')" if shared - {keys[main]} else ""
                frame += f".merge({frame_name(dataset, other)}, {on}, how='left'{suffixes})"
            elif other != main:
                return [], ""
        return ([], "df") if frame == "df" else ([f"data = {frame}"], "data")

    def _recipe(self, source: str, privacy: Privacy) -> Iterator[str]:
        requests = self.understanding.requests
        results: dict[str, str] = {}
        selected: list[Condition] = []
        is_drawn = has_steps = False
        for request in requests:
            frame = "rows" if request.conditions else source
            if request.conditions and selected != request.conditions:
                selected = request.conditions
                yield from selection(selected, source, privacy)
            formula = Formula(request, frame, privacy)
            yield from formula.steps()
            has_steps = has_steps or bool(formula.steps())
            name = _name(request, results)
            line = (
                drawing(request, name, self.chart, self.understanding.chinese)
                if self.understanding.chart
                else ""
            )
            if len(requests) == 1 and not line:
                results[name] = formula.expression()
                break
            yield f"{name} = {formula.expression()}"
            results[name] = f"{name}.describe()" if request.kind in ("histogram", "scatter") else name
            if line and not is_drawn:
                is_drawn = True
                yield line
        parts = ", ".join(f"{name!r}: {value}" for name, value in results.items())
        # Told to "compute" in several steps, or after a long question, a small model goes its own way.
        is_simple = self.understanding.plain and not (has_steps or is_drawn or len(results) > 1)
        lead = "Compute" if is_simple else "result ="
        yield f"{lead} {{{parts}}}" if len(results) > 1 else f"{lead} {results.popitem()[1]}"

    def _sql(self, privacy: Privacy) -> Iterator[str]:
        understanding = self.understanding
        table, requests = understanding.table, understanding.requests
        tested = [condition for request in requests for condition in (*request.conditions, *request.subsets)]
        is_sayable = privacy != "strict" or not any(condition.reveals_data for condition in tested)
        is_alone = all(field.table.name == table for field in self.sentence.fields)
        if len(requests) == 1 and is_sayable and is_alone and (text := query(requests[0], table)):
            call = f'sql("""{text} """)' if "\\" not in text and '""' not in text else f"sql({text!r})"
            is_number = not requests[0].keys or requests[0].kind in ("distinct", "correlation")
            yield f"Compute {call}" + (".iloc[0, 0]" if is_number and len(requests[0].statistics) < 2 else "")
        else:
            yield f"Use sql('SELECT ... FROM {engine.quoted(table)} ...'), and let it filter and aggregate."
            for condition in understanding.conditions:
                if privacy != "strict" or not condition.reveals_data:
                    yield f"{condition.words!r} means {predicate(condition, table)}"
        if understanding.chart:
            yield "Then draw it with .plot()."

    def _links(self, frame: str, privacy: Privacy) -> Iterator[str]:
        conditions = self.understanding.conditions[:_MOST_LINKS]
        if self._all_narrow_the_rows(conditions) and all(mask(each, frame, privacy) for each in conditions):
            yield from selection(conditions, frame, privacy)
        else:
            yield from (meaning(condition, frame, privacy) for condition in conditions)
        if names := [field.name for field in self._named()][:_MOST_LINKS]:
            yield f"Use column{'s' * (len(names) > 1)} {listed(clipped(name, 120) for name in names)}."

    def _all_narrow_the_rows(self, conditions: list[Condition]) -> bool:
        """In a share or a comparison, a condition picks one side and the other rows still count."""
        contrasts = ("share", "fraction", "rate", "difference", "rise", "drop", "ratio", "higher", "lower")
        is_contrast = bool(self.sentence.cues(*contrasts, "compare", "except", *COMPARISONS)) or any(
            among(item.text, "complex") or item.text == "or" for item in self.sentence.each("word")
        )
        is_own = self.understanding.plain and not self.understanding.follows
        return bool(conditions) and is_own and not is_contrast

    def _named(self) -> list[Field]:
        """A question that puts names in quotes has said which columns it means."""
        question = self.task.question
        quoted = [
            f
            for f in self.sentence.fields
            if f"'{f.name}'" in question
            or f'"{f.name}"' in question
            or ("_" in f.name and f.name in question)
        ]
        items = [item for item in self.sentence.each("column") if item.is_sure_column]
        least = 1 if quoted else 0.6
        linked = [item.field for item in items if item.quality >= least and not item.field.is_identifier]
        return list(dict.fromkeys(quoted + linked))

    def _reminders(self, frame: str) -> Iterator[str]:
        measures = [field for field in self._named() if field.is_measure]
        for pattern, idiom in _IDIOMS.items() if len(measures) == 1 else ():
            if re.search(pattern, self.task.question, re.IGNORECASE):
                yield from (line.format(f"{frame}[{measures[0].name!r}]") for line in idiom.split("; "))
        for term, refs in self.understanding.unknown.items():
            if refs:
                yield f"Work {term!r} out from columns {listed(ref.column for ref in refs)}."
        is_numerical = bool(self.sentence.cues(*STATISTICS, "correlation"))
        for field in self._named():
            values = [str(value) for value in field.column.values]
            if is_numerical and field.column.type == "text" and any(map(str.isdigit, values)):
                yield f"Its numbers are text: pd.to_numeric({frame}[{field.name!r}], errors='coerce')"
        if self.understanding.shape == "percentage":
            yield "A percentage is 100 * part / whole."
        if self.understanding.chart:
            yield "Draw it with .plot(title=...), and set `result` to the numbers drawn."


def meaning(condition: Condition, frame: str, privacy: Privacy) -> str:
    if test := mask(condition, frame, privacy):
        return f"{condition.words!r} means {test}"
    return f"{condition.words!r} is told by column {condition.column!r}: look up its spelling there."


def _name(request: Request, taken: dict[str, str]) -> str:
    is_trend = request.kind == "breakdown" and bool(request.keys[0].part)
    name = "trend" if is_trend else _NAMES.get(request.kind, request.kind)
    if request.kind == "aggregate" and len(request.statistics) == 1:
        name = {"sum": "total", "max": "highest", "min": "lowest"}.get(
            request.statistics[0], request.statistics[0]
        )
    return f"{name}_{len(taken) + 1}" if name in taken else name
