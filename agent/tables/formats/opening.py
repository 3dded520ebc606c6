"""Detects a file's format, by its first bytes before its name, and calls that format's reader."""

import re
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path

from agent.tables.formats.archive import holds_workbook
from agent.tables.formats.delimited import read_delimited
from agent.tables.formats.json_files import looks_like_json, read_json
from agent.tables.formats.markup import is_markup, is_web_archive, read_markup, read_web_archive
from agent.tables.formats.parquet_files import PARQUET, read_parquet
from agent.tables.formats.sqlite_files import read_sqlite
from agent.tables.formats.surveys import read_survey, survey_kind
from agent.tables.formats.text import open_bytes, open_text
from agent.tables.formats.workbook import read_workbook
from agent.tables.formats.zips import read_zip
from agent.tables.grid import Advance, Grid
from agent.tables.limits import Unreadable
from agent.tables.types import ReadOptions

_ZIP, _OLE, _SQLITE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"SQLite format 3\0"
_NOT_TABLES = {
    rb"\s*%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"\{\\rtf": "an RTF document",
    rb"Rar!\x1a|7z\xbc\xaf|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "an archive that must be unpacked first",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b]")


def open_grids(
    path: Path, extension: str, given: ReadOptions, advance: Advance, scratch: Path
) -> Generator[Grid, None, None]:
    """Each grid has to be used up before the next is asked for."""
    with open_bytes(path) as (file, unpacked):
        magic = unpacked.read(512)
    if not magic:
        raise Unreadable("is empty")
    for pattern, what in _NOT_TABLES.items():
        if re.match(pattern, magic):
            raise Unreadable(f"is {what}, not a table; export the data as CSV or xlsx")
    survey = survey_kind(magic, extension)
    if (survey or magic.startswith((_ZIP, _OLE, PARQUET, _SQLITE))) and unpacked is not file:
        raise Unreadable("is gzipped, and is not text; unpack it first")
    if magic.startswith(_ZIP) and not holds_workbook(path):
        yield from read_zip(path, given, advance, scratch, partial(open_grids, scratch=scratch))
    elif magic.startswith((_ZIP, _OLE)):
        yield from read_workbook(path, magic.startswith(_ZIP), given, advance, scratch)
    elif magic.startswith(PARQUET):
        yield from read_parquet(path, given, advance)
    elif magic.startswith(_SQLITE):
        yield from read_sqlite(path, advance)
    elif survey:
        yield from read_survey(path, survey, given, advance, scratch)
    elif is_web_archive(magic):
        yield from read_web_archive(path, given)
    else:
        yield from _read_text(path, extension, given, advance)


def _read_text(path: Path, extension: str, given: ReadOptions, advance: Advance) -> Iterator[Grid]:
    with open_text(path, given.encoding, advance) as text:
        start = text.read(2**16).lstrip("\ufeff")
        controls = _CONTROL.findall(start.rstrip("\0"))
        if not given.encoding and len(controls) > max(len(start) / 20, 0 if "\0" in controls else 8):
            raise Unreadable(
                "holds binary data, not a table in a format that can be read; "
                "if it is text, such as UTF-16 with no byte order mark, set its encoding"
            )
        named_json = extension in ("json", "jsonl", "ndjson")
        if is_markup(start, extension):
            yield from read_markup(text, start, given)
        elif (named_json and start.lstrip().startswith(("{", "[", "/", "`"))) or looks_like_json(start):
            yield from read_json(text, start, extension, given.first_row)
        else:
            yield from read_delimited(text, start + text.read_lines(0), given)
