"""Writes the labels of an outline's groups beside their records, so that no label is lost with its row."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.tables.layout.outline.state import Outline
from agent.tables.notes import RowOutcome

_DEEPEST = 8


def group_columns(outline: Outline) -> dict[int, pa.Array]:
    """By position: columns that are filled in, and new ones after the last, the outermost group first."""
    figures, records = outline.figures, outline.records
    changed: dict[int, np.ndarray] = {}
    enclosing: list[tuple[int, bool]] = []  # where each open group ends, and whether it has a new column
    for at, (first, end) in sorted(outline.groups.items(), key=lambda each: (each[1][0], -each[1][1])):
        enclosing = [each for each in enclosing if each[0] > first]
        column, label = next(iter(figures.texts(at).items()), (0, ""))
        inside = np.flatnonzero(records[first:end]) + first
        if not label or not len(inside) or figures.cells(inside[0]).get(column) == label:
            continue
        is_taken = column in changed and changed[column][inside[0]] is not None
        is_new = is_taken or bool(figures.present[records, column].any())
        depth = sum(new for _, new in enclosing)
        if depth < _DEEPEST:
            place = len(figures.table.columns) + depth if is_new else column
            changed.setdefault(place, np.full(outline.size, None))[inside] = label
            enclosing.append((end, is_new))
    columns = {at: pa.array(labels, pa.string()) for at, labels in changed.items()}
    for at in _labelled_once(outline):
        columns.setdefault(at, pc.fill_null_forward(pc.if_else(records, figures.table.columns[at], None)))
    return dict(sorted(columns.items()))


def _labelled_once(outline: Outline) -> list[int]:
    """The first columns, if they name each subtotal's group on its first record alone, as pivots do."""
    places = np.flatnonzero(outline.records)
    sums = (RowOutcome.SUBTOTAL, RowOutcome.FORMULA)
    runs = [run for at, run in outline.runs.items() if outline.outcomes[at] in sums]
    starts = set(np.searchsorted(places, [first for first, _ in runs]).tolist())
    found = []
    for at, present in enumerate(outline.figures.present[places].T):
        labelled = set(np.flatnonzero(present).tolist())
        if not labelled:
            continue
        if not (0 in labelled and labelled <= starts and at in outline.figures.texts(places[0])):
            break
        found.append(at)
    return found if len(starts) > 1 else []
