"""Inspects a zipped workbook before calamine opens it, and refuses what would exhaust memory there."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from xml.parsers import expat

from lxml import etree

from agent.tables import limits
from agent.tables.formats.xlsx_facts import BookFacts, read_xlsx_facts
from agent.tables.limits import Unreadable

DAMAGED = "is a workbook that is damaged or cut short"
ENCRYPTED = "is protected by a password; save a copy without one"

_ODS_1904 = re.compile(rb'<table:null-date [^>]*"1904-')
_WORKBOOK_PART = re.compile(r"(?i)/?(xl[/\\].*|content\.xml|\[Content_Types\]\.xml)")


@contextmanager
def open_archive(path: Path, damaged: str = DAMAGED) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise Unreadable(ENCRYPTED)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise Unreadable(damaged) from error


def holds_workbook(path: Path) -> bool:
    with open_archive(path, "is a zip archive or a workbook that is damaged or cut short") as archive:
        names = archive.namelist()
    if {"word/document.xml", "ppt/presentation.xml"} & {*names}:
        raise Unreadable("is a Word or PowerPoint document, not a table; export the data as CSV or xlsx")
    return any(map(_WORKBOOK_PART.fullmatch, names))


def inspect_workbook(path: Path, is_calculated: bool = False) -> BookFacts:
    with open_archive(path) as archive:
        members, names = archive.infolist(), archive.namelist()
        limits.check_unpacked(
            path.stat().st_size, sum(each.file_size for each in members), limits.WORKBOOK_BYTES
        )
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise Unreadable(ENCRYPTED)
        if archive.testzip():  # this also proves that no part is larger than it claims
            raise Unreadable(DAMAGED)
        try:
            if "content.xml" not in names:
                return read_xlsx_facts(archive, is_calculated)
            with archive.open("content.xml") as content:
                from_1904 = bool(_ODS_1904.search(content.read(2**22)))
                content.seek(0)
                check_ods_extent(content)
            return BookFacts(from_1904)
        except (expat.ExpatError, etree.LxmlError, ValueError) as error:
            raise Unreadable(DAMAGED) from error


def repack(path: Path, out: Path) -> Path:
    """The same parts in a plain zip file. calamine refuses oddities that Excel and Python pass over."""
    with open_archive(path) as archive, zipfile.ZipFile(out, "w") as plain:
        for name in dict.fromkeys(archive.namelist()):
            with archive.open(name) as source, plain.open(name, "w") as target:
                shutil.copyfileobj(source, target)
    return out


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
