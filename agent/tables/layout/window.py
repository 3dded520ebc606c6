"""Watches a grid go by, and keeps its first and last rows as they were saved."""

from collections.abc import Iterable, Iterator

import numpy as np

from agent.tables.grid import STORED_NUMBER, Batch, Grid, Row
from agent.tables.layout.marks import MARKED_COLUMNS, marks_of
from agent.tables.notes import RowOutcome
from agent.tables.saved_rows import Role, SavedRow

FIRST_ROWS, LAST_ROWS = 1_000, 200
_LONGEST_CELL = 200
_ROLES: dict[str, Role] = {"aside": "aside", "rejected": "rejected"}


class Window:
    def __init__(self) -> None:
        self._first: list[Batch] = []
        self._last: list[Batch] = []

    def watch(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            if (wanted := FIRST_ROWS - sum(len(each.lines) for each in self._first)) > 0:
                self._first.append(_part(batch, slice(wanted)))
            self._last = [*self._last[-1:], _part(batch, slice(-LAST_ROWS, None))]
            yield batch

    def rows(self, grid: Grid) -> list[SavedRow]:
        last = [row for batch in self._last for row in batch.rows()][-LAST_ROWS:]
        body = {row.line: row for row in [*(row for batch in self._first for row in batch.rows()), *last]}
        marks, outcomes = marks_of(list(body.values())), grid.row_log.outcomes()

        def saved(row: Row) -> SavedRow:
            outcome = outcomes.get(row.line)
            role = _ROLES.get(outcome.account, "record") if outcome else "record"
            return SavedRow(
                line=row.line,
                cells=[
                    cell.removesuffix(STORED_NUMBER)[:_LONGEST_CELL] for cell in row.cells[:MARKED_COLUMNS]
                ],
                role="header" if row.line in grid.header_lines else role,
                why=outcome and outcome.name,
                mark=None if outcome == RowOutcome.BLANK else marks.get(row.line),
            )

        return list(map(saved, sorted([*grid.above, *body.values(), *grid.unfitted])))


def _part(batch: Batch, rows: slice) -> Batch:
    places = np.arange(len(batch.lines))[rows]
    return Batch([column.take(places) for column in batch.columns[:MARKED_COLUMNS]], batch.lines[rows])
