"""Finds total, subtotal and average rows. A label suggests one, and the arithmetic must confirm it."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.tables.grid import Batch, Row
from agent.tables.layout.cells import AVERAGE_WORDS, CJK_TOTAL_WORDS, TOTAL_WORDS, contents, kind_of
from agent.tables.layout.scan import Scan
from agent.tables.notes import RowOutcome
from agent.tables.spool import Spool
from agent.tables.values.columns import ColumnPlan
from agent.tables.values.numbers import to_numbers
from agent.tables.values.shapes import NULL_MARKERS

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


def numbers_of(batch: Batch, numeric: list[ColumnPlan]) -> np.ndarray:
    return np.column_stack(
        [to_numbers(batch.columns[p.at], p.decimal, p.negative_side, p.scaled) for p in numeric]
    )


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


REPORT_CELLS = (
    1_000_000  # a larger table was not laid out for reading, and only its labelled totals are sought
)
_MOST_COLUMNS = 40
_MOST_AFTERWORDS = 10
_ROUNDING = 0.005  # the share by which rounded parts may miss their total
_STATISTIC = re.compile(r"(?i)total: .*|(min|max)(imum)?|median|count|std\.? ?dev\.?|standard deviation")


def find_summaries(
    spool: Spool, plans: list[ColumnPlan], seen: Scan, suspects: np.ndarray, aside: np.ndarray
) -> dict[int, RowOutcome]:
    """`plans` and `seen` are of the table without the `suspects`, whose labels or bare numbers mark them."""
    numeric = [plan for plan in plans if plan.numbers][-_MOST_COLUMNS:]
    if not numeric:
        return {}
    data_rows = max(seen.filled[plan.at] for plan in numeric)
    others = [plan.at for plan in plans if not plan.numbers]
    described = [at for at in others if seen.filled[at] >= data_rows]
    outcomes = find_totals(spool, suspects, numeric, described, aside)
    if spool.rows * spool.width > REPORT_CELLS:
        return outcomes
    table = spool.whole(aside)
    values = numbers_of(table, numeric)
    gaps = {at: _gaps(table.columns[at]) for at in others[:_MOST_COLUMNS]}
    data = ~np.isin(table.lines, suspects)
    if unworded := _unworded_totals(table.lines[data], values[data], [gap[data] for gap in gaps.values()]):
        aside = np.concatenate([aside, list(unworded)])
        return unworded | find_totals(spool, suspects, numeric, described, aside)
    outcomes |= _afterwords(table, values, outcomes, [plan.at for plan in plans], others)
    left = ~np.isin(table.lines, [line for line, outcome in outcomes.items() if outcome.aside])
    return _doubts(table.where(left), values[left]) | outcomes


def _gaps(column: pa.Array) -> np.ndarray:
    marked = pc.is_in(column, pa.array(NULL_MARKERS | {"*", "**"}))
    return pc.or_(column.is_null(), marked).to_numpy(zero_copy_only=False)


def _adds_up(total: np.ndarray, parts: np.ndarray, slack: float = 1e-12) -> tuple[bool, bool]:
    """Whether most of the row's figures are the sums of the parts, and whether chance is ruled out."""
    stated = np.isfinite(total) & (total != 0)
    equal = stated & np.isclose(total, np.nansum(parts, axis=0), slack, 1e-6)
    most = bool(equal.any() and equal.sum() * 2 >= stated.sum())
    # Small or round figures add up by chance, and so does one that is merely repeated.
    several = (np.nan_to_num(parts) != 0).sum(axis=0) > 1
    uneven = (total % 1 != 0) | ((abs(total) > 100) & (total % 50 != 0))
    return most, most and bool((equal & several & uneven).any() or (equal & several).sum() > 1)


def _unworded_totals(lines: np.ndarray, values: np.ndarray, gaps: list[np.ndarray]) -> dict[int, RowOutcome]:
    """Rows that lack a label which all others have, as ROLLUP writes them, if every one of them adds up."""
    for gap in gaps:
        places = np.flatnonzero(gap).tolist()
        # A row with details that the others lack, such as an order above its lines, is more than a sum.
        if not 0 < len(places) * 2 < len(lines) or any(
            (other[~gap].all() > other[gap].all()) for other in gaps
        ):
            continue
        outcomes, telling, start = {}, False, 0
        for at in places:
            whole = at == len(lines) - 1 and _adds_up(values[at], values[~gap])[0]
            agrees, sure = _adds_up(values[at], values[~gap] if whole else values[start:at])
            if not agrees:
                break
            outcomes[int(lines[at])] = RowOutcome.TOTAL if whole else RowOutcome.SUBTOTAL
            telling, start = telling or sure, at + 1
        if telling and start == len(lines) > 3:  # the last group is summed too
            return outcomes
    return {}


def _afterwords(
    table: Batch, values: np.ndarray, outcomes: dict[int, RowOutcome], columns: list[int], others: list[int]
) -> dict[int, RowOutcome]:
    """Tax, minimum, maximum and the like, under a total of everything above it."""
    summed = np.isin(table.lines, [line for line, outcome in outcomes.items() if outcome.aside])
    for at in np.flatnonzero(summed):
        later = [outcomes.get(line) for line in table.lines[at + 1 : at + 2 + _MOST_AFTERWORDS].tolist()]
        if not 0 < len(later) <= _MOST_AFTERWORDS or RowOutcome.SUBTOTAL in later:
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
            return {int(table.lines[at]): RowOutcome.TOTAL} | {row.line: RowOutcome.FOOTER for row in below}
    return {}


def _doubts(table: Batch, values: np.ndarray) -> dict[int, RowOutcome]:
    """Rows that may be no data, where nothing proves it: `World` over its countries, or a heading."""
    doubts = {}
    for at, rest in ((0, values[1:]), (-1, values[:-1])):
        if len(rest) > 2 and _adds_up(values[at], rest, _ROUNDING)[1]:
            exact = _adds_up(values[at], rest)[0]
            doubts[int(table.lines[at])] = RowOutcome.LIKE_TOTAL if exact else RowOutcome.FALSE_TOTAL
    present = np.column_stack([column.is_valid().to_numpy(zero_copy_only=False) for column in table.columns])
    used = present.sum(axis=1)
    lone = (used == 1) & np.append(used[1:] > 2, False)
    if lone.any():
        rows = table.where(lone).rows()
        doubts |= {
            row.line: RowOutcome.LONE_LABEL for row in rows if kind_of(contents(row.cells)[0]) == "text"
        }
    return doubts
