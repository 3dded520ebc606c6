"""The tables as a model sees them, within a budget of tokens."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from agent.records import Privacy
from agent.tables.types import Column, Table
from agent.workflow.task import Task
from agent.workflow.understanding import Understanding
from agent.workflow.wording import clipped, frame_name, too_large

BUDGET = 3000  # tokens
_TYPES = {"integer": "int", "number": "float", "date": "datetime", "boolean": "bool"}
_LONGEST_NAME = 120
_LONGEST_VALUE = 30
_NOTES_SHOWN = 5


def estimate_tokens(text: str) -> int:
    """Errs on the high side: names and digits make short tokens."""
    return len(text.encode()) * 2 // 5 + 1


@dataclass(frozen=True)
class Schema:
    """Where everything fits, the text is the same for every question, so a server can cache it."""

    task: Task
    understanding: Understanding
    budget: int = BUDGET
    terse: bool = False  # fewer values and no ranges, for a model that reads slowly

    def render(self, privacy: Privacy) -> str:
        tables = self.task.dataset.tables
        whole = self._describe([(table, table.columns) for table in tables], privacy)
        if estimate_tokens(whole) <= self.budget:
            return whole
        chosen = self._choose(privacy)
        text = self._describe(chosen, privacy)
        if len(chosen) < len(tables):
            text += f"\n{len(tables) - len(chosen)} more tables are not shown: see list(tables)."
        return text

    @cached_property
    def _large(self) -> set[str]:
        return too_large(self.task)

    def _choose(self, privacy: Privacy) -> list[tuple[Table, list[Column]]]:
        """The columns that the question concerns, then join keys, then the rest of their tables."""
        dataset = self.task.dataset
        named = [(ref.table, ref.column) for ref in self.understanding.concerned]
        wanted = {table for table, _ in named} or {self.understanding.table}
        for join in dataset.joins:
            if join.left_table in wanted and join.right_table in wanted:
                named += [(join.left_table, join.left_column), (join.right_table, join.right_column)]
        rank = {key: place for place, key in enumerate(dict.fromkeys(named))}

        def urgency(entry: tuple[Table, int, Column]) -> tuple[int, bool, int]:
            table, place, column = entry
            return rank.get((table.name, column.name), len(rank)), table.name not in wanted, place

        entries = [(table, *each) for table in dataset.tables for each in enumerate(table.columns)]
        kept: dict[str, set[str]] = {}
        left = self.budget - 30
        for table, _, column in sorted(entries, key=urgency):
            cost = estimate_tokens(self._column(column, privacy))
            if table.name not in kept:
                cost += estimate_tokens(self._describe([(table, [])], privacy)) + 30  # and a join
            left -= cost
            if left < 0:
                break
            kept.setdefault(table.name, set()).add(column.name)
        return [
            (table, [column for column in table.columns if column.name in kept[table.name]])
            for table in dataset.tables
            if table.name in kept
        ]

    def _describe(self, shown: list[tuple[Table, list[Column]]], privacy: Privacy) -> str:
        lines: list[str] = []
        for table, columns in shown:
            lines.append(self._heading(table))
            lines += [self._column(column, privacy) for column in columns]
            if hidden := len(table.columns) - len(columns):
                lines.append(f"({hidden} more columns are not shown)")
            lines += _notes(table, {column.name for column in columns}, privacy)
        names = {table.name for table, _ in shown}
        joins = [join for join in self.task.dataset.joins if {join.left_table, join.right_table} <= names]
        lines += [
            f"Join {_name(join.left_table)}.{_name(join.left_column)} "
            f"to {_name(join.right_table)}.{_name(join.right_column)}"
            for join in joins[: len(names)]
        ]
        return "\n".join(lines)

    def _heading(self, table: Table) -> str:
        if table.name in self._large:
            return (
                f"Table {_name(table.name)}: {table.rows} rows, too large for pandas. "
                "Filter and aggregate it with sql(), in DuckDB's dialect."
            )
        variable = frame_name(self.task.dataset, table.name)
        if variable == "df" and len(self.task.dataset.tables) > 1:
            variable = f"df, also tables[{_name(table.name)}]"
        stacked = f", {len(table.stacked_from)} other tables stacked" if table.stacked_from else ""
        return f"{variable}: {table.rows} rows{stacked}"

    def _column(self, column: Column, privacy: Privacy) -> str:
        line = f"{_name(column.name)} {_TYPES.get(column.type, column.type)}"
        if column.missing:
            line += ", some missing"
        if privacy == "strict":
            return line
        if column.unit:
            line += f", in {clipped(column.unit, 8)!r}"
        return f"{line}: {samples}" if (samples := self._samples(column)) else line

    def _samples(self, column: Column) -> str:
        if column.type == "text":
            most, few = (5, 2) if self.terse else (15, 4)
            if column.distinct <= most:
                return _listed(column.values)
            return f"{_listed(column.values[:few])}, ..." if column.values else ""
        if column.type == "boolean" or column.minimum is None:
            return ""
        if column.type in ("date", "datetime"):
            return f"{str(column.minimum)[:10]} to {str(column.maximum)[:10]}"
        return f"{column.minimum} to {column.maximum}" if column.distinct <= 3 or not self.terse else ""


def _name(name: str) -> str:
    return repr(clipped(name, _LONGEST_NAME))


def _listed(values: Iterable[object]) -> str:
    return ", ".join(repr(clipped(str(value), _LONGEST_VALUE)) for value in values)


def _notes(table: Table, columns: set[str], privacy: Privacy) -> list[str]:
    notes = [note for note in table.notes if note.for_model and note.column in (None, *columns)]
    texts = [" ".join(text.split()) for note in notes if (text := note.render(privacy))]
    return [f"Note: {clipped(text, 240)}" for text in texts[: max(_NOTES_SHOWN, len(columns))]]
