"""The numbers that prose may give: those in a source, and those that follow from a result in one step."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from statistics import fmean, median
from typing import Literal

from agent.report.figures.numbers import Figure, read_figures
from agent.report.results import Section, is_number

_LARGEST_FRACTION = 10  # a growth of 2.5 is 250%, but a count of 25 is not 2,500%
_LEADING_ROWS = 10
_FEW_CELLS = 40
_FEW_COLUMNS = 4


@dataclass(frozen=True)
class Fact:
    value: float
    # A `name` is a year or an identifier, and is never rounded. A `ratio` of 0.5 is 50%, never 0.5%.
    kind: Literal["stated", "name", "amount", "ratio"] = "stated"
    rows: frozenset[int] = frozenset()  # that it is about; none for the table as a whole
    column: int | None = None

    def is_given_by(self, figure: Figure) -> bool:
        size = abs(self.value)
        if figure.negative and self.value > 0 and self.kind == "stated":
            return False
        if self.kind == "name":
            return not figure.percent and any(reading.size == size for reading in figure.readings)
        if self.kind == "ratio":
            return figure.fits_percent(size) or (not figure.percent and figure.fits(size))
        is_fraction = size <= (_LARGEST_FRACTION if figure.percent else 1)
        return figure.fits(size) or (is_fraction and figure.fits_percent(size))


def facts_in(texts: Iterable[str]) -> Iterator[Fact]:
    for text in texts:
        for whole in read_figures(text):
            for figure in (whole, *whole.parts):
                for reading in figure.readings:
                    value = -reading.size if figure.negative else reading.size
                    yield Fact(value, "name" if figure.is_year else "stated")
                    if figure.percent:
                        yield Fact(value / 100)


class TableFacts:
    """`whole` says that no row is left out, without which there is no total."""

    def __init__(self, table: Section, whole: bool) -> None:
        shown = table.formatted()
        self.cells: list[Fact] = []
        # The model calculates with the rounded values that it sees.
        self._columns: dict[int, dict[int, float]] = {}
        self._whole = whole
        for row, values in enumerate(table.rows):
            for column, value in enumerate(values):
                about = frozenset([row])
                if is_number(value) and (table.is_named_values or table.is_measure(column)):
                    rounded = float(shown[row][column].replace(",", ""))
                    self._columns.setdefault(column, {})[row] = rounded
                    self.cells += [Fact(size, "stated", about, column) for size in {value, rounded}]
                elif is_number(value):
                    self.cells.append(Fact(value, "name", about, column))
                else:
                    found = facts_in([shown[row][column]])
                    self.cells += [Fact(fact.value, fact.kind, about, column) for fact in found]

    def derived(self, rows: Set[int], groups: list[list[int]]) -> Iterator[Fact]:
        """Any two of many rows would give almost any figure, so only `rows` are freely compared."""
        totals = []
        for column, values in self._columns.items():
            yield from self._down(column, values, sorted(rows & values.keys()))
            yield from self._by_group(
                column, values, [group for group in groups if rows & {*group}] or groups
            )
            totals += [sum(values.values())] if self._whole else []
        if len(self._columns) > _FEW_COLUMNS:  # nor are any two of many columns
            return
        for first, second in combinations(totals, 2):
            yield from _compared(first, second, frozenset(), None)
        for (_, left), (column, right) in combinations(self._columns.items(), 2):
            shared = sorted(left.keys() & right.keys())
            is_small = len(shared) * len(self._columns) <= _FEW_CELLS
            for row in shared if is_small and not rows else rows & {*shared}:
                yield from _compared(left[row], right[row], frozenset([row]), column)
            for weights in (left, right) if self._whole else ():  # a mean of means
                if weight := sum(
                    weights[row] for row in shared if weights[row] % 1 == 0 and weights[row] > 0
                ):
                    yield Fact(sum(left[row] * right[row] for row in shared) / weight, "amount")

    def _by_group(self, column: int, values: dict[int, float], groups: list[list[int]]) -> Iterator[Fact]:
        if not self._whole:
            return
        sums = {
            frozenset(group): sum(values.get(row, 0) for row in group) for group in groups[:_LEADING_ROWS]
        }
        for rows, subtotal in sums.items():
            yield from (Fact(size, "amount", rows, column) for size in (subtotal, subtotal / len(rows)))
            if total := sum(values.values()):
                yield Fact(subtotal / total, "ratio", rows, column)
                yield from (
                    Fact(values[row] / subtotal, "ratio", frozenset([row]), column)
                    for row in rows & values.keys()
                    if subtotal
                )
        for first, second in combinations(sums, 2):
            if not first & second:
                yield from _compared(sums[first], sums[second], first | second, column)

    def _down(self, column: int, values: dict[int, float], chosen: list[int]) -> Iterator[Fact]:
        order, ranked = list(values), sorted(values, key=values.__getitem__, reverse=True)
        total, mean = sum(values.values()), fmean(values.values())
        pairs = {(order[0], order[-1]), (ranked[0], ranked[-1]), *pairwise(ranked[:2]), *pairwise(order)}
        for first, second in pairs | {*combinations(chosen[:_LEADING_ROWS], 2)}:
            if first != second:
                yield from _compared(values[first], values[second], frozenset([first, second]), column)
        for row, value in values.items():
            yield from _restated(value, frozenset([row]), column)
        groups = [[row] for row in order] + [chosen] * bool(chosen)
        groups += accumulate([row] for row in ranked[: min(_LEADING_ROWS, len(ranked) - 1)])
        for group in groups:
            part, about = sum(values[row] for row in group), frozenset(group)
            yield Fact(part, "amount", about, column) if group[1:] else Fact(part, "stated", about, column)
            if self._whole and total and len(group) < len(values):
                yield Fact(part / total, "ratio", about, column)
                if len(values) - len(group) > 1 and (group[1:] or group[0] in (*chosen, ranked[0])):
                    yield Fact(total - part, "amount", about, column)
                    yield Fact(1 - part / total, "ratio", about, column)
        if self._whole and len(values) > 1:
            yield from (Fact(size, "amount") for size in (total, mean, median(values.values())))
            for row in chosen:
                yield Fact(values[row] - mean, "amount", frozenset([row]), column)
                yield from _ratios(values[row], mean, frozenset([row]), column)


def _restated(value: float, rows: frozenset[int], column: int) -> Iterator[Fact]:
    """A factor as a change, a share as its rest or as "1 in 6", and a correlation as the share explained."""
    if 0 < value < _LARGEST_FRACTION and value % 1:
        yield Fact(value - 1, "ratio", rows, column)
    if 0.001 < abs(value) < 1:
        yield Fact(value**2, "ratio", rows, column)
        yield Fact(1 / value, "amount", rows, column)


def _compared(first: float, second: float, rows: frozenset[int], column: int | None) -> Iterator[Fact]:
    yield Fact(first - second, "amount", rows, column)
    yield Fact(first + second, "amount", rows, column)
    yield from _ratios(first, second, rows, column)
    yield from _ratios(second, first, rows, column)


def _ratios(value: float, base: float, rows: frozenset[int], column: int | None) -> Iterator[Fact]:
    if base:
        yield Fact(value / base, "ratio", rows, column)
        yield Fact(value / base - 1, "ratio", rows, column)
