"""Finds rows where an unquoted number such as 1,250 was split in two, though the row is not too long."""

import re
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from agent.tables.grid import Batch
from agent.tables.layout.scan import Scan, ShapeCounts
from agent.tables.spool import Spool
from agent.tables.values.numbers import number_shape

_THOUSANDS = r"[^0-9]{0,5}[0-9]{1,3}"
_REST = r"[0-9]{3}(\.[0-9]+)?[^0-9A-Za-z]{0,3}"


def split_lines(spool: Spool, seen: Scan, aside: np.ndarray) -> list[int]:
    """Where a column has numbers in some rows only, and each would complete the number to its left."""
    rows = spool.rows - len(aside)
    columns = [
        at
        for at, (left, right) in enumerate(pairwise(seen.column_shapes))
        if 0 < _numbers(right) == _numbers(right, _REST) < rows
        and _numbers(left, _THOUSANDS) >= _numbers(right)
    ]

    def lines(batch: Batch) -> list[tuple[list[int], int]]:
        found = []
        for at in columns:
            rests = pc.match_substring_regex(batch.columns[at + 1], f"^{_REST}$")
            both = pc.and_(rests, pc.match_substring_regex(batch.columns[at], f"^{_THOUSANDS}$"))
            split = batch.lines[both.fill_null(False).to_numpy(zero_copy_only=False)].tolist()
            found.append((split, rests.true_count))
        return found

    split: set[int] = set()
    for parts in zip(*spool.map(lines, aside), strict=True) if columns else []:
        if all(len(found) == rests for found, rests in parts):
            split.update(line for found, _ in parts for line in found)
    return sorted(split)


def _numbers(shape_counts: ShapeCounts, pattern: str = ".*") -> int:
    shapes = (shape_counts or {}).items()
    return sum(count for shape, count in shapes if number_shape(shape) and re.fullmatch(pattern, shape))
