"""Detects a file's format, by its first bytes before its name, and calls that format's reader."""

import re
from collections.abc import Generator
from pathlib import Path

from agent.tables.formats.delimited import read_delimited
from agent.tables.formats.json_files import looks_like_json, read_json
from agent.tables.formats.parquet_files import read_parquet
from agent.tables.formats.sqlite_files import read_sqlite
from agent.tables.formats.text import open_bytes, open_text
from agent.tables.formats.workbook import read_workbook
from agent.tables.grid import Advance, Grid
from agent.tables.limits import Unreadable
from agent.tables.types import ReadOptions

_ZIP, _OLE, _PARQUET, _SQLITE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15", b"SQLite format 3\0"
_NOT_TABLES = {
    rb"\s*%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"\{\\rtf": "an RTF document",
    rb"Rar!\x1a|7z\xbc\xaf|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "an archive that must be unpacked first",
    rb"(?is)(\xef\xbb\xbf)?\s*<(!doctype|html|head|table|meta)\b": "a web page",
    rb"(\xef\xbb\xbf)?\s*<\?xml": "an XML document",
}


def open_grids(
    path: Path, extension: str, given: ReadOptions, advance: Advance
) -> Generator[Grid, None, None]:
    """Each grid has to be used up before the next is asked for."""
    with open_bytes(path) as (file, unpacked):
        magic = unpacked.read(512)
    if not magic:
        raise Unreadable("is empty")
    for pattern, what in _NOT_TABLES.items():
        if re.match(pattern, magic):
            raise Unreadable(f"is {what}, not a table; export the data as CSV or xlsx")
    if magic.startswith((_ZIP, _OLE, _PARQUET, _SQLITE)) and unpacked is not file:
        raise Unreadable("is a gzipped workbook, Parquet file or database; unpack it first")
    if magic.startswith((_ZIP, _OLE)):
        yield from read_workbook(path, magic.startswith(_ZIP), given, advance)
    elif magic.startswith(_PARQUET):
        yield from read_parquet(path, given, advance)
    elif magic.startswith(_SQLITE):
        yield from read_sqlite(path, advance)
    else:
        with open_text(path, given.encoding, advance) as text:
            start = text.read(2**16).lstrip("\ufeff")
            named_json = extension in ("json", "jsonl", "ndjson") and start.lstrip().startswith(
                ("{", "[", "/", "`")
            )
            if named_json or looks_like_json(start):
                yield from read_json(text, start, extension, given.first_row)
            else:
                yield from read_delimited(text, start + text.read_lines(0), given)
