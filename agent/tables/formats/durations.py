"""Finds a sheet's columns of durations, which become hours so that they compare and add up."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

_LONGEST = timedelta(days=300)
_FIRST_ROWS = 1_000


def duration_columns(rows: Callable[[], Iterable[Sequence[Any]]], from_1904: bool) -> set[int]:
    """`[h]:mm` is a duration. So is `h:mm` from 24 up, which calamine gives as a date in its first year.

    Such a column holds more than times of day, and no date that is late enough to be a real one.
    """
    # The first rows spare most sheets a second pass.
    if not _undated(islice(rows(), _FIRST_ROWS), from_1904)[0]:
        return set()
    timed, long = _undated(rows(), from_1904)
    return timed & long


def _undated(rows: Iterable[Sequence[Any]], from_1904: bool) -> tuple[set[int], set[int]]:
    """The columns with times and no real date, and those with what no clock shows."""
    timed: set[int] = set()
    long: set[int] = set()
    dated: set[int] = set()
    for cells in rows:
        for at, cell in enumerate(cells):
            if isinstance(cell, datetime | time | timedelta):
                timed.add(at)
            if isinstance(cell, date | timedelta):
                long.add(at)
            if isinstance(cell, date) and not timedelta() <= _span(cell, from_1904) < _LONGEST:
                dated.add(at)
    return timed - dated, long


def in_hours(value: date | time | timedelta, from_1904: bool = False) -> float:
    return _span(value, from_1904) / timedelta(hours=1)


def _span(value: date | time | timedelta, from_1904: bool) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if isinstance(value, time):
        return datetime.combine(date.min, value) - datetime.min
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    if from_1904:
        return moment - datetime(1904, 1, 1)
    # Spreadsheets count a 29 February 1900.
    return moment - datetime(1899, 12, 31 if moment < datetime(1900, 3, 1) else 30)
