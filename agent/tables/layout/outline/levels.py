"""A row with indented or grouped rows under it heads them, and one with them over it may sum them."""

from collections.abc import Iterator

import numpy as np

from agent.tables.layout.outline.state import Outline
from agent.tables.layout.outline.sums import Run
from agent.tables.notes import RowOutcome

_MOST_LEVELS = 8  # text that is aligned to the right has more


def find_by_levels(outline: Outline, levels: np.ndarray) -> None:
    distinct = np.unique(levels)
    if not 1 < len(distinct) <= _MOST_LEVELS:
        return
    parents, heavy = 0, []
    for level in distinct[-2::-1]:
        sums, deeper = outline.sums(), dict(_deeper(levels, level))
        found = {at: sums.find(at, runs) for at, runs in deeper.items() if outline.has_figures[at]}
        usual = sum(run is not None for run, _ in found.values()) * 2 > len(found) > 1
        tops = {at: deeper[at][0] for at in found if deeper[at][0][0] > at}
        described = set() if usual else {at for at, run in tops.items() if sums.describes(at, run)}
        described = described if len(described) == len(tops) > 1 else set()
        for at, runs in deeper.items():
            run, certain = found.get(at, (None, False))
            below = runs[0] if runs[0][0] > at else None
            if run and (certain or usual):
                outline.settle(at, run, sums)
                outline.groups |= {at: run} if run == below else {}
            elif below and (at in outline.lone or at in described):
                outline.set_aside(at, RowOutcome.HEADING if at in outline.lone else RowOutcome.STATISTIC)
                outline.groups[at] = below
            elif below and at in found and at not in outline.outcomes:
                parents += 1
                heavy += [at] if sums.outweighs(at, below) else []
    # A stray indent makes no outline, and a manager does not earn what all her staff do.
    if (levels > distinct[0]).mean() >= 0.5 and len(heavy) * 3 > parents * 2:
        outline.outcomes |= dict.fromkeys(heavy, RowOutcome.FALSE_TOTAL)


def _deeper(levels: np.ndarray, level: int) -> Iterator[tuple[int, list[Run]]]:
    """The rows of this level that have deeper ones beside them, with those below first."""
    bounds = [-1, *np.flatnonzero(levels <= level).tolist(), len(levels)]
    for before, at, after in zip(bounds, bounds[1:], bounds[2:], strict=False):
        runs = [run for run in ((at + 1, after), (before + 1, at)) if run[0] < run[1]]
        if runs and levels[at] == level:
            yield at, runs
