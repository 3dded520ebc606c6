"""Detects a text file that was cut off in its last row. A missing line end alone does not show it."""

import re

from agent.tables.grid import Grid
from agent.tables.layout.scan import Scan
from agent.tables.spool import Spool
from agent.tables.values.dates import date_shape
from agent.tables.values.numbers import number_shape
from agent.tables.values.shapes import is_placeholder, shape_of

_MANY = 20


def cut_line(grid: Grid, spool: Spool, scan: Scan) -> int | None:
    """The last row's line, if it lacks fields or its last value stops short of all the others."""
    [row] = spool.tail(1)
    if grid.open_end is None or row.line != grid.open_end.line:
        return None
    if row.line in grid.short_lines[-1:]:
        return row.line if len(grid.short_lines) * 2 <= spool.rows else None
    if grid.open_end.in_quotes:
        return row.line
    last, shape_counts = shape_of(row.cells[-1]), scan.column_shapes[-1]
    if not shape_counts or shape_counts[last] != 1 or is_placeholder(last) or shape_counts.total() < 3:
        return None
    others = [shape for shape in shape_counts if shape != last and not is_placeholder(shape)]
    if not others or not re.search(r"\d", last):
        return None
    if all(map(date_shape, others)):
        return None if date_shape(last) else row.line
    if not all(map(number_shape, others)):
        return None
    decimals = {_decimals(shape) for shape in others}
    if decimals == {0}:
        # Among a few counts, the last is often a digit shorter than the rest.
        stops_short = len(last) + (shape_counts.total() < _MANY) < min(map(len, others)) > 2
    else:
        stops_short = len(decimals) == 1 and _decimals(last) < min(decimals)
    return row.line if stops_short or last.endswith((".", ",")) else None


def _decimals(shape: str) -> int:
    found = re.search(r"[.,](\d+)\D*$", shape)
    return len(found[1]) if found else 0
