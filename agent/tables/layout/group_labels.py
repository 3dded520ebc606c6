"""Detects and fills down group labels that are written once above blank cells, as in a pivot table."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.tables.grid import Batch
from agent.tables.spool import Spool
from agent.tables.types import Table


def labels_groups(table: Table) -> bool:
    """Whether the first column looks so."""
    first, *others = table.columns
    labels = table.rows - first.missing
    once_each = first.type == "text" and 1 < labels == first.distinct and first.missing * 3 >= table.rows
    return once_each and table.sample[0][first.name] is not None and bool(others)


def filler(spool: Spool, at: int, aside: np.ndarray) -> Callable[[Batch], Batch]:
    """What copies a column's labels down a batch, starting from the last label of the batches above."""

    def ends(batch: Batch) -> tuple[list[int], list[str]]:
        return batch.lines[:1].tolist(), batch.columns[at].drop_null()[-1:].to_pylist()

    above: dict[tuple[int, ...], str | None] = {}
    label = None
    for first_line, last_label in spool.map(ends, aside):
        above[tuple(first_line)] = label
        label = last_label[0] if last_label else label

    def fill(batch: Batch) -> Batch:
        opening = pa.scalar(above[tuple(batch.lines[:1].tolist())], pa.string())
        filled = pc.fill_null_forward(batch.columns[at]).fill_null(opening)
        return Batch([*batch.columns[:at], filled, *batch.columns[at + 1 :]], batch.lines)

    return fill
