"""Follows a statement down: what each summary sums, what is worked out from those, and what ends it."""

from itertools import permutations, product

import numpy as np

from agent.tables.layout.outline.state import Derivation, Outline
from agent.tables.layout.outline.sums import Sums, agree, beyond_chance
from agent.tables.notes import RowOutcome

_DEPTH = 100  # groups that a named total may span
_MOST_TERMS = 4
_MOST_SUMS = 60  # a report with more is a list of groups, and no statement
_MOST_AFTERWORDS = 10


def follow_arithmetic(outline: Outline) -> None:
    sums = outline.sums()
    waiting = [at for at in sums.bounds[::-1].tolist() if outline.is_summary(at)]
    is_statement = len(waiting) <= _MOST_SUMS
    unsummed: list[int] = []
    earlier: list[int] = []
    while waiting:
        at = waiting.pop()
        if outline.is_summary(at) and at not in outline.runs:
            _find_run(outline, sums, at)
        if not is_statement:
            continue
        if at in outline.runs:
            unsummed = [each for each in unsummed if each <= outline.runs[at][0]] + [at]
        elif terms := _terms(outline, at, unsummed):
            outline.derivations.append(Derivation(at, terms))
            unsummed[-len(terms) :] = [at]
        elif not _is_ratio(outline, at, earlier[-2 * _MOST_TERMS :]):
            continue
        if at not in outline.runs:
            outline.set_aside(at, RowOutcome.DERIVED)
            sums = outline.sums()
        earlier.append(at)
        if at + 1 < outline.size and sums.records[at + 1] and not _is_summed(outline, at + 1):
            waiting.append(at + 1)


def _find_run(outline: Outline, sums: Sums, at: int) -> None:
    """A named total that did not add up gets a second try, now that more rows are known."""
    nearest = sums.near(at, 1)
    run, certain = sums.find(at, nearest)
    if not run and outline.outcomes.get(at) != RowOutcome.STATISTIC:
        run, certain = sums.find(at, sums.near(at, _DEPTH))
    # A total of one record merely repeats it, which tells something only among other groups.
    is_telling = run and (sums.count(run) > 1 or run[0] in outline.lone or bool(outline.runs))
    is_natural = run and is_telling and (run == nearest[0] or sums.is_whole(run))
    if run and (certain or at in outline.outcomes or is_natural):
        outline.settle(at, run, sums)
    elif at in outline.unproven:
        counts = outline.figures.only_figure(at) in (sums.count(nearest[0]), sums.count(nearest[-1]))
        if (counts and not outline.has_figures[at]) or (outline.groups and sums.describes(at, nearest[-1])):
            outline.set_aside(at, RowOutcome.STATISTIC)


def _is_summed(outline: Outline, at: int) -> bool:
    return any(first <= at < end for first, end in outline.runs.values())


def _terms(outline: Outline, at: int, unsummed: list[int]) -> list[tuple[int, int]]:
    values, present = outline.figures.values, outline.figures.present
    if not unsummed or present[at].sum() > present[unsummed[-1]].sum():
        return []
    is_over_sum = outline.is_summary(at + 1)  # then it may be that sum's only record
    closes = at + 1 == outline.size or at + 1 in outline.lone or outline.is_summary(at)
    for count in range(1 if closes and not is_over_sum else 2, min(len(unsummed), _MOST_TERMS) + 1):
        for signs in product((1, -1), repeat=count):
            most, equal = agree(values[at], np.array(signs) @ np.nan_to_num(values[unsummed[-count:]]))
            if most and (beyond_chance(values[at], equal) or (closes and count > 1)):
                return list(zip(signs, unsummed[-count:], strict=True))
    return []


def _is_ratio(outline: Outline, at: int, earlier: list[int]) -> bool:
    """Such as a margin: one summary over another, as a percentage or a fraction."""
    values = outline.figures.values
    stated = np.isfinite(values[at])
    is_percentage = any("%" in cell for cell in outline.figures.cells(at).values())
    is_fraction = ((values[at] != 0) & (abs(values[at]) < 1))[stated].all()
    if not (stated.any() and (is_percentage or is_fraction)) or _is_summed(outline, at):
        return False
    with np.errstate(all="ignore"):
        ratios = [(values[top] / values[bottom])[stated] for top, bottom in permutations(earlier, 2)]
    return any(
        np.allclose(each * scale, values[at][stated], 0, scale * 0.0051)
        for each in ratios
        for scale in (1, 100)
    )


def find_afterwords(outline: Outline) -> None:
    """Tax and the like: rows that lack what every record has, under a total of everything above it."""
    records, figures = outline.records, outline.figures
    for at in sorted(outline.runs)[-_MOST_AFTERWORDS:]:
        above, below = np.flatnonzero(records[:at]), at + np.flatnonzero(records[at:])
        first, end = outline.runs[at]
        if not (len(above) and 0 < len(below) <= _MOST_AFTERWORDS and first <= above[0] and end <= at):
            continue
        label = " ".join(figures.texts(at).values())
        names_group = any(len(text) > 1 and text in label for text in figures.texts(above[0]).values())
        is_group = len({figures.label(row) for row in below.tolist()}) < len(below)
        if names_group or is_group or any(each > at and run[0] > at for each, run in outline.runs.items()):
            continue
        complete = figures.present[above].all(axis=0)
        sums = outline.sums(np.arange(outline.size) > at)
        if all(
            (not figures.present[row, complete].all() and len(figures.texts(row)) <= 1)
            or sums.describes(row, (0, at))
            or figures.only_figure(row) == len(above)
            for row in below.tolist()
        ):
            outline.outcomes |= {at: RowOutcome.TOTAL} | dict.fromkeys(below.tolist(), RowOutcome.FOOTER)
            return
