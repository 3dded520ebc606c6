"""Reads from an xlsx file's XML what calamine does not give: formulas, formats, hidden rows and tables."""

import posixpath
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from xml.parsers.expat import ParserCreate

from lxml import etree

from agent.tables import limits
from agent.tables.formats.number_formats import BUILT_IN, says_something
from agent.tables.formats.sheet_facts import (
    FAILED,
    UNCALCULATED,
    UNDEFINED,
    Area,
    SheetFacts,
    Style,
    added_lines,
    column_number,
    references,
)
from agent.tables.grid import Sum

_TRUE = ("1", "true")
_MANY_ZEROS = 3
_DIGITS = "0123456789"


@dataclass
class BookFacts:
    from_1904: bool = False
    sheets: dict[str, SheetFacts] = field(default_factory=dict)

    @property
    def is_uncalculated(self) -> bool:
        return any(UNCALCULATED in sheet.gaps for sheet in self.sheets.values())


def read_xlsx_facts(archive: zipfile.ZipFile, is_calculated: bool = False) -> BookFacts:
    package = _Package(archive)
    name = next(
        (target for _, kind, target in package.links("") if kind == "officeDocument"), "xl/workbook.xml"
    )
    book, links = package.parse(name), list(package.links(name))
    flags = {
        key
        for each in book.iter("{*}workbookPr", "{*}calcPr")
        for key, value in each.items()
        if value in _TRUE
    }
    styles = next((_styles(package.parse(target)) for _, kind, target in links if kind == "styles"), {})
    targets = {key: target for key, _, target in links}
    found, parsers = BookFacts("date1904" in flags), []
    for sheet in book.iter("{*}sheet"):
        target = targets.get(next((value for key, value in sheet.items() if key.endswith("}id")), ""), "")
        if member := package.member(target):
            parsers.append(parser := _SheetParser(styles))
            with archive.open(member) as file:
                parser.expat.ParseFile(file)
            found.sheets[sheet.get("name")] = parser.facts
            tables = (package.parse(each) for _, kind, each in package.links(target) if kind == "table")
            parser.facts.tables = [area for table in tables if (area := _area(table))]
    # A library that cannot calculate stores 0 for every formula, and mostly asks Excel to do it on opening.
    zeros = sum(len(parser.zeros) for parser in parsers)
    only_zeros = zeros >= _MANY_ZEROS and not any(parser.has_results for parser in parsers)
    if ("fullCalcOnLoad" in flags or only_zeros) and not is_calculated:
        for parser in parsers:
            for line, column in parser.zeros:
                parser.facts.add_gap(UNCALCULATED, line, column)
    return found


class _Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.members = {name.replace("\\", "/").lstrip("/").lower(): name for name in archive.namelist()}

    def member(self, name: str) -> str | None:
        return self.members.get(name.lower())

    def parse(self, name: str) -> etree._Element:
        member = self.member(name)
        parser = etree.XMLParser(resolve_entities=False, recover=True)
        root = (
            etree.fromstring(self.archive.read(member), parser)
            if member and member.endswith((".xml", ".rels"))
            else None
        )
        return etree.Element("missing") if root is None else root

    def links(self, name: str) -> Iterator[tuple[str, str, str]]:
        """The id, kind and target of each of a part's relationships."""
        folder, file = posixpath.split(name)
        for link in self.parse(posixpath.join(folder, "_rels", f"{file}.rels")).iter("{*}Relationship"):
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/")
            if not target.endswith(".bin"):  # the parts of an xlsb file are not XML
                yield link.get("Id"), link.get("Type", "").rpartition("/")[2], target


def _styles(root: etree._Element) -> dict[str | None, Style]:
    """Those that say something, by the number that a cell gives."""
    codes = {str(number): code for number, code in BUILT_IN.items()}
    codes |= {each.get("numFmtId"): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/*")}
    styles: dict[str | None, Style] = {}
    for number, each in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = codes.get(each.get("numFmtId"), "")
        indent = sum(int(float(alignment.get("indent", 0))) for alignment in each.iter("{*}alignment"))
        if (style := Style(code if says_something(code) else "", indent)) != Style():
            styles[str(number)] = style
    return styles


def _area(table: etree._Element) -> Area | None:
    corners = references(table.get("ref", ""))
    if len(corners) != 2 or table.get("headerRowCount") == "0":
        return None
    (top, left), (bottom, right) = corners
    return Area(top, bottom, left, right, table.get("totalsRowCount", "0") != "0")


class _SheetParser:
    """It is called for every cell, so it does as little as it can for one that holds a plain value."""

    def __init__(self, styles: dict[str | None, Style]) -> None:
        self.styles = styles
        self.facts = SheetFacts()
        self.zeros: list[tuple[int, int]] = []  # formulas whose stored result is 0
        self.has_results = False
        self.expat = ParserCreate()
        self.expat.buffer_text = True
        self.expat.StartElementHandler = self._enter
        self._column_of = cache(column_number)
        self._line = self._height = self._width = 0
        self._column = -1
        self._cell: dict[str, str] = {}
        self._is_past_cells = False
        self._typed_in = 0  # the last line with a figure that is no formula's result
        self._texts: dict[str, str] = {}  # of a formula's or an error's cell, by tag
        self._formula: dict[str, str] = {}
        self._shared: dict[str | None, tuple[int, int]] = {}  # the lines that each adds, from its own

    def _enter(self, tag: str, attributes: dict[str, str]) -> None:
        if len(tag) > 1:
            tag = tag.rpartition(":")[2]
        if tag == "c":
            self._cell = attributes
            if place := attributes.get("r"):
                self._column = self._column_of(letters := place.rstrip(_DIGITS))
                self._line = int(place[len(letters) :])
            else:
                self._column += 1
        elif tag in ("v", "is"):
            self._enter_value()
        elif tag == "f" and not self._is_past_cells:
            self._formula = attributes
            self._listen("f")
        elif tag == "row":
            self._line, self._column = int(attributes.get("r") or self._line + 1), -1
            self.facts.add_row(
                self._line, int(attributes.get("outlineLevel", 0)), attributes.get("hidden") in _TRUE
            )
        elif tag == "extLst":
            self._is_past_cells = True  # what follows has formulas too

    def _enter_value(self) -> None:
        line, column, kind = self._line, self._column, self._cell.get("t", "n")
        if line > self._height or column >= self._width:
            self._height, self._width = max(self._height, line), max(self._width, column + 1)
            limits.check_cells(self._height * self._width)
        if style := self.styles.get(self._cell.get("s")):
            self.facts.add_style(line, column, style, kind == "n")
        if self._texts or kind == "e":
            self._listen("v")
        elif kind == "n" and self._typed_in != line:
            self._typed_in = line
            self.facts.sums.pop(line, None)

    def _listen(self, tag: str) -> None:
        def hear(text: str) -> None:
            self._texts[tag] += text

        self._texts[tag] = ""
        self.expat.CharacterDataHandler, self.expat.EndElementHandler = hear, self._leave

    def _leave(self, tag: str) -> None:
        self.expat.CharacterDataHandler = None
        if tag.rpartition(":")[2] != "c":
            return
        self.expat.EndElementHandler = None
        texts, self._texts = self._texts, {}
        value, kind = texts.get("v", "").strip(), self._cell.get("t")
        if kind == "e":
            self.facts.add_gap(
                UNDEFINED if value in ("#N/A", "#DIV/0!") else FAILED, self._line, self._column
            )
        elif not value and kind != "str":
            self.facts.add_gap(UNCALCULATED, self._line, self._column)
        elif value == "0":
            self.zeros.append((self._line, self._column))
        elif value:
            self.has_results = True
        if "f" in texts:
            self._note_sum(texts["f"])

    def _note_sum(self, formula: str) -> None:
        line, share = self._line, self._formula.get("si")
        reach = self._shared.get(share)
        if formula:
            lines = added_lines(formula, line, self._column)
            reach = (lines[0] - line, lines[1] - line) if lines else None
            if reach and share:
                self._shared[share] = reach
        if reach and self._typed_in != line:
            self.facts.sums.setdefault(line, []).append(Sum(self._column, line + reach[0], line + reach[1]))
