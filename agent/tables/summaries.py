"""The rows that sum up a table, with or without a word that says so, and the figures that follow them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.tables.cells import contents, kind_of
from agent.tables.columns import Plan
from agent.tables.grid import Batch
from agent.tables.notes import Fate
from agent.tables.shapes import NULL_MARKERS
from agent.tables.spool import Spool
from agent.tables.survey import Survey
from agent.tables.totals import find_totals, numbers_of

REPORT_CELLS = (
    1_000_000  # a larger table was not laid out for reading, and only its labelled totals are sought
)
_MOST_COLUMNS = 40
_MOST_AFTERWORDS = 10
_STATISTIC = re.compile(r"(?i)total: .*|(min|max)(imum)?|median|count|std\.? ?dev\.?|standard deviation")


def find_summaries(
    spool: Spool, plans: list[Plan], seen: Survey, suspects: np.ndarray, aside: np.ndarray
) -> dict[int, Fate]:
    """`plans` and `seen` are of the table without the `suspects`, whose labels or bare numbers mark them."""
    numeric = [plan for plan in plans if plan.numbers][-_MOST_COLUMNS:]
    if not numeric:
        return {}
    data_rows = max(seen.filled[plan.at] for plan in numeric)
    others = [plan.at for plan in plans if not plan.numbers]
    described = [at for at in others if seen.filled[at] >= data_rows]
    fates = find_totals(spool, suspects, numeric, described, aside)
    if spool.rows * spool.width > REPORT_CELLS:
        return fates
    table = spool.whole(aside)
    values = numbers_of(table, numeric)
    gaps = {at: _gaps(table.columns[at]) for at in others[:_MOST_COLUMNS]}
    data = ~np.isin(table.lines, suspects)
    if unworded := _unworded_totals(table.lines[data], values[data], [gap[data] for gap in gaps.values()]):
        aside = np.concatenate([aside, list(unworded)])
        return unworded | find_totals(spool, suspects, numeric, described, aside)
    fates |= _afterwords(table, values, fates, [plan.at for plan in plans], others)
    left = ~np.isin(table.lines, [line for line, fate in fates.items() if fate.aside])
    return _doubts(table.where(left), values[left]) | fates


def _gaps(column: pa.Array) -> np.ndarray:
    marked = pc.is_in(column, pa.array(NULL_MARKERS | {"*", "**"}))
    return pc.or_(column.is_null(), marked).to_numpy(zero_copy_only=False)


def _adds_up(total: np.ndarray, parts: np.ndarray) -> tuple[bool, bool]:
    """Whether most of the row's figures are the sums of the parts, and whether chance is ruled out."""
    stated = np.isfinite(total) & (total != 0)
    equal = stated & np.isclose(total, np.nansum(parts, axis=0), 1e-12, 1e-6)
    most = bool(equal.any() and equal.sum() * 2 >= stated.sum())
    # Small or round figures add up by chance, and so does one that is merely repeated.
    several = (np.nan_to_num(parts) != 0).sum(axis=0) > 1
    uneven = (total % 1 != 0) | ((abs(total) > 100) & (total % 50 != 0))
    return most, most and bool((equal & several & uneven).any() or (equal & several).sum() > 1)


def _unworded_totals(lines: np.ndarray, values: np.ndarray, gaps: list[np.ndarray]) -> dict[int, Fate]:
    """Rows that lack a label which all others have, as ROLLUP writes them, if every one of them adds up."""
    for gap in gaps:
        places = np.flatnonzero(gap).tolist()
        # A row with details that the others lack, such as an order above its lines, is more than a sum.
        if not 0 < len(places) * 2 < len(lines) or any(
            (other[~gap].all() > other[gap].all()) for other in gaps
        ):
            continue
        fates, telling, start = {}, False, 0
        for at in places:
            whole = at == len(lines) - 1 and _adds_up(values[at], values[~gap])[0]
            agrees, sure = _adds_up(values[at], values[~gap] if whole else values[start:at])
            if not agrees:
                break
            fates[int(lines[at])] = Fate.TOTAL if whole else Fate.SUBTOTAL
            telling, start = telling or sure, at + 1
        if telling and start == len(lines) > 3:  # the last group is summed too
            return fates
    return {}


def _afterwords(
    table: Batch, values: np.ndarray, fates: dict[int, Fate], columns: list[int], others: list[int]
) -> dict[int, Fate]:
    """Tax, minimum, maximum and the like, under a total of everything above it."""
    summed = np.isin(table.lines, [line for line, fate in fates.items() if fate.aside])
    for at in np.flatnonzero(summed):
        later = [fates.get(line) for line in table.lines[at + 1 : at + 2 + _MOST_AFTERWORDS].tolist()]
        if not 0 < len(later) <= _MOST_AFTERWORDS or Fate.SUBTOTAL in later:
            continue
        above = ~summed & (table.lines < table.lines[at])
        if not _adds_up(values[at], values[above])[0]:
            continue
        complete = [c for c in columns if not table.columns[c].filter(pa.array(above)).null_count]
        labels = [c for c in complete if c in others] or complete
        below = table.where(~summed & (table.lines > table.lines[at])).rows()
        if all(
            (not all(row.cells[c] for c in labels) and sum(bool(row.cells[c]) for c in others) <= 1)
            or _STATISTIC.fullmatch(contents(row.cells)[0])
            for row in below
        ):
            return {int(table.lines[at]): Fate.TOTAL} | {row.line: Fate.FOOTER for row in below}
    return {}


def _doubts(table: Batch, values: np.ndarray) -> dict[int, Fate]:
    """Rows that may be no data, where nothing proves it: `World` over its countries, or a heading."""
    doubts = {}
    for at, rest in ((0, values[1:]), (-1, values[:-1])):
        if len(rest) > 2 and _adds_up(values[at], rest)[1]:
            doubts[int(table.lines[at])] = Fate.LIKE_TOTAL
    present = np.column_stack([column.is_valid().to_numpy(zero_copy_only=False) for column in table.columns])
    used = present.sum(axis=1)
    lone = (used == 1) & np.append(used[1:] > 2, False)
    if lone.any():
        rows = table.where(lone).rows()
        doubts |= {row.line: Fate.LONE_LABEL for row in rows if kind_of(contents(row.cells)[0]) == "text"}
    return doubts
