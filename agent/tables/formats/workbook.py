"""Reads xlsx, xlsb, xls and ods workbooks, with calamine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import python_calamine as calamine

from agent.messages import Message
from agent.tables import limits
from agent.tables.formats.archive import DAMAGED, ENCRYPTED, inspect_workbook, repack
from agent.tables.formats.converting import convert
from agent.tables.formats.sheet_facts import SheetFacts
from agent.tables.formats.sheets import Sheet, read_sheet
from agent.tables.formats.xls_facts import read_xls_facts
from agent.tables.formats.xlsx_facts import BookFacts
from agent.tables.grid import Advance, Grid
from agent.tables.limits import Unreadable
from agent.tables.notes import note
from agent.tables.types import Note, ReadOptions


def read_workbook(
    path: Path, zipped: bool, given: ReadOptions, advance: Advance, scratch: Path
) -> Iterator[Grid]:
    notes: list[Note] = []
    with TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder, _explained(path):
        facts = inspect_workbook(path) if zipped else _xls_facts(path, notes)
        if (
            zipped
            and facts.is_uncalculated
            and convert("formulas", path, calculated := Path(folder, "calculated"))
        ):
            path, facts = calculated, inspect_workbook(calculated, is_calculated=True)
            notes.append(note(Message("note.calculated")))
        with _open(path, zipped, Path(folder)) as book:
            sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
            limits.check_tables(len(sheets))
            sheets.sort(key=lambda each: each.visible != calamine.SheetVisibleEnum.Visible)
            for done, each in enumerate(sheets):
                advance(done / len(sheets))
                cells = book.get_sheet_by_name(each.name)
                for grid in read_sheet(_sheet(cells, facts), given, len(sheets) == 1) if cells.start else []:
                    if each.visible != calamine.SheetVisibleEnum.Visible:
                        grid.notes.append(note(Message("note.hidden_sheet")))
                    grid.notes += notes
                    yield grid


def _xls_facts(path: Path, notes: list[Note]) -> BookFacts:
    try:
        return read_xls_facts(path)
    except Exception:  # xlrd raises anything at what it cannot read, and calamine may still get the values
        notes.append(note(Message("note.formats_unread"), for_model=True))
        return BookFacts()


def _open(path: Path, zipped: bool, folder: Path) -> calamine.CalamineWorkbook:
    try:
        with path.open("rb") as file:
            return calamine.CalamineWorkbook.from_filelike(file)
    except calamine.CalamineError:
        if not zipped:
            raise
    return _open(repack(path, folder / "repacked"), False, folder)


def _sheet(cells: calamine.CalamineSheet, book: BookFacts) -> Sheet:
    """calamine yields the empty rows above the first value, but not the empty columns to its left."""
    merges = [((r0 + 1, c0), (r1 + 1, c1)) for (r0, c0), (r1, c1) in cells.merged_cell_ranges or []]
    facts, left = book.sheets.get(cells.name, SheetFacts()), cells.start[1] if cells.start else 0
    return Sheet(cells.name, cells.iter_rows, cells.width, cells.height, merges, facts, left, book.from_1904)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError as error:
        raise Unreadable(ENCRYPTED) from error
    except calamine.CalamineError as error:
        encrypted = "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
        raise Unreadable(ENCRYPTED if encrypted else DAMAGED) from error
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # from Rust; it cannot be imported
            raise Unreadable(DAMAGED) from error
        raise
