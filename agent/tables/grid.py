"""`Grid`, which every format yields: a header, and batches of cells that have no types yet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from agent.tables.notes import RowLog
from agent.tables.types import Loss, Note, OpenPoint, SheetChoices

# Ends a number that the file stored as a number, so that no decimal mark is ever guessed for it.
STORED_NUMBER = "\x01"
_BATCH_CELLS = 500_000

Advance = Callable[[float], None]


class Row(NamedTuple):
    line: int
    cells: list[str]


class OpenEnd(NamedTuple):
    """A text file's last line, which neither a line end nor a quote mark closes."""

    line: int
    in_quotes: bool


class Sum(NamedTuple):
    """A formula that adds up cells of its own column, between these lines."""

    column: int
    first: int
    last: int


class Emptied(NamedTuple):
    """Cells of a column for which the file gives no value, though they are not blank."""

    column: int
    lines: list[int]
    cause: str  # the key of a message that follows "cells with"
    lost: bool  # there is a value to be had


@dataclass
class Batch:
    columns: list[pa.Array]  # text with null for an empty cell, unless the grid is typed
    lines: np.ndarray  # where each row starts in the file; rises strictly

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Batch":
        cells = zip_longest(*(row.cells for row in rows))
        columns = [pa.array([cell or None for cell in column], pa.string()) for column in cells]
        return cls(columns, np.array([row.line for row in rows], np.int64))

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        if len(batches) == 1:
            return batches[0]
        columns = zip(*(batch.columns for batch in batches), strict=True)
        lines = np.concatenate([batch.lines for batch in batches])
        return cls([pa.concat_arrays(parts) for parts in columns], lines)

    def where(self, mask: np.ndarray) -> "Batch":
        if mask.all():
            return self
        positions = pa.array(np.flatnonzero(mask))
        return Batch([column.take(positions) for column in self.columns], self.lines[mask])

    def widened(self, width: int) -> "Batch":
        padding = [pa.nulls(len(self.lines), pa.string())] * (width - len(self.columns))
        return Batch(self.columns + padding, self.lines)

    def rows(self) -> list[Row]:
        cells = zip(*(column.to_pylist() for column in self.columns), strict=True)
        return [
            Row(line, [cell or "" for cell in row])
            for line, row in zip(self.lines.tolist(), cells, strict=True)
        ]


@dataclass
class Grid:
    """One table of a file. `names`, `row_log` and `notes` are complete once `batches` is used up."""

    names: list[str]
    batches: Iterable[Batch]
    row_log: RowLog
    sheet: str | None = None
    notes: list[Note] = field(default_factory=list)
    layout: dict[str, Any] = field(default_factory=dict)  # encoding, separator and header_row, as found
    header_rows: list[list[str]] = field(default_factory=list)  # as written, to know them if they recur
    title_rows: list[list[str]] = field(default_factory=list)  # likewise, as on every page of a report
    short_lines: list[int] = field(default_factory=list)  # rows that had too few fields
    spare: set[int] = field(default_factory=set)  # columns that are not worth a word if they are empty
    hours: set[int] = field(default_factory=set)  # columns of durations
    losses: list[Loss] = field(default_factory=list)  # those that are not in the row log
    open_points: list[OpenPoint] = field(default_factory=list)
    emptied: list[Emptied] = field(default_factory=list)
    chosen: SheetChoices = field(default_factory=SheetChoices)
    above: list[Row] = field(default_factory=list)  # the rows before those of `batches`, as saved
    header_lines: list[int] = field(default_factory=list)
    unfitted: list[Row] = field(default_factory=list)  # some rows that `batches` leaves out
    # What the format knows of the columns, by position:
    units: dict[int, str] = field(default_factory=dict)
    mixed_units: dict[int, list[str]] = field(default_factory=dict)  # these are written into the cells
    partly_marked: set[int] = field(default_factory=set)  # likewise: some cells have a unit, and some none
    percentages: set[int] = field(default_factory=set)  # fractions that are shown as such
    orders: dict[int, list[str]] = field(default_factory=dict)  # of ordered categories
    labels: dict[int, str] = field(default_factory=dict)
    indents: dict[int, dict[int, int]] = field(default_factory=dict)  # and then by line
    # And of the rows, by line:
    outline: dict[int, int] = field(default_factory=dict)
    sums: dict[int, list[Sum]] = field(default_factory=dict)
    hidden: set[int] = field(default_factory=set)
    open_end: OpenEnd | None = None
    names_guessed: bool = False
    from_1904: bool = False  # where its serial dates start
    laid_out: bool = False  # made for people to read, so it may hold totals, footers and blank rows
    typed: bool = False  # the format has column types, and they are respected


def batched(rows: Iterable[Row]) -> Iterator[Batch]:
    held: list[Row] = []
    width = 1
    for row in rows:
        held.append(row)
        width = max(width, len(row.cells))
        if len(held) * width >= _BATCH_CELLS:
            yield Batch.of(held)
            held = []
    if held:
        yield Batch.of(held)


def cell_text(value: Any) -> str:
    """A value from a workbook, a database or JSON, as text that reads back to the same value."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return _whole(value) if value.is_integer() and abs(value) < 1e21 else _stored(value)
    if isinstance(value, timedelta):
        return _duration(value)
    if isinstance(value, bytes):
        return value.hex()
    return "" if value is None else str(value)


def _duration(value: timedelta) -> str:
    span = abs(value)
    minutes, seconds = divmod(span.days * 86_400 + span.seconds, 60)
    fraction = f".{span.microseconds:06}{getattr(span, 'nanoseconds', 0):03}".rstrip("0").rstrip(".")
    return f"{'-' if value < timedelta() else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}{fraction}"


def _whole(value: float) -> str:
    """Past 2**53 a float's exact value ends in digits that nobody typed."""
    return str(int(value if abs(value) < 2**53 else Decimal(repr(value))))


def _stored(value: float) -> str:
    return repr(value) + STORED_NUMBER if abs(value) < float("inf") else repr(value)
