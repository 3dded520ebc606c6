"""Compares two results for the cross-check, ignoring shape, labels, order and rounding."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import islice, product
from typing import Any

Cell = bool | float | str | None
Cells = list[Cell]
IsData = Callable[[str], bool]

_MOST_EXTRA_COLUMNS = 3  # in a wider row, a lone figure is found by chance
_PAIRINGS_TRIED = 200
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
_MONTH = re.compile(r"\d{4}-\d\d")
_QUARTER = re.compile(r"(\d{4})-?q([1-4])")
_MIDNIGHT = re.compile(r"(?<=\d{4}-\d\d-\d\d)[t ]00:00:00(\.0+)?(z|\+00:00)?$")


@dataclass(frozen=True)
class _Grid:
    names: list[str]
    columns: list[Cells]

    @property
    def height(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def confirms(shown: Any, other: Any, is_data: IsData = lambda name: False) -> bool:
    """Whether `other` holds every figure of `shown`. `is_data` tells a key that is a cell's value."""
    if isinstance(shown, dict) and isinstance(other, dict) and shown.keys() == other.keys():
        return all(confirms(shown[name], other[name], is_data) for name in shown)
    if any(_same_grid(*pair) for pair in product(_views(shown, is_data), _views(other, is_data))):
        return True
    if not (_has_parts(shown) and _has_parts(other)):
        return False
    others = list(other.values())
    for part in shown.values():
        twin = next((place for place, each in enumerate(others) if confirms(part, each, is_data)), None)
        if twin is None:
            return False
        del others[twin]
    return not others


def _has_parts(value: Any) -> bool:
    return isinstance(value, dict) and not _is_flat(value.values())


def _is_flat(values: Any) -> bool:
    return not any(isinstance(value, list | dict) for value in values)


def _views(value: Any, is_data: IsData) -> Iterator[_Grid]:
    """Each way to lay the value out as rows."""
    if isinstance(value, dict):
        parts = list(value.values())
        if _is_flat(parts):
            yield from _views([value], is_data)
        elif len(parts) == 1:
            yield from _views(parts[0], is_data)
        elif all(isinstance(part, dict) for part in parts):
            yield from _views([{"": name, **part} for name, part in value.items()], is_data)
        elif all(isinstance(part, list) and len(part) == len(parts[0]) and _is_flat(part) for part in parts):
            rows = [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
            yield from _views(rows, is_data)
    elif not isinstance(value, list):
        yield _Grid([], [[_cell(value)]])
    elif value and all(isinstance(row, dict) for row in value):
        yield from _views_of_records(value, is_data)
    elif value and all(isinstance(row, list) and len(row) == len(value[0]) for row in value):
        yield _Grid([], [list(map(_cell, column)) for column in zip(*value, strict=True)])
    else:
        yield _Grid([], [list(map(_cell, value))])


def _views_of_records(records: list[dict[str, Any]], is_data: IsData) -> Iterator[_Grid]:
    names = list(records[0])
    columns = [[_cell(record.get(name)) for record in records] for name in names]
    if len(records) > 1 or not (names and all(map(is_data, names))):  # such names are part of the answer
        yield _Grid([name.casefold() for name in names], columns)
    if len(records) == 1:
        yield _Grid([], [list(map(_cell, names)), [column[0] for column in columns]])
    if len(names) > 2:  # a cross-table, whose empty cells a grouping would not list
        cells = [
            (label, _cell(name), cell)
            for name, column in zip(names[1:], columns[1:], strict=True)
            for label, cell in zip(columns[0], column, strict=True)
        ]
        for empty in ((None,), (None, 0)):
            yield _Grid([], [list(c) for c in zip(*(r for r in cells if r[2] not in empty), strict=True)])


def _cell(value: Any) -> Cell:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int) and abs(value) >= 2**53:
        return str(value)
    if isinstance(value, int | float | Decimal):
        return None if math.isnan(value) else float(value)
    text = (value.isoformat() if isinstance(value, date | datetime) else str(value)).strip().casefold()
    if _NUMBER.fullmatch(text):
        return float(text)
    if quarter := _QUARTER.fullmatch(text):
        return f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}-01"
    if _MONTH.fullmatch(text):
        return f"{text}-01"
    return {"true": True, "false": False}.get(text, _MIDNIGHT.sub("", text))


def _same_grid(shown: _Grid, other: _Grid) -> bool:
    """Each column of the narrower has its twin in the wider, and the twins make the same rows."""
    narrow, wide = sorted((shown, other), key=lambda grid: len(grid.columns))
    extra = len(wide.columns) - len(narrow.columns)
    if (
        shown.height != other.height
        or not narrow.columns
        or (shown.height == 1 and extra > _MOST_EXTRA_COLUMNS)
    ):
        return not (shown.height or other.height)
    choices = [
        [n for n, twin in enumerate(wide.columns) if _same_rows([c], [twin]) or _relabelled(c, twin)]
        for c in narrow.columns
    ]
    for place, name in enumerate(narrow.names):
        if name in wide.names:
            choices[place] = [wide.names.index(name)]
    needed = {n for n, column in enumerate(wide.columns) if wide is shown and not _is_text(column)}
    pairings = (places for places in product(*choices) if len(set(places)) == len(places))
    return any(
        needed <= set(places) and _same_pairing(narrow.columns, [wide.columns[n] for n in places], extra)
        for places in islice(pairings, _PAIRINGS_TRIED)
    )


def _same_pairing(columns: list[Cells], twins: list[Cells], extra: int) -> bool:
    pairs = [pair for pair in zip(columns, twins, strict=True) if extra or not _relabelled(*pair)]
    figures = [column for column, _ in pairs if not _is_text(column)]
    # One column may name its rows otherwise, if figures tell them apart. Two could be swapped figures.
    if len(columns) - len(pairs) > any(len(set(column)) > 1 for column in figures):
        return False
    if extra and not figures:  # only their order says anything about the figures beside them
        return all(column == twin for column, twin in pairs)
    return _same_rows([column for column, _ in pairs], [twin for _, twin in pairs])


def _relabelled(one: Cells, other: Cells) -> bool:
    """Two columns that name the rows by different kinds of label, as "March", 3 and 2024-03 do."""
    fractions = any(isinstance(cell, float) and not cell.is_integer() for cell in (*one, *other))
    kinds = {(_is_text(each), any(_MONTH.match(str(cell)) for cell in each)) for each in (one, other)}
    apart = len(set(one)) == len(set(other)) and not (set(one) & set(other)) - {None}
    return len(one) > 1 and len(kinds) == 2 and apart and not fractions


def _is_text(column: Cells) -> bool:
    return any(isinstance(cell, str) for cell in column)


def _same_rows(columns: list[Cells], twins: list[Cells]) -> bool:
    # Rounding can reorder rows, so the columns that cannot be rounded are sorted on first.
    order = sorted(range(len(columns)), key=lambda n: set(columns[n]) != set(twins[n]))

    def rows(grid: list[Cells]) -> list[tuple[Cell, ...]]:
        return sorted(zip(*(grid[n] for n in order), strict=True), key=_sort_key)

    return all(all(map(_same_cell, *pair)) for pair in zip(rows(columns), rows(twins), strict=True))


def _sort_key(row: Sequence[Cell]) -> list[tuple[str, Any]]:
    return [(type(cell).__name__, cell or 0 if not isinstance(cell, str) else cell) for cell in row]


def _same_cell(one: Cell, other: Cell) -> bool:
    if not (isinstance(one, float) and isinstance(other, float)):
        return type(one) is type(other) and one == other
    if one == other or (one.is_integer() and other.is_integer()) or math.isinf(one) or math.isinf(other):
        return one == other
    if math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12):
        return True
    decimals = min(_decimals(one), _decimals(other))
    rounded = abs(one - other) <= 0.5000001 * 10.0 ** -min(decimals, 6)
    return rounded and math.isclose(one, other, rel_tol=0.01 if decimals < 2 else 0.1)


def _decimals(number: float) -> int:
    return 0 if number.is_integer() else -int(Decimal(repr(number)).as_tuple().exponent)
