"""Reads xlsx, xlsb, xls and ods workbooks, with calamine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any

import python_calamine as calamine

from agent.messages import Message
from agent.tables import limits
from agent.tables.formats.archive import DAMAGED, ENCRYPTED, UNDEFINED, Archive, check_archive
from agent.tables.grid import Advance, Emptied, Grid, Row, batched, cell_text
from agent.tables.layout.cells import filled, kind_of
from agent.tables.layout.header import HEAD_ROWS, find_header
from agent.tables.layout.sections import MOST_ROWS, find_sections, tell_apart
from agent.tables.limits import Unreadable
from agent.tables.names import is_identifier
from agent.tables.notes import RowLog, note
from agent.tables.types import ReadOptions

_XLS_1904 = b"\x22\0\x02\0\x01\0\x0e\0\x02\0"  # the Date1904 record, set, and the start of the next

Merge = tuple[tuple[int, int], tuple[int, int]]
_LONGEST = timedelta(days=300)
_FIRST_ROWS = 1_000


def read_workbook(path: Path, zipped: bool, given: ReadOptions, advance: Advance) -> Iterator[Grid]:
    archive = check_archive(path) if zipped else Archive(from_1904=_XLS_1904 in path.read_bytes())
    try:
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
            limits.check_tables(len(sheets))
            sheets.sort(key=lambda each: each.visible != calamine.SheetVisibleEnum.Visible)
            for done, each in enumerate(sheets):
                advance(done / len(sheets))
                sheet = book.get_sheet_by_name(each.name)
                hours = _duration_columns(sheet.iter_rows, archive.from_1904) if sheet.start else set()
                for grid in _read_sheet(sheet, archive, hours, given, len(sheets) == 1):
                    if each.visible != calamine.SheetVisibleEnum.Visible:
                        grid.notes.append(note(Message("note.hidden_sheet")))
                    grid.from_1904, grid.emptied = archive.from_1904, _emptied(sheet, archive)
                    grid.hours = hours
                    yield grid
    except calamine.PasswordError as error:
        raise Unreadable(ENCRYPTED) from error
    except calamine.CalamineError as error:
        encrypted = not zipped and "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
        raise Unreadable(ENCRYPTED if encrypted else DAMAGED) from error
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # from Rust; it cannot be imported
            raise Unreadable(DAMAGED) from error
        raise


def _emptied(sheet: calamine.CalamineSheet, archive: Archive) -> list[Emptied]:
    left = sheet.start[1] if sheet.start else 0
    return [
        Emptied(column - left, lines, cause, lost=cause != UNDEFINED)
        for cause, places in archive.gaps.get(sheet.name, {}).items()
        for column, lines in places.items()
    ]


def _rows(sheet: calamine.CalamineSheet, archive: Archive, hours: set[int]) -> Iterator[Row]:
    """calamine yields the empty rows above the first value, but not the empty columns to its left."""
    blanks: dict[int, set[int]] = {}
    for each in _emptied(sheet, archive):
        blanks.setdefault(each.column, set()).update(each.lines)
    for line, cells in enumerate(sheet.iter_rows(), 1):
        for at in hours:
            if isinstance(cell := cells[at], date | time | timedelta):
                cells[at] = _in_hours(cell, archive.from_1904)
        for at, lines in blanks.items():
            if line in lines and 0 <= at < len(cells):
                cells[at] = ""
        yield Row(line, list(map(cell_text, cells)))


def _read_sheet(
    sheet: calamine.CalamineSheet, archive: Archive, hours: set[int], given: ReadOptions, alone: bool
) -> Iterator[Grid]:
    if sheet.start is None:
        return
    limits.check_columns(sheet.width)
    left = sheet.start[1]
    merges = [
        ((r0 + 1, c0 - left), (r1 + 1, c1 - left)) for (r0, c0), (r1, c1) in sheet.merged_cell_ranges or []
    ]
    merges = [(start, end) for start, end in merges if 0 <= start[1] < sheet.width]
    rows = _rows(sheet, archive, hours)
    head = list(islice(rows, sheet.start[0] + HEAD_ROWS + (given.header_row or 0)))
    solid = [row.line for row in head if filled(row.cells)]
    if not solid:
        return
    header_row = given.header_row if alone or given.header_row in [0, *solid] else None
    if header_row is not None or sheet.height > MOST_ROWS:
        yield _grid(sheet, head, rows, merges, header_row, given)
        return
    sections = find_sections([*head, *rows])
    for section in sections:
        section = [Row(row.line, row.cells + [""] * (sheet.width - len(row.cells))) for row in section]
        grid = _grid(sheet, section[: len(head)], iter(section[len(head) :]), merges, None, given)
        if len(sections) > 1:
            tell_apart(grid, section, len(sections))
        yield grid


def _grid(
    sheet: calamine.CalamineSheet,
    head: list[Row],
    rows: Iterator[Row],
    merges: list[Merge],
    header_row: int | None,
    given: ReadOptions,
) -> Grid:
    spans = {start: end[1] - start[1] + 1 for start, end in merges if start[0] <= head[-1].line}
    header = find_header(head, header_row, spans, given.first_row)
    names = (header.names() + [""] * sheet.width)[: sheet.width]
    grid = Grid(names, [], RowLog("row"), sheet=sheet.name)
    header.describe(grid)
    grid.batches = batched(_fill_down(chain(header.body, rows), merges, grid))
    return grid


def _fill_down(rows: Iterator[Row], merges: list[Merge], grid: Grid) -> Iterator[Row]:
    """A label merged down several rows belongs to each. An amount does not, or it would be counted again."""
    tall: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in merges:
        if bottom > top:
            tall.setdefault(top, []).append((column, bottom))
    running: dict[int, tuple[str, int]] = {}
    copied = 0
    for row in rows:
        for column, (value, bottom) in list(running.items()):
            if row.line > bottom:
                del running[column]
            elif value and not row.cells[column]:
                row.cells[column] = value
                copied += 1
        for column, bottom in tall.get(row.line, []):
            if column == 0 or kind_of(row.cells[column]) != "number" or is_identifier(grid.names[column]):
                running[column] = row.cells[column], bottom
        yield row
    if copied:
        grid.notes.append(note(Message("note.merged_cells", count=copied)))


def _duration_columns(rows: Callable[[], Iterable[Sequence[Any]]], from_1904: bool) -> set[int]:
    """The columns of durations, which become hours so that they compare and add up.

    `[h]:mm` is a duration. So is `h:mm` from 24 up, which calamine gives as a date in its first year.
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


def _in_hours(value: date | time | timedelta, from_1904: bool = False) -> float:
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
