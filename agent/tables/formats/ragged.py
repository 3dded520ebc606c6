"""Repairs or rejects rows that have more or fewer fields than the header."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from agent.tables.grid import Row
from agent.tables.layout.cells import TYPED, CellKind, filled, fit, is_remark, kind_of
from agent.tables.notes import RowLog, RowOutcome

_MOST_UNFITTED = 200


class Fitter:
    """Brings rows to the table's width, and rejects those that can be read in no way or in several."""

    def __init__(self, width: int, kinds: list[CellKind], separator: str, row_log: RowLog) -> None:
        self.width = width
        self.kinds: list[CellKind] = [kinds[at] if at < len(kinds) else "empty" for at in range(width)]
        self.separator = separator
        self.row_log = row_log
        self.short: list[int] = []  # not yet in the row log: some will turn out to be footers or totals
        self.unfitted: list[Row] = []  # the first few that were left out

    def fitted(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            cells = row.cells
            if len(cells) == self.width:
                yield row
            elif len(inner := self._unwrapped(cells)) == self.width and self._is_in_place(inner):
                self.row_log.add(RowOutcome.UNWRAPPED, [row.line])
                yield Row(row.line, inner)
            elif len(cells) < self.width:
                if filled(cells):
                    self.short.append(row.line)
                yield Row(row.line, cells + [""] * (self.width - len(cells)))
            elif self._splits_a_number(cells):
                self._leave_out(row, RowOutcome.LONG)
            elif not filled(cells[self.width :]) and not fit(cells, self.kinds)[1]:
                yield Row(row.line, cells[: self.width])
            elif self._is_prose(cells):
                self._leave_out(row, RowOutcome.REMARK)
            elif len(readings := self._readings(cells)) == 1:
                self.row_log.add(readings[0][0], [row.line])
                yield Row(row.line, readings[0][1])
            elif not filled(cells[self.width :]):
                yield Row(row.line, cells[: self.width])
            else:
                self._leave_out(row, RowOutcome.LONG)

    def _leave_out(self, row: Row, outcome: RowOutcome) -> None:
        self.row_log.add(outcome, [row.line])
        if len(self.unfitted) < _MOST_UNFITTED:
            self.unfitted.append(row)

    def _unwrapped(self, cells: list[str]) -> list[str]:
        """Excel quotes the whole of a line that it had put into one cell, if it holds a quote mark."""
        wrapped = len(cells) == 1 and '"' in cells[0] and "\n" not in cells[0]
        return next(csv.reader(cells, delimiter=self.separator)) if wrapped else []

    def _splits_a_number(self, cells: list[str]) -> bool:
        """An unquoted 1,000 can push a blank off the end of the row, which then seems to fit."""
        return self.separator == "," and any(
            kind == "number" != after
            and re.fullmatch(r"\W*\d{1,3},\d{3}(\.\d+)?", ",".join(cells[at : at + 2]))
            for at, (kind, after) in enumerate(pairwise(self.kinds))
        )

    def _is_prose(self, cells: list[str]) -> bool:
        wordy = "number" in self.kinds and all(kind_of(cell) == "text" for cell in cells)
        sentence = wordy and len(" ".join(cells).split()) > len(cells) + 2
        return sentence or (is_remark(cells) and not fit(cells, self.kinds)[0])

    def _is_in_place(self, cells: list[str]) -> bool:
        pairs = zip(map(kind_of, cells), self.kinds, strict=True)
        return not fit(cells, self.kinds)[1] and not any(a in TYPED and b == "text" for a, b in pairs)

    def _readings(self, cells: list[str]) -> list[tuple[RowOutcome, list[str]]]:
        """The ways to lose the extra fields that put every number and date in its column."""
        extra = len(cells) - self.width
        readings = []
        for at, kind in enumerate(self.kinds):
            parts = cells[at : at + extra + 1]
            if kind == "text" and all(kind_of(part) == "text" for part in parts):
                joined = (self.separator + " " * (self.separator == ",")).join(parts)
                readings.append((RowOutcome.REJOINED, [*cells[:at], joined, *cells[at + extra + 1 :]]))
        if self.kinds[-1] in TYPED and all(kind_of(cell) not in TYPED for cell in cells[self.width :]):
            readings.append((RowOutcome.CLIPPED, cells[: self.width]))
        return [(outcome, cells) for outcome, cells in readings if self._is_in_place(cells)]
