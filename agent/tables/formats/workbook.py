"""xlsx, xlsb, xls and ods, through calamine."""

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from xml.parsers.expat import ExpatError

import python_calamine as calamine

from agent.tables import limits
from agent.tables.cells import filled, kind_of
from agent.tables.formats.ods_extent import check_ods_extent
from agent.tables.grid import Advance, Grid, Row, batched, cell_text
from agent.tables.header import HEAD_ROWS, find_header
from agent.tables.limits import Unreadable
from agent.tables.names import is_identifier
from agent.tables.notes import Ledger, counted, plain
from agent.tables.sections import MOST_ROWS, find_sections, tell_apart
from agent.tables.types import Note, ReadOptions

_DAMAGED = "is a workbook that is damaged or cut short"
_ENCRYPTED = "is protected by a password; save a copy without one"
_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')
_TROUBLE = {
    "an error such as #DIV/0!": re.compile(rb' t="e"'),
    "a formula that was saved without its result": re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>"),
}
_TEXT_FORMULA = re.compile(rb' t="str"[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)')

Merge = tuple[tuple[int, int], tuple[int, int]]


def read_workbook(path: Path, zipped: bool, given: ReadOptions, advance: Advance) -> Iterator[Grid]:
    notes = _check_archive(path) if zipped else []
    try:
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
            limits.check_tables(len(sheets))
            sheets.sort(key=lambda each: each.visible != calamine.SheetVisibleEnum.Visible)
            for done, each in enumerate(sheets):
                advance(done / len(sheets))
                for grid in _read_sheet(book.get_sheet_by_name(each.name), given, len(sheets) == 1):
                    if each.visible != calamine.SheetVisibleEnum.Visible:
                        grid.notes.append(plain("This sheet is hidden in the workbook."))
                    grid.notes += notes
                    notes = []
                    yield grid
    except calamine.PasswordError as error:
        raise Unreadable(_ENCRYPTED) from error
    except calamine.CalamineError as error:
        encrypted = not zipped and "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
        raise Unreadable(_ENCRYPTED if encrypted else _DAMAGED) from error
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # from Rust; it cannot be imported
            raise Unreadable(_DAMAGED) from error
        raise


def _check_archive(path: Path) -> list[Note]:
    """Refuse what would exhaust memory inside calamine, and count the cells that it will read as empty."""
    trouble: Counter[str] = Counter()
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if any(member.flag_bits & 1 for member in members):
                raise Unreadable(_ENCRYPTED)
            if any(member.filename.startswith(("word/", "ppt/")) for member in members):
                raise Unreadable(
                    "is a Word or PowerPoint document, not a table; export the data as CSV or xlsx"
                )
            if not any(re.match(r"xl[/\\]|content\.xml", member.filename) for member in members):
                raise Unreadable("is a zip archive, not a workbook; unpack it and open the files inside")
            unpacked = sum(member.file_size for member in members)
            limits.check_unpacked(path.stat().st_size, unpacked, limits.WORKBOOK_BYTES)
            if "META-INF/manifest.xml" in archive.namelist() and b"encryption-data" in archive.read(
                "META-INF/manifest.xml"
            ):
                raise Unreadable(_ENCRYPTED)
            for member in members:
                _check_member(archive, member, trouble)
                if member.filename == "content.xml":
                    with archive.open(member) as content:
                        check_ods_extent(content)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ExpatError) as error:
        raise Unreadable(_DAMAGED) from error
    return [
        plain(f"The workbook has {counted(count, 'cell')} with {what}, read as missing.")
        for what, count in trouble.items()
        if count > 0
    ]


def _check_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, trouble: Counter[str]) -> None:
    """Reading it to the end also proves that it is no larger than it claims."""
    rows = columns = 0
    tail = b""
    with archive.open(member) as file:
        while chunk := file.read(2**22):
            if "worksheets" not in member.filename:
                continue
            chunk = tail + chunk
            cut = max(chunk.rfind(b"</c>") + 4, len(chunk) - 2**16)
            chunk, tail = chunk[:cut], chunk[cut:]
            for what, pattern in _TROUBLE.items():
                trouble[what] += len(pattern.findall(chunk))
            trouble["a formula that was saved without its result"] -= len(_TEXT_FORMULA.findall(chunk))
            if cells := _CELL.findall(chunk + tail):
                letters, numbers = map(set, zip(*cells, strict=True))
                rows = max(rows, *(int(number[:12]) for number in numbers))
                columns = max(columns, *map(_column_number, letters))
            limits.check_cells(rows * columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def _read_sheet(sheet: calamine.CalamineSheet, given: ReadOptions, alone: bool) -> Iterator[Grid]:
    if sheet.start is None:
        return
    limits.check_columns(sheet.width)
    left = sheet.start[1]
    merges = [
        ((r0 + 1, c0 - left), (r1 + 1, c1 - left)) for (r0, c0), (r1, c1) in sheet.merged_cell_ranges or []
    ]
    merges = [(start, end) for start, end in merges if 0 <= start[1] < sheet.width]
    # calamine yields the empty rows above the first value, but not the empty columns to its left.
    rows = (Row(line, list(map(cell_text, cells))) for line, cells in enumerate(sheet.iter_rows(), 1))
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
    grid = Grid(names, [], Ledger("row"), sheet=sheet.name)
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
        grid.notes.append(plain(f"{counted(copied, 'cell')} filled from the merged cell above."))
