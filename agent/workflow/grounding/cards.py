"""Describes each table for the model, as a card, within a budget of tokens."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.messages import clipped
from agent.tables.periods import MONTHS_IN, Span
from agent.tables.types import Column, Dataset, Table
from agent.types import Privacy
from agent.workflow.grounding.matches import ColumnName, concerned_columns
from agent.workflow.grounding.survey import survey
from agent.workflow.task import Task, require_known_names

_TYPES = {"integer": "int", "number": "float", "date": "datetime", "boolean": "bool"}
_LONGEST_NAME = 200
_FEW_NUMBERS = 6

Shown = list[tuple[Table, list[Column]]]


@dataclass(frozen=True)
class _Detail:
    listed: int  # a column with no more values than this shows them all
    samples: int  # any other shows this many
    length: int  # of a value
    rows: int
    notes: int


_DETAILS = (
    _Detail(listed=50, samples=5, length=300, rows=3, notes=60),
    _Detail(listed=12, samples=3, length=100, rows=2, notes=12),
    _Detail(listed=12, samples=2, length=60, rows=0, notes=8),
    _Detail(listed=4, samples=1, length=40, rows=0, notes=5),
)


def estimate_tokens(text: str) -> int:
    """Errs on the high side: names and digits make short tokens."""
    return len(text.encode()) * 2 // 5 + 1


@dataclass(frozen=True)
class Cards:
    """While all the columns fit, the text is the same for every question, so a server can cache it."""

    task: Task
    budget: int
    terse: bool = False  # for a model that reads slowly
    with_rows: bool = True

    def render(self, privacy: Privacy) -> str:
        require_known_names(self.task.dataset, privacy)
        if whole := self.whole(privacy):
            return whole
        tables, chosen = self.task.dataset.tables, self._choose(privacy)
        text = self._describe(chosen, _DETAILS[-1], privacy)
        if len(chosen) < len(tables):
            text += f"\n{len(tables) - len(chosen)} more tables are not shown: see list(tables)."
        return text

    def whole(self, privacy: Privacy) -> str:
        """With every column, and so the same for every question. Empty if that does not fit."""
        tables = self.task.dataset.tables
        fits = sum(len(table.columns) for table in tables) * 4 <= self.budget
        for detail in _DETAILS[self.terse :] if fits else []:
            text = self._describe([(table, table.columns) for table in tables], detail, privacy)
            if estimate_tokens(text) <= self.budget:
                return text
        return ""

    @cached_property
    def _large(self) -> set[str]:
        return self.task.too_large()

    def _choose(self, privacy: Privacy) -> Shown:
        """The columns that the question's words match, then join keys, then the rest of their tables."""
        dataset, detail = self.task.dataset, _DETAILS[-1]
        named = concerned_columns(self.task, privacy)
        wanted = {table for table, _ in named} or {dataset.tables[0].name}
        for join in dataset.joins:
            if join.left_table in wanted and join.right_table in wanted:
                named += [(join.left_table, join.left_column), (join.right_table, join.right_column)]
        rank: dict[ColumnName, int] = {key: place for place, key in enumerate(dict.fromkeys(named))}

        def urgency(entry: tuple[Table, int, Column]) -> tuple[int, bool, int]:
            table, place, column = entry
            return rank.get((table.name, column.name), len(rank)), table.name not in wanted, place

        entries = [(table, *each) for table in dataset.tables for each in enumerate(table.columns)]
        kept: dict[str, set[str]] = {}
        left = self.budget - 30
        for table, _, column in sorted(entries, key=urgency):
            left -= estimate_tokens(_column(table, column, detail, privacy))
            if table.name not in kept:
                left -= estimate_tokens(self._describe([(table, [])], detail, privacy)) + 30  # and a join
            if left < 0 and kept:
                break
            kept.setdefault(table.name, set()).add(column.name)
        return [
            (table, [column for column in table.columns if column.name in kept[table.name]])
            for table in dataset.tables
            if table.name in kept
        ]

    def _describe(self, shown: Shown, detail: _Detail, privacy: Privacy) -> str:
        lines: list[str] = []
        for table, columns in shown:
            lines.append(self._heading(table, privacy))
            lines += [_column(table, column, detail, privacy) for column in columns]
            if hidden := len(table.columns) - len(columns):
                lines.append(f"({hidden} more columns are not shown)")
            if privacy != "strict" and self.with_rows:
                lines += _first_rows(table, detail)
            lines += _notes(table, columns, detail, privacy)
        names = {table.name for table, _ in shown}
        joins = [join for join in self.task.dataset.joins if {join.left_table, join.right_table} <= names]
        lines += [
            f"Join {quote(join.left_table)}.{quote(join.left_column)} "
            f"to {quote(join.right_table)}.{quote(join.right_column)}"
            for join in joins[: len(names)]
        ]
        return "\n".join(lines)

    def _heading(self, table: Table, privacy: Privacy) -> str:
        dataset, size = self.task.dataset, f"{table.rows} rows"
        if table.stacked_from:
            size += f", {len(table.stacked_from)} other tables stacked"
        if privacy != "strict" and (key := survey(table).key):
            size += f", one for each {' and '.join(map(quote, key))}"
        if table.name in self._large:
            return f"Table {quote(table.name)}: {size}. It is too large for pandas: use SQL."
        if len(dataset.tables) == 1:
            return f"Table df: {size}"
        return f"Table {quote(table.name)}, in pandas {_frame_name(dataset, table.name)}: {size}"


def quote(name: str) -> str:
    """In double quotes, which suit both Python and SQL."""
    return json.dumps(clipped(name, _LONGEST_NAME), ensure_ascii=False)


def _column(table: Table, column: Column, detail: _Detail, privacy: Privacy) -> str:
    facts = [f"{quote(column.name)} {_TYPES.get(column.type, column.type)}"]
    if column.label and privacy != "strict":
        facts.append(f"labelled {clipped(column.label, detail.length)!r}")
    if privacy == "strict":
        return ", ".join(facts + ["some missing"] * bool(column.missing))
    if column.name in survey(table).lists:
        facts.append("each a list")
    if column.unit:
        facts.append(f"in {clipped(column.unit, 8)!r}")
    if column.missing:
        facts.append(f"{column.missing} missing")
    if misfits := survey(table).misfits.get(column.name):
        but = f" but for {_listed(misfits.values, detail)}" if misfits.values else " kept as text"
        facts.append(misfits.rest + but)
    return ", ".join(facts) + _values(column, detail)


def _values(column: Column, detail: _Detail) -> str:
    complete = column.distinct == len(column.values)
    if column.type == "text" and column.values:
        if complete and column.distinct <= detail.listed:
            return f": {_listed(column.values, detail)}"
        return f", {column.distinct} distinct, such as {_listed(column.values[: detail.samples], detail)}"
    if column.type == "boolean" or column.minimum is None:
        return ""
    if column.type in ("date", "datetime"):
        dates = f"{str(column.minimum)[:10]} to {str(column.maximum)[:10]}"
        return f", {column.distinct} distinct: {dates}{_latest_periods(column)}"
    if complete and column.distinct <= _FEW_NUMBERS:
        return f": {_listed(sorted(column.values, key=str), detail)}"
    distinct = f", {column.distinct} distinct" if detail.rows else ""
    return f"{distinct}: {_value(column.minimum, detail)} to {_value(column.maximum, detail)}"


def _latest_periods(column: Column) -> str:
    span = Span.of(column)
    periods = [period for unit in MONTHS_IN if span and (period := span.latest_complete(unit))]
    return f" (latest complete {', '.join(f'{p.unit} {p.label}' for p in periods)})" if periods else ""


def _value(value: object, detail: _Detail) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return repr(clipped(value, detail.length) if isinstance(value, str) else value)


def _listed(values: Iterable[object], detail: _Detail) -> str:
    return ", ".join(_value(value, detail) for value in values)


def _first_rows(table: Table, detail: _Detail) -> list[str]:
    rows = [_listed(row.values(), detail) for row in table.sample[: detail.rows]]
    return ["First rows:", *rows] if rows else []


def _notes(table: Table, columns: Sequence[Column], detail: _Detail, privacy: Privacy) -> list[str]:
    """A note that code would go wrong without is never left out for the sake of another."""
    names = {None, *(column.name for column in columns)}
    notes = sorted((note for note in table.notes if note.column in names), key=lambda n: not n.for_model)
    needed = sum(note.for_model for note in notes)
    texts = (" ".join(note.render(privacy).split()) for note in notes[: max(detail.notes, needed)])
    return [f"Note: {clipped(text, 400)}" for text in texts if text]


def _frame_name(dataset: Dataset, table: str) -> str:
    """How code refers to a table."""
    return "df" if table == dataset.tables[0].name else f"tables[{table!r}]"
