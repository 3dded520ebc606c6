"""Inspects a zipped workbook before calamine opens it: its size, and the cells that will read as empty."""

import re
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from xml.parsers import expat
from xml.parsers.expat import ExpatError, ParserCreate

from agent.tables import limits
from agent.tables.limits import Unreadable

DAMAGED = "is a workbook that is damaged or cut short"
ENCRYPTED = "is protected by a password; save a copy without one"
UNCALCULATED = "note.uncalculated"
FAILED = "note.failed_formula"
UNDEFINED = "note.undefined"

_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')
_COMPUTED = re.compile(
    rb'<c (?=[^>]*?\br="(?P<column>[A-Z]+)(?P<row>\d{1,9})")(?:(?=[^>]*?\bt="(?P<kind>\w+)"))?[^>/]*>'
    rb"(?:<f[^>]*/>|<f[^>]*>[^<]*</f>|(?=<v>#))(?:<v ?/>|<v>(?P<value>[^<]*)</v>)?</c>"
)
_ODS_1904 = re.compile(rb'<table:null-date [^>]*"1904-')

Places = dict[int, list[int]]  # the rows from 1, by the column from 0


@dataclass
class Archive:
    from_1904: bool = False
    gaps: dict[str, dict[str, Places]] = field(default_factory=dict)  # by sheet, then by cause


def check_archive(path: Path) -> Archive:
    """Refuses what would exhaust memory inside calamine."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_listing(archive, path.stat().st_size)
            book = _elements(archive, "xl/workbook.xml")
            links = _elements(archive, "xl/_rels/workbook.xml.rels")
            files = {link.get("Id"): link.get("Target", "").rpartition("/")[2] for link in links}
            sheets = {files.get(each["id"]): each["name"] for each in book if {"id", "name"} <= each.keys()}
            flags = {key for each in book for key, value in each.items() if value in ("1", "true")}
            found = Archive(from_1904="date1904" in flags)
            for member in archive.infolist():
                gaps = _check_member(archive, member, stale="fullCalcOnLoad" in flags)
                if gaps and (sheet := sheets.get(member.filename.rpartition("/")[2])):
                    found.gaps[sheet] = gaps
                if member.filename == "content.xml":
                    with archive.open(member) as content:
                        found.from_1904 = bool(_ODS_1904.search(content.read(2**22)))
                        content.seek(0)
                        check_ods_extent(content)
            return found
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ExpatError) as error:
        raise Unreadable(DAMAGED) from error


def _check_listing(archive: zipfile.ZipFile, size: int) -> None:
    members, names = archive.infolist(), archive.namelist()
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable(ENCRYPTED)
    if any(name.startswith(("word/", "ppt/")) for name in names):
        raise Unreadable("is a Word or PowerPoint document, not a table; export the data as CSV or xlsx")
    if not any(re.match(r"xl[/\\]|content\.xml", name) for name in names):
        raise Unreadable("is a zip archive, not a workbook; unpack it and open the files inside")
    limits.check_unpacked(size, sum(member.file_size for member in members), limits.WORKBOOK_BYTES)
    if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise Unreadable(ENCRYPTED)


def _elements(archive: zipfile.ZipFile, name: str) -> list[dict[str, str]]:
    """The attributes of each element, without their prefixes."""
    found: list[dict[str, str]] = []
    parser = ParserCreate()
    parser.StartElementHandler = lambda _, attributes: found.append(
        {key.rpartition(":")[2]: value for key, value in attributes.items()}
    )
    if name in archive.namelist():
        with archive.open(name) as file:
            parser.ParseFile(file)
    return found


def _check_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, stale: bool) -> dict[str, Places]:
    """Reading it to the end also proves that it is no larger than it claims."""
    rows = columns = 0
    tail = b""
    gaps: dict[str, Places] = {}
    zeros: Places = {}
    with archive.open(member) as file:
        while chunk := file.read(2**22):
            if "worksheets" not in member.filename:
                continue
            chunk = tail + chunk
            cut = max(chunk.rfind(b"</c>") + 4, len(chunk) - 2**16)
            chunk, tail = chunk[:cut], chunk[cut:]
            for cell in _COMPUTED.finditer(chunk) if b"<f" in chunk or b"<v>#" in chunk else []:
                if cause := _cause(cell["kind"], cell["value"]):
                    places = gaps.setdefault(cause, {})
                elif stale := stale and cell["value"] in (b"0", b"", None):
                    places = zeros
                else:
                    continue
                places.setdefault(_column_number(cell["column"]) - 1, []).append(int(cell["row"]))
            if cells := _CELL.findall(chunk + tail):
                letters, numbers = map(set, zip(*cells, strict=True))
                rows = max(rows, *(int(number[:12]) for number in numbers))
                columns = max(columns, *map(_column_number, letters))
            limits.check_cells(rows * columns)
    # A library that cannot calculate stores 0 for every formula, and asks Excel to do it on opening.
    for column, lines in zeros.items() if stale else []:
        gaps.setdefault(UNCALCULATED, {}).setdefault(column, []).extend(lines)
    return gaps


def _cause(kind: bytes | None, value: bytes | None) -> str | None:
    if kind == b"e":
        return UNDEFINED if value in (b"#N/A", b"#DIV/0!") else FAILED
    return UNCALCULATED if not value and kind != b"str" else None


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8])))


_VALUES = {"office:value-type", "office:value", "office:string-value", "table:formula"}
_VALUES |= {"office:date-value", "office:time-value", "office:boolean-value"}


def check_ods_extent(content: IO[bytes]) -> None:
    """All sheets count together, since they are loaded together. Blanks past the last value are free."""
    parser = expat.ParserCreate()
    parser.StartElementHandler = _Extent().enter
    parser.ParseFile(content)


class _Extent:
    def __init__(self) -> None:
        self.earlier_cells = 0
        self.row = self.column = self.height = self.width = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            self.column += _repeats(attributes.get("table:number-columns-repeated", ""))
            if not _VALUES.isdisjoint(attributes):
                self.height, self.width = self.row, max(self.width, self.column)
                limits.check_cells(self.earlier_cells + self.height * self.width)
        elif tag == "table:table-row":
            self.row += _repeats(attributes.get("table:number-rows-repeated", ""))
            self.column = 0
        elif tag == "table:table":
            self.earlier_cells += self.height * self.width
            self.row = self.height = self.width = 0


def _repeats(written: str) -> int:
    return int(written[:18]) if written.isdecimal() else 1
