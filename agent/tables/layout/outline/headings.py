"""A lone label heads the run that a subtotal sums, as does any in a column that is not meant for labels."""

from collections import defaultdict

import numpy as np

from agent.tables.layout.cells import kind_of
from agent.tables.layout.outline.state import Outline
from agent.tables.notes import RowOutcome


def find_headings(outline: Outline, every: bool) -> None:
    """With `every`, so does any other that stands over records."""
    figures, sums = outline.figures, outline.sums()
    by_start = defaultdict(list)
    for at in _left(outline):
        by_start[sums.count((0, at))].append(at)
    for at, run in sorted(outline.runs.items()) if by_start else []:
        starting = by_start[sums.count((0, run[0]))] if run[1] <= at else []
        label = figures.label(at).casefold()
        named = [each for each in starting if figures.label(each).casefold() in label]
        for heading in named[-1:] or ([] if sums.is_whole(run) else starting[:1]):
            starting.remove(heading)
            outline.outcomes[heading], outline.groups[heading] = RowOutcome.HEADING, (heading + 1, at)
    by_column = defaultdict(list)
    for at in _left(outline):
        by_column[int(figures.present[at].argmax())].append(at)
    records = np.flatnonzero(sums.records)[:50].tolist()
    for column, rows in by_column.items() if records else []:
        kinds = {kind_of(figures.cells(at).get(column, "")) for at in records}
        is_foreign = len(rows) > 1 and rows[0] < records[0] and "text" not in kinds
        for at, end in zip(rows, [*rows[1:], outline.size], strict=True):
            if is_foreign or (every and tops_records(outline, at)):
                outline.outcomes[at], outline.groups[at] = RowOutcome.HEADING, (at + 1, end)


def tops_records(outline: Outline, at: int) -> bool:
    return bool(outline.figures.present[at + 1].sum() > 2)


def _left(outline: Outline) -> list[int]:
    return sorted(outline.lone - outline.outcomes.keys())
