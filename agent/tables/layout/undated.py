"""Finds the few rows that lack the date which every record has, as a statement's balances and summary do."""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pyarrow as pa

from agent.tables.grid import Batch, Row
from agent.tables.layout.cells import TYPED, filled, kind_of
from agent.tables.layout.footers import TAIL_ROWS
from agent.tables.layout.scan import Scan
from agent.tables.spool import Spool
from agent.tables.values.dates import date_shape
from agent.tables.values.shapes import Shapes

_LEAST_RECORDS = 3
_MOST_ALIKE = 2  # more rows at one end that lack only the date are records that were sorted by it
_MOST_ROWS = 40


@dataclass
class Undated:
    rows: list[Row]
    is_last: bool = False


def find_undated(spool: Spool, scan: Scan, aside: set[int]) -> list[Undated]:
    """The rows before the first record, those after the last, and any between."""
    counts = [sum(n for shape, n in (each or {}).items() if date_shape(shape)) for each in scan.column_shapes]
    column = next((at for at, count in enumerate(counts) if count >= _LEAST_RECORDS), None)
    totals = {*scan.labelled, *scan.unlabelled, *aside}
    if column is None or not 0 < spool.rows - counts[column] <= _MOST_ROWS + len(totals):
        return []

    def lacking_date(batch: Batch) -> np.ndarray:
        shapes = Shapes.of(batch.columns[column])
        is_date = pa.array([bool(date_shape(shape)) for shape in shapes.distinct.to_pylist()], pa.bool_())
        return np.asarray(batch.lines[~shapes.rows_with(is_date)])

    lines = set(np.concatenate(list(spool.map(lacking_date, np.empty(0)))).tolist())
    head, tail = spool.head(TAIL_ROWS), spool.tail(TAIL_ROWS)
    first, last = (
        [row for row in takewhile(lambda row: row.line in lines, rows) if row.line not in aside]
        for rows in (head, tail[::-1])
    )
    between = lines - totals - {row.line for row in first + last}
    records = [row.cells for row in head + tail if row.line not in lines]
    if not records or len(between) > max(counts[column] / 8, 1):
        return []
    likeness = _Likeness(records, column)
    found = [Undated(first)] * likeness.is_unlike(first)
    if likeness.is_unlike(last) or (last and last[-1].line in scan.after_gap and _with_figures(last)):
        found.append(Undated(last[::-1], is_last=True))
    inner = spool.pick(np.array(sorted(between))).rows() if between else []
    # Alone, a row that lacks only its date is more likely a record.
    inner = [row for row in inner if likeness.is_unlike([row]) and (found or likeness.lacks(row.cells) > 2)]
    return found + [Undated(inner)] * bool(inner)


def _with_figures(rows: list[Row]) -> list[list[str]]:
    return [row.cells for row in rows if "number" in map(kind_of, row.cells)]


class _Likeness:
    def __init__(self, records: list[list[str]], date_column: int) -> None:
        self.records, self.date_column = records, date_column
        self.kinds = {
            at: kind_of(cell) for at, cell in enumerate(records[0]) if all(each[at] for each in records)
        }

    def lacks(self, cells: list[str]) -> int:
        return sum(
            not cells[at] or (kind in TYPED and kind_of(cells[at]) != kind) for at, kind in self.kinds.items()
        )

    def is_unlike(self, rows: list[Row]) -> bool:
        """A whole row with a word for its date, such as `Pending`, is a record."""
        with_figures = _with_figures(rows)
        are_few = len(with_figures) <= _MOST_ALIKE
        unlike = [
            self.lacks(cells) > 1 or (are_few and not cells[self.date_column]) for cells in with_figures
        ]
        return bool(unlike) and all(unlike) and any(self._has_own_label(row.cells) for row in rows)

    def _has_own_label(self, cells: list[str]) -> bool:
        texts = (at for at in filled(cells) if kind_of(cells[at]) == "text")
        return any(all(each[at] != cells[at] for each in self.records) for at in texts)
