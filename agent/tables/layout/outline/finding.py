"""The signs of an outline, from the surest to the least."""

import numpy as np

from agent.tables.layout.outline.headings import find_headings, tops_records
from agent.tables.layout.outline.lacking import find_by_shape
from agent.tables.layout.outline.levels import find_by_levels
from agent.tables.layout.outline.state import Outline
from agent.tables.layout.outline.statements import find_afterwords, follow_arithmetic
from agent.tables.layout.outline.sums import Figures
from agent.tables.layout.outline.tiling import find_by_tiling
from agent.tables.notes import RowOutcome
from agent.tables.types import ReadOptions

_ROUNDING = 0.005  # the share by which rounded parts may miss their total


def find_outline(
    figures: Figures, known: dict[int, RowOutcome], levels: np.ndarray, given: ReadOptions
) -> Outline:
    outline, guess = Outline(figures, known), given.summary_rows != "keep"
    find_by_levels(outline, levels)
    find_by_shape(outline, guess)
    if guess and RowOutcome.SUBTOTAL not in outline.outcomes.values():
        find_by_tiling(outline)
    follow_arithmetic(outline)
    if RowOutcome.TOTAL not in outline.outcomes.values():  # which would confirm them
        outline.outcomes |= dict.fromkeys(outline.guessed, RowOutcome.LIKELY_SUBTOTAL)
    find_afterwords(outline)
    find_headings(outline, every=given.heading_rows == "drop")
    outline.outcomes = _doubts(outline) | outline.outcomes
    return outline


def _doubts(outline: Outline) -> dict[int, RowOutcome]:
    """Rows that may be no data, where nothing proves it: `World` over its countries, or a heading."""
    doubts = dict.fromkeys(outline.unproven, RowOutcome.FALSE_TOTAL)
    doubts |= {at: RowOutcome.LONE_LABEL for at in outline.lone if tops_records(outline, at)}
    places, whole = np.flatnonzero(outline.records), [(0, outline.size)]
    for at in places[[0, -1]].tolist() if len(places) > 3 else []:
        sums = outline.sums(np.arange(outline.size) == at)
        if sums.find(at, whole, _ROUNDING)[1]:
            doubts[at] = RowOutcome.LIKE_TOTAL if sums.find(at, whole)[0] else RowOutcome.FALSE_TOTAL
    return doubts
