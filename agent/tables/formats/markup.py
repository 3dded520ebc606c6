"""Reads what web systems save as .xls: HTML tables, web archives and XML Spreadsheet 2003, with lxml."""

import email
import email.policy
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from lxml import etree, html

from agent.tables import limits
from agent.tables.formats.number_formats import says_something
from agent.tables.formats.sheet_facts import FAILED, UNCALCULATED, UNDEFINED, SheetFacts, Style
from agent.tables.formats.sheets import Merge, Sheet, read_sheet
from agent.tables.formats.text import TextFile, detect_encoding, open_bytes
from agent.tables.grid import Grid, Sum
from agent.tables.limits import Unreadable
from agent.tables.types import ReadOptions

_CURE = "export the data as CSV or xlsx"
_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_NAMED_FORMATS = {"Percent": "0%", "Euro Currency": "€0"}
_SUM_ABOVE = re.compile(r"=(?:SUM\(|SUBTOTAL\((?:10)?9,)R\[(-?\d+)\]C:R\[(-?\d+)\]C\)")


def is_markup(start: str, extension: str) -> bool:
    opens = re.match(r"(?i)\s*<(\?xml|!doctype|(html|head|table|meta|style|workbook)\b)", start)
    may_be = start.lstrip().startswith("<") or (
        extension in ("xls", "htm", "html") and "\t" not in start.partition("\n")[0]
    )
    return bool(opens or (may_be and re.search(r"(?i)<table\b", start)))


def is_web_archive(magic: bytes) -> bool:
    return bool(re.match(rb"(?is)(\xef\xbb\xbf)?\s*([\w-]+:[^\n]*\n)*?MIME-Version: *1\.0\s", magic))


def read_markup(text: TextFile, start: str, given: ReadOptions) -> Iterator[Grid]:
    source = text.read_rest(start, "a web page or XML document", _CURE).lstrip().encode()
    if re.search(r"<(\w+:)?Workbook\b", start):
        sheets = list(_xml_sheets(source))
    elif start.lstrip().startswith("<?xml") and not re.search(r"(?i)<html\b", start):
        raise Unreadable(f"is an XML document, not a table; {_CURE}")
    else:
        sheets = _html_sheets([source])
    for grid in _grids(sheets, given):
        grid.layout["encoding"] = text.encoding
        grid.notes += text.notes()
        yield grid


def read_web_archive(path: Path, given: ReadOptions) -> Iterator[Grid]:
    with open_bytes(path) as (_, unpacked):
        content = unpacked.read(limits.DOCUMENT_BYTES + 1)
    limits.check_document(len(content), "a web archive", _CURE)
    message = email.message_from_bytes(content.lstrip(b"\xef\xbb\xbf \r\n"), policy=email.policy.default)
    pages: list[Any] = [
        part.get_payload(decode=True) for part in message.walk() if part.get_content_type() == "text/html"
    ]
    yield from _grids(_html_sheets([_in_utf8(page, given.encoding) for page in pages]), given)


def _in_utf8(page: bytes, encoding: str | None) -> bytes:
    encoding = encoding or detect_encoding(page)
    try:
        return page.decode(encoding).encode()
    except (LookupError, UnicodeError) as error:
        raise Unreadable(f"is not valid {encoding} text; set the encoding that it was saved in") from error


def _grids(sheets: list[Sheet], given: ReadOptions) -> Iterator[Grid]:
    limits.check_tables(len(sheets))
    for sheet in sheets:
        yield from read_sheet(sheet, given, len(sheets) == 1)


class _Cells:
    """Lays cells out in rows, around those that span several."""

    def __init__(self) -> None:
        self.rows: list[list[Any]] = []
        self.merges: list[Merge] = []
        self._covered: dict[int, int] = {}  # down to which line, by column
        self._width = self._closed = 0

    def next_row(self, line: int = 0) -> int:
        limits.check_cells(max(line, len(self.rows)) * max(self._width, 1))
        self.rows += [[] for _ in range(max(line - len(self.rows), 1))]
        return len(self.rows)

    def start_table(self) -> None:
        self._covered.clear()
        self.merges[self._closed :] = [
            (a, (min(b[0], len(self.rows)), b[1])) for a, b in self.merges[self._closed :]
        ]
        self._closed = len(self.merges)
        if self.rows and self.rows[-1]:
            self.next_row()

    def add(self, value: Any, across: int, down: int, column: int = 0) -> int:
        line, row = len(self.rows), self.rows[-1]
        column = max(column, len(row))
        while self._covered.get(column, 0) >= line:
            column += 1
        limits.check_columns(column + across)
        row += [""] * (column - len(row)) + [value] + [""] * (across - 1)
        self._width = max(self._width, len(row))
        if across > 1 or down > 1:
            self.merges.append(((line, column), (line + down - 1, column + across - 1)))
            self._covered |= dict.fromkeys(range(column, column + across), line + down - 1)
        return column

    def sheet(self, name: str | None, facts: SheetFacts) -> Sheet:
        def rows() -> Iterator[list[Any]]:
            return (row + [""] * (self._width - len(row)) for row in self.rows)

        return Sheet(name, rows, self._width, len(self.rows), self.merges, facts)


def _count(element: etree._Element, attribute: str, default: int = 0) -> int:
    written = element.get(attribute, "").strip()
    return max(int(written[:9]), default) if written.isdecimal() else default


def _html_sheets(pages: list[bytes]) -> list[Sheet]:
    """As in Excel, a page is one sheet, with its tables one under another."""
    found = []
    for page in pages:
        cells = _Cells()
        root = (
            etree.fromstring(page, html.HTMLParser(encoding="utf-8", huge_tree=True))
            if page.strip()
            else None
        )
        if root is None:
            continue
        etree.strip_elements(root, "script", "style", with_tail=False)
        for each in root.iter("br", "p", "div"):
            each.tail = " " + (each.tail or "")
        for wrapper in root.xpath("//td//table[count(.//tr) = 1][not(.//table)]"):
            for each in wrapper.iter("table", "td", "th", "tr"):  # it only aligns a value
                each.tag, each.tail = "span", " " + (each.tail or "")
        for table in root.iter("table"):
            cells.start_table()
            rows = table.xpath("thead/tr") + table.xpath("tr | *[not(self::thead or self::tfoot)]/tr")
            for row in rows + table.xpath("tfoot/tr"):
                cells.next_row()
                for cell in row.iterchildren("td", "th"):
                    cells.add(_html_value(cell), _count(cell, "colspan", 1), _count(cell, "rowspan", 1))
        found += [cells] if any(map(any, cells.rows)) else []
    if not found:
        raise Unreadable(f"is a web page with no table in it; {_CURE}")
    return [
        cells.sheet(f"Sheet{n}" if len(found) > 1 else None, SheetFacts()) for n, cells in enumerate(found, 1)
    ]


def _html_value(cell: html.HtmlElement) -> str:
    if len(cell) and cell.find(".//table") is not None:
        return ""  # it only frames a table, which has its turn
    text = str(cell.text_content()) if len(cell) else cell.text or ""
    return re.sub(r"[ \t\r\n]+", " ", text).strip(" ")  # no-break spaces stay: they indent


def _xml_sheets(source: bytes) -> Iterator[Sheet]:
    source = re.sub(rb"(?s)(<!\[CDATA\[.*?\]\]>)|&(?!#?\w+;)", lambda found: found[1] or b"&amp;", source)
    try:
        root = etree.fromstring(
            source, etree.XMLParser(encoding="utf-8", resolve_entities=False, huge_tree=True)
        )
    except etree.XMLSyntaxError as error:
        raise Unreadable(
            f"is an XML spreadsheet that is damaged or cut short (line {error.lineno})"
        ) from error
    for element in root.iter(etree.Element):  # writers differ in whether attributes have a prefix
        element.attrib.update({key.removeprefix(_SS): value for key, value in element.items() if _SS in key})
    styles = {style.get("ID"): _xml_style(style) for style in root.iter("{*}Style")}
    results = ["".join(cell.itertext()).strip() for cell in root.iterfind(".//{*}Cell[@Formula]")]
    only_zeros = len(results) > 1 and set(results) <= {"0", ""}  # as a library writes them
    for sheet in root.iter("{*}Worksheet"):
        cells, facts = _Cells(), SheetFacts()
        for row in sheet.iterfind("{*}Table/{*}Row"):
            line = cells.next_row(_count(row, "Index"))
            facts.add_row(line, 0, row.get("Hidden") == "1")
            for cell in row.iterchildren("{*}Cell"):
                data = cell.find("{*}Data")
                kind, text = ("", "") if data is None else (data.get("Type"), "".join(data.itertext()))
                spans = _count(cell, "MergeAcross") + 1, _count(cell, "MergeDown") + 1
                column = cells.add(_xml_value(kind, text), *spans, _count(cell, "Index") - 1)
                facts.add_style(line, column, styles.get(cell.get("StyleID"), Style()), kind == "Number")
                formula = cell.get("Formula", "")
                if added := _SUM_ABOVE.fullmatch(formula):
                    facts.sums.setdefault(line, []).append(
                        Sum(column, line + int(added[1]), line + int(added[2]))
                    )
                if kind == "Error":
                    facts.add_gap(UNDEFINED if text in ("#N/A", "#DIV/0!") else FAILED, line, column)
                elif formula and ((not text and kind != "String") or only_zeros):
                    facts.add_gap(UNCALCULATED, line, column)
            if span := _count(row, "Span"):
                cells.next_row(line + span)
        yield cells.sheet(sheet.get("Name"), facts)


def _xml_style(style: etree._Element) -> Style:
    code = "".join(each.get("Format", "") for each in style.iter("{*}NumberFormat"))
    code = _NAMED_FORMATS.get(code, "" if re.fullmatch("[A-Za-z /]+", code) else code)
    indent = sum(_count(each, "Indent") for each in style.iter("{*}Alignment"))
    return Style(code if says_something(code) else "", indent)


def _xml_value(kind: str | None, text: str) -> Any:
    with suppress(ValueError):
        if kind == "Number":
            return float(text)
        if kind == "DateTime":
            moment = datetime.fromisoformat(text)
            return moment.time() if moment.year < 1900 else moment
    return text == "1" if kind == "Boolean" else text
