"""Finds subtotals that nothing marks, as in a pivot table saved as CSV: the whole table falls into sums."""

import numpy as np

from agent.tables.layout.cells import kind_of
from agent.tables.layout.outline.state import Outline
from agent.tables.layout.outline.sums import Run, Sums, agree
from agent.tables.notes import RowOutcome

_LONGEST_GROUP = 500
_GROUPS_TRIED = 5
_LARGE = 20  # three round sums of this size tell as much as two uneven ones


def find_by_tiling(outline: Outline) -> None:
    places = np.flatnonzero(outline.records & outline.has_figures)
    if len(places) < 6:
        return
    # A row with a date or several texts is a record, though it be a debit over its credits.
    kinds = [kind_of(cell) for cell in outline.figures.cells(places[0]).values()]
    runs = {} if "date" in kinds or kinds.count("text") > 2 else _tile(outline.figures.values[places])
    for place, (first, end) in runs.items():
        at, whole = int(places[place]), end - first == len(places) - 1
        outline.outcomes[at] = RowOutcome.TOTAL if whole else RowOutcome.SUBTOTAL
        outline.runs[at] = int(places[first]), int(places[end - 1]) + 1
        if not whole:
            outline.groups[at] = outline.runs[at]
            outline.guessed.add(at)


def _tile(values: np.ndarray) -> dict[int, Run]:
    """Each row that sums others, with their run. Empty unless every row is in a group."""
    size = len(values)
    for is_reversed in (True, False):
        ordered = values[::-1] if is_reversed else values
        for start in (0, 1):
            if runs := _groups_above(ordered, start):
                flipped = {size - 1 - at: (size - end, size - first) for at, (first, end) in runs.items()}
                return flipped if is_reversed else runs
    return {}


def _groups_above(values: np.ndarray, start: int) -> dict[int, Run]:
    """With each sum under its parts. If `start` is 1, the first row has to be the sum of them all."""
    size, sums = len(values), Sums(values, np.ones(len(values), bool))
    runs: dict[int, Run] = {}
    unsummed: list[tuple[int, int]] = []  # sums that no other holds yet, with their depths
    at, groups, certain = start, 0, 0.0
    while at < size:
        peers = _last_peers(unsummed)
        if peers and agree(values[at], np.nansum(values[peers], axis=0))[0]:
            runs[at] = runs[peers[0]][0], at
            unsummed[-len(peers) :] = [(at, unsummed[-1][1] + 1)]
        else:
            ends = np.arange(at + 1, min(at + _LONGEST_GROUP, size))
            parts = np.nancumsum(values[at : at + len(ends)], axis=0)
            # The furthest, since two equal records also make a sum.
            close = np.flatnonzero(np.isclose(parts, values[ends], 1e-12, 0.011).any(axis=1))[::-1]
            end = next((int(ends[n]) for n in close if agree(values[ends[n]], parts[n])[0]), None)
            if end is None or (groups == _GROUPS_TRIED and not certain):
                return {}
            runs[end], at = (at, end), end
            unsummed.append((end, 0))
            is_large = sums.count(runs[end]) > 1 and np.nanmax(abs(values[end])) >= _LARGE
            groups, certain = groups + 1, certain + (1 if sums.find(end, [runs[end]])[1] else is_large / 2)
        at += 1
    if start:
        if not (unsummed and agree(values[0], np.nansum(values[[at for at, _ in unsummed]], axis=0))[0]):
            return {}
        runs[0] = 1, size
    return runs if certain > 1 and certain * 3 >= groups else {}


def _last_peers(unsummed: list[tuple[int, int]]) -> list[int]:
    count = 0
    while count < len(unsummed) and unsummed[-1 - count][1] == unsummed[-1][1]:
        count += 1
    return [at for at, _ in unsummed[len(unsummed) - count :]]
