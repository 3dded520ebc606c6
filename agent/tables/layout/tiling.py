"""Finds subtotals that nothing marks, as in a pivot table saved as CSV: the whole table falls into sums."""

import numpy as np

from agent.tables.layout.sums import Run, Sums, agree

_LONGEST_GROUP = 500
_GROUPS_TRIED = 5


def tile(values: np.ndarray) -> dict[int, Run]:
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
    at, groups, certain = start, 0, 0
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
            groups, certain = groups + 1, certain + sums.find(end, [runs[end]])[1]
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
