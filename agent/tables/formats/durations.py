"""Hours that a workbook shows as `h:mm`. From 24 up, calamine gives them as dates in its first year."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

_LONGEST = timedelta(days=300)
_FIRST_ROWS = 1_000


def duration_columns(rows: Callable[[], Iterable[Sequence[Any]]], from_1904: bool) -> set[int]:
    """Those with a time of day, and no date that is far enough on to be a real one."""
    # The first rows spare most sheets a second pass.
    return _undated(islice(rows(), _FIRST_ROWS), from_1904) and _undated(rows(), from_1904)


def _undated(rows: Iterable[Sequence[Any]], from_1904: bool) -> set[int]:
    timed: set[int] = set()
    dated: set[int] = set()
    for cells in rows:
        for at, cell in enumerate(cells):
            if isinstance(cell, datetime | time | timedelta):
                timed.add(at)
            if isinstance(cell, date) and not timedelta() <= as_duration(cell, from_1904) < _LONGEST:
                dated.add(at)
    return timed - dated


def as_duration(value: date, from_1904: bool) -> timedelta:
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    if from_1904:
        return moment - datetime(1904, 1, 1)
    # Spreadsheets count a 29 February 1900.
    return moment - datetime(1899, 12, 31 if moment < datetime(1900, 3, 1) else 30)
