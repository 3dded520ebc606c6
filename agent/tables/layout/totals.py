"""Finds total, subtotal and average rows. A label suggests one, and the arithmetic must confirm it."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from agent.tables.grid import Batch, Row
from agent.tables.layout.cells import AVERAGE_WORDS, CJK_TOTAL_WORDS, TOTAL_WORDS, kind_of
from agent.tables.layout.outline.sums import numbers_of
from agent.tables.notes import RowOutcome
from agent.tables.spool import Spool
from agent.tables.values.columns import ColumnPlan

_TOTAL = re.compile(rf"\W*({TOTAL_WORDS}|{CJK_TOTAL_WORDS})(\W*|: .*)", re.IGNORECASE)
_OF_A_GROUP = re.compile(rf"({TOTAL_WORDS})\W.*|.*\W({TOTAL_WORDS})\W*", re.IGNORECASE)
_AVERAGE = re.compile(rf"\W*({AVERAGE_WORDS})\W*", re.IGNORECASE)
_MOST_GROUPS = 100  # that one subtotal may span


@dataclass
class _Suspect:
    line: int
    label: str  # "" if it has none
    outright: bool  # the label says "total" and nothing else
    leads: bool  # the label is its first value, and its only text
    sparse: bool  # it lacks values that the rows of data have

    @classmethod
    def of(cls, row: Row, described: list[int]) -> "_Suspect":
        texts = [cell for cell in row.cells if kind_of(cell) == "text"]
        outright = [cell for cell in texts if _TOTAL.fullmatch(cell) or _AVERAGE.fullmatch(cell)]
        sparse = any(not row.cells[at] for at in described)
        leads = texts == [next(filter(None, row.cells))] and (sparse or row.cells[0] == texts[0])
        return cls(row.line, next(iter(outright + texts), ""), bool(outright), leads, sparse)


def find_totals(
    spool: Spool, lines: np.ndarray, numeric: list[ColumnPlan], described: list[int], aside: np.ndarray
) -> dict[int, RowOutcome]:
    """`numeric` are the columns of numbers; `described` are the others with no gaps."""
    if not len(lines):
        return {}
    suspects = spool.pick(lines)
    rows = [_Suspect.of(row, described) for row in suspects.rows()]
    values = numbers_of(suspects, numeric)
    before = _running_sums(spool, numeric, suspects.lines, np.concatenate([aside, suspects.lines]))
    own = _tallies(values)
    vague = np.array([not (row.outright or row.sparse) for row in rows])[:, None, None]
    vague_before = np.concatenate([before[:1] * 0, np.cumsum(own * vague, axis=0)])

    outcomes: dict[int, RowOutcome] = {}
    alike: set[int] = set()  # lines that do not add up, though they have a total's size
    starts = [np.zeros_like(before[0])]
    acquitted = np.zeros_like(before[0])  # suspects that turned out to be data
    for at, row in enumerate(rows):
        # Where the word is an everyday value, such as a rating of Average, stop doing sums on it.
        if at > 200 + 3 * len(outcomes) and at < len(rows) - 10 and not (row.outright and row.sparse):
            acquitted = acquitted + own[at]
            continue
        here = before[at] + acquitted
        rest = before[-1] - before[at]
        # The whole table, either way round; then the groups above it, and the group below it.
        whole = [here + rest, here + rest + vague_before[-1] - vague_before[at + 1], here]
        groups = [here - start for start in starts[-_MOST_GROUPS:]] + [before[at + 1] - before[at]]
        if _agrees(row, values[at], np.array(whole + groups)):
            is_whole = _agrees(row, values[at], np.array(whole[:2]))
            outcomes[row.line] = RowOutcome.TOTAL if is_whole else RowOutcome.SUBTOTAL
            if _AVERAGE.fullmatch(row.label):
                outcomes[row.line] = RowOutcome.AVERAGE
            starts.append(here)
        else:
            acquitted = acquitted + own[at]
            above = before[at] - before[at - 1] if at else before[at]
            at_an_end = not before[at, 1].any() or not rest[1].any()
            if _is_like_total(row, values[at], before[-1], above, at_an_end):
                alike.add(row.line)
    return _on_balance(rows, outcomes, alike)


def _tallies(values: np.ndarray) -> np.ndarray:
    """For each row: its values, and a one for each that is there."""
    present = np.isfinite(values)
    return np.stack([np.where(present, values, 0), present], axis=1)


def _running_sums(
    spool: Spool, numeric: list[ColumnPlan], lines: np.ndarray, without: np.ndarray
) -> np.ndarray:
    """The sums and counts of the data above each of the lines, and last of the whole table."""

    def between(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        stretches, firsts = np.unique(np.searchsorted(lines, batch.lines), return_index=True)
        return stretches, np.add.reduceat(_tallies(numbers_of(batch, numeric)), firsts, axis=0)

    sums = np.zeros((len(lines) + 1, 2, len(numeric)))
    for stretches, tallies in spool.map(between, without):
        sums[stretches] += tallies
    return np.cumsum(sums, axis=0)


def _agrees(row: _Suspect, values: np.ndarray, stretches: np.ndarray) -> bool:
    sums, counts = stretches[:, 0], stretches[:, 1]
    stated = np.isfinite(values) & (values != 0)
    values = np.where(stated, values, 0)
    whole = values == np.round(values)
    step = np.where(whole, 1, np.where(np.isclose(values, np.round(values, 1), 0, 1e-9), 0.1, 0.01))
    if _AVERAGE.fullmatch(row.label):
        close = abs(sums / np.maximum(counts, 1) - values) <= np.minimum(step * 0.51, abs(values) * 0.01)
    else:
        # The parts may have been rounded after they were added up.
        rounding = step * (np.sqrt(abs(counts)) + 0.5) if row.outright else np.where(whole, 0, 0.011)
        close = abs(sums - values) <= np.minimum(rounding, abs(values) * 0.002) + abs(values) * 1e-9
    marked = bool(row.label) and (row.outright or row.sparse)
    close &= stated & (counts >= (1 if marked else 2))
    matches = close.sum(axis=1)
    # A year or a price may well equal the mean, or the one row above. Then nothing may disagree.
    by_chance = (counts.max(axis=1) < 2) | (bool(_AVERAGE.fullmatch(row.label)) and not row.leads)
    matches[by_chance & (matches < stated.sum())] = 0
    close &= (matches > 0)[:, None]
    # Small whole numbers add up by chance. Prices and rates don't add up at all.
    telling = (matches > 1) | (close & (~whole | (abs(values) >= 100))).any(axis=1)
    most = (matches > 0) & (matches * 2 >= stated.sum())
    return bool((telling | most).any() if marked else (telling & most).any())


def _is_like_total(
    row: _Suspect, values: np.ndarray, whole: np.ndarray, group: np.ndarray, at_an_end: bool
) -> bool:
    """A stale total still weighs about as much as all the data, and a subtotal as its group."""
    stated = np.isfinite(values) & (values != 0)
    heavy = at_an_end & (whole[1] > 1) & (abs(values) * 2 > abs(whole[0]))
    near = row.leads & (group[1] > 1) & np.isclose(values, group[0], rtol=0.05)
    marked = row.leads or row.sparse or row.outright
    return bool(marked and 0 < stated.sum() <= 2 * (stated & (heavy | near)).sum())


def _on_balance(
    rows: list[_Suspect], outcomes: dict[int, RowOutcome], alike: set[int]
) -> dict[int, RowOutcome]:
    """A label that recurs and seldom adds up is a value, such as a customer called Total."""
    seen = Counter(row.label for row in rows)
    agreed = Counter(row.label for row in rows if row.line in outcomes)
    result = {}
    for row in rows:
        is_value = seen[row.label] > 2 and agreed[row.label] * 2 < seen[row.label]
        if row.line in outcomes and (not is_value or (row.sparse and outcomes[row.line] == RowOutcome.TOTAL)):
            result[row.line] = outcomes[row.line]
        elif row.outright and _TOTAL.fullmatch(row.label) and row.label.lower() != "all":
            result[row.line] = RowOutcome.FALSE_TOTAL
        elif row.leads and (row.sparse or outcomes) and not is_value and _OF_A_GROUP.fullmatch(row.label):
            result[row.line] = RowOutcome.FALSE_TOTAL  # `Total expenses`, where its place says so too
        elif row.line in alike and not is_value and (row.label or seen[row.label] == 1):
            result[row.line] = RowOutcome.FALSE_TOTAL
    return result
