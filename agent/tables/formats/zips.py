"""Reads the tables in a zip archive, each file as it would be read alone."""

import shutil
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from agent.messages import Message
from agent.tables import limits
from agent.tables.formats.archive import holds_workbook, open_archive
from agent.tables.grid import Advance, Batch, Grid
from agent.tables.limits import Unreadable
from agent.tables.names import extension, stem, unique
from agent.tables.notes import listed
from agent.tables.types import Note, ReadOptions

_DAMAGED = "is a zip archive that is damaged or cut short"
_TABLES = {"csv", "tsv", "tab", "json", "jsonl", "ndjson", "parquet", "sqlite", "db", "dta", "sav", "zsav"}
_TABLES |= {"xlsx", "xlsm", "xlsb", "xls", "ods"}
_MAY_BE_TABLES = {"txt", "dat"}  # or a read-me

Opener = Callable[[Path, str, ReadOptions, Advance], Iterator[Grid]]


def read_zip(
    path: Path, given: ReadOptions, advance: Advance, scratch: Path, opener: Opener
) -> Iterator[Grid]:
    with open_archive(path, _DAMAGED) as archive, TemporaryDirectory(dir=scratch) as folder:
        files = [each for each in archive.infolist() if not (each.is_dir() or _is_hidden(each))]
        tables = [each for each in files if _is_table(archive, each, alone=len(files) == 1)]
        if not tables:
            raise Unreadable("is a zip archive with no CSV file, workbook or other table in it")
        limits.check_tables(len(tables))
        limits.check_unpacked(path.stat().st_size, sum(each.file_size for each in tables), limits.FILE_BYTES)
        others = [each.filename for each in files if each not in tables]
        notes = [Note.of(Message("note.other_members", names=listed(others)), private="")] if others else []
        copy = Path(folder, "member")  # never under the name that the archive gives
        for done, (member, name) in enumerate(zip(tables, _names(tables), strict=True)):
            with archive.open(member) as source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
            sheets = {
                key.removeprefix(name)[1:]: chosen
                for key, chosen in given.sheets.items()
                if key == name or key.startswith(f"{name}/")
            }
            advance(done / len(tables))
            own = given.model_copy(update={"sheets": sheets})
            try:
                if zipfile.is_zipfile(copy) and not holds_workbook(copy):
                    raise Unreadable("is another archive; unpack it first")
                for grid in opener(copy, extension(member.filename), own, lambda share: None):
                    grid.sheet = f"{name}/{grid.sheet}" if grid.sheet else name
                    grid.notes, notes = grid.notes + notes, []
                    grid.batches = _naming(iter(grid.batches), member.filename)
                    yield grid
            except Unreadable as error:
                raise Unreadable(f"holds {member.filename}, which {error}") from error


def _naming(batches: Iterator[Batch], file: str) -> Iterator[Batch]:
    try:
        yield from batches
    except Unreadable as error:
        raise Unreadable(f"holds {file}, which {error}") from error


def _is_hidden(member: zipfile.ZipInfo) -> bool:
    """Such as what macOS adds, and the lock file of a workbook that was open."""
    return any(
        part.startswith((".", "~$", "__MACOSX"))
        for part in PurePosixPath(member.filename).parts
        if part != ".."
    )


def _is_table(archive: zipfile.ZipFile, member: zipfile.ZipInfo, alone: bool) -> bool:
    if extension(member.filename) not in _MAY_BE_TABLES:
        return extension(member.filename) in _TABLES
    with archive.open(member) as file:
        lines = file.read(2**16).splitlines()[:50]
    usual = [Counter(line.count(mark) for line in lines).most_common(1) for mark in b"\t;,|"]
    return alone or any(marks and count > max(len(lines) / 2, 1) for each in usual for marks, count in each)


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """With its folder where that is all that tells two files apart, as in jan/sales.csv."""
    stems = [stem(each.filename) for each in members]
    folders = [PurePosixPath(each.filename).parent.name for each in members]
    pairs = zip(stems, folders, strict=True)
    return unique(f"{name}_{folder}" if folder and stems.count(name) > 1 else name for name, folder in pairs)
