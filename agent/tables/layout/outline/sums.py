"""A table held in memory as figures, and whether a row is the sum of a run of other rows."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.tables.grid import Batch
from agent.tables.layout.cells import kind_of
from agent.tables.values.columns import ColumnPlan
from agent.tables.values.numbers import to_numbers
from agent.tables.values.shapes import NULL_MARKERS

Run = tuple[int, int]  # the place of its first row, and the one after its last

_NO_VALUE = pa.array(NULL_MARKERS | {"*", "**"})


def numbers_of(batch: Batch, numeric: list[ColumnPlan]) -> np.ndarray:
    return np.column_stack(
        [to_numbers(batch.columns[p.at], p.decimal, p.negative_side, p.scaled, p.flagged) for p in numeric]
    )


@dataclass
class Figures:
    table: Batch
    values: np.ndarray  # of the columns of numbers, with NaN for none
    present: np.ndarray  # whether each cell of the table holds something

    @classmethod
    def of(cls, table: Batch, numeric: list[ColumnPlan]) -> "Figures":
        present = [pc.and_(c.is_valid(), pc.invert(pc.is_in(c, _NO_VALUE))) for c in table.columns]
        masks = [each.to_numpy(zero_copy_only=False) for each in present]
        return cls(table, numbers_of(table, numeric), np.column_stack(masks))

    def texts(self, at: int) -> dict[int, str]:
        """A row's cells of text, by column."""
        return {column: cell for column, cell in self.cells(at).items() if kind_of(cell) == "text"}

    def label(self, at: int) -> str:
        return " ".join(self.texts(at).values())

    def only_figure(self, at: int) -> int | None:
        """If the row has one and it is whole, alone in a cell or among words."""
        figures = set(re.findall(r"\d[\d.,]*", " ".join(self.cells(at).values())))
        return int(re.sub(r"[.,]00?$|[.,]", "", figures.pop())[:18]) if len(figures) == 1 else None

    def cells(self, at: int) -> dict[int, str]:
        return {c: self.table.columns[c][at].as_py() for c in np.flatnonzero(self.present[at]).tolist()}


def agree(row: np.ndarray, sums: np.ndarray, slack: float = 1e-12) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `sums`: whether it has most of the row's figures, and which of them it has."""
    stated = np.isfinite(row) & (row != 0)
    cent = np.where(row == np.round(row), 1e-6, np.minimum(0.011, abs(row) * 0.0005))
    equal = stated & (abs(sums - row) <= cent + abs(row) * slack)
    return equal.any(axis=-1) & (equal.sum(axis=-1) * 2 >= stated.sum()), equal


def beyond_chance(row: np.ndarray, equal: np.ndarray) -> np.ndarray:
    """Small or round figures add up by chance, unless several do."""
    uneven = (abs(row - np.round(row * 2) / 2) > 1e-9) | ((abs(row) > 100) & (np.nan_to_num(row) % 50 != 0))
    return np.asarray((equal & uneven).any(axis=-1) | (equal.sum(axis=-1) > 1))


class Sums:
    """Running totals over the rows that are taken for records."""

    def __init__(self, values: np.ndarray, records: np.ndarray) -> None:
        self.values, self.records = values, records
        self.bounds = np.flatnonzero(~records)  # where a run may begin or end
        parts = np.where(np.isfinite(values) & records[:, None], values, 0)
        self._sums, self._parts, self.counts = (
            np.concatenate([np.zeros_like(each[:1], float), np.cumsum(each, axis=0)])
            for each in (parts, parts != 0, records)
        )

    def count(self, run: Run) -> int:
        return int(self.counts[run[1]] - self.counts[run[0]])

    def is_whole(self, run: Run) -> bool:
        return self.count(run) == self.counts[-1]

    def outweighs(self, at: int, run: Run) -> bool:
        """Whether the row is large enough to take in the run."""
        return bool((abs(self.values[at]) > 0.9 * abs(self._sums[run[1]] - self._sums[run[0]])).any())

    def find(self, at: int, runs: list[Run], slack: float = 1e-12) -> tuple[Run | None, bool]:
        """The first of the runs that adds up to the row, and whether that cannot be chance."""
        starts, ends = np.array(runs, int).reshape(-1, 2).T
        most, equal = agree(self.values[at], self._sums[ends] - self._sums[starts], slack)
        if not most.any():
            return None, False
        first = int(most.argmax())
        several = self._parts[ends[first]] - self._parts[starts[first]] > 1  # else it is merely repeated
        return runs[first], bool(beyond_chance(self.values[at], equal[first] & several))

    def describes(self, at: int, run: Run) -> bool:
        """Whether the row is the mean, the least or the greatest of the run."""
        parts = np.ma.masked_invalid(self.values[slice(*run)][self.records[slice(*run)]])
        if not len(parts):
            return False
        statistics = np.ma.stack([parts.mean(axis=0), parts.min(axis=0), parts.max(axis=0)]).filled(np.nan)
        most, equal = agree(self.values[at], statistics)
        return bool((most & (equal == (np.nan_to_num(self.values[at]) != 0)).all(axis=1)).any())

    def near(self, at: int, depth: int) -> list[Run]:
        """The runs that end above the row or start below it, out to so many bounds, and then the whole."""
        bounds = self.bounds
        size, cut = len(self.values), int(np.searchsorted(bounds, at))
        reach = 4 * depth + 4  # bounds may follow one another
        above = [(start, at) for start in [*bounds[max(cut - reach, 0) : cut][::-1].tolist(), 0]]
        below = [(at + 1, end) for end in [*bounds[cut : cut + reach].tolist(), size] if end > at]
        runs = []
        for side in (above, below):
            by_count = {self.count(run): run for run in reversed(side)}
            runs.append([by_count[count] for count in sorted(by_count) if count][:depth])
        return [*runs[0][:1], *runs[1][:1], *runs[0][1:], *runs[1][1:], (0, size)]
