"""Finds the rows before the first record or after the last that lack the date which every record has.

A statement opens and closes so, with a balance or a summary.
"""

from dataclasses import dataclass
from itertools import takewhile

from agent.tables.grid import Row
from agent.tables.layout.cells import TYPED, CellKind, filled, kind_of
from agent.tables.layout.footers import TAIL_ROWS
from agent.tables.layout.scan import Scan
from agent.tables.spool import Spool
from agent.tables.values.dates import date_shape

_LEAST_RECORDS = 3
_MOST_UNPARTED = 2  # more rows that lack only a date are records that were sorted by it
_MOST_ROWS = 25


@dataclass
class End:
    rows: list[Row]
    is_last: bool


def undated_ends(spool: Spool, scan: Scan, aside: set[int]) -> list[End]:
    head, tail = (
        [row for row in rows if row.line not in aside]
        for rows in (spool.head(TAIL_ROWS), spool.tail(TAIL_ROWS))
    )
    counts = [
        sum(n for shape, n in (each or {}).items() if date_shape(shape)) for each in scan.column_shapes[:10]
    ]
    column = next(
        (
            at
            for at, count in enumerate(counts)
            if count * 2 > spool.rows - len(aside) - _MOST_ROWS and count >= _LEAST_RECORDS
        ),
        None,
    )
    if column is None:
        return []

    def is_undated(row: Row) -> bool:
        return kind_of(row.cells[column]) != "date"

    ends = [
        End(list(takewhile(is_undated, head)), False),
        End(list(takewhile(is_undated, reversed(tail)))[::-1], True),
    ]
    others = {*scan.labelled, *scan.unlabelled, *aside, *(row.line for end in ends for row in end.rows)}
    records = [row.cells for row in head + tail if not is_undated(row)]
    if counts[column] + len(others) < spool.rows or not records:
        return []
    kinds = {at: kind_of(cell) for at, cell in enumerate(records[0]) if all(each[at] for each in records)}
    is_first = column == min(kinds)
    return [end for end in ends if _is_unlike(end, records, kinds, is_first, scan.after_gap)]


def _is_unlike(
    end: End, records: list[list[str]], kinds: dict[int, CellKind], dated_first: bool, after_gap: list[int]
) -> bool:
    with_figures = [row.cells for row in end.rows if "number" in map(kind_of, row.cells)]
    if not with_figures or len(end.rows) > _MOST_ROWS:
        return False
    if end.is_last and end.rows[0].line in after_gap:
        return True

    def lacks(cells: list[str]) -> int:
        return sum(
            not cells[at] or (kind in TYPED and kind_of(cells[at]) == "text") for at, kind in kinds.items()
        )

    def has_own_label(cells: list[str]) -> bool:
        return any(
            kind_of(cells[at]) == "text" and all(each[at] != cells[at] for each in records)
            for at in filled(cells)
        )

    least = 1 if dated_first and len(with_figures) <= _MOST_UNPARTED else 2
    labelled = any(has_own_label(row.cells) for row in end.rows)
    return labelled and all(lacks(cells) >= least for cells in with_figures)
