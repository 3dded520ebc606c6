"""The whole result as an Excel workbook: a sheet for each table, and one that says what it is."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import XlsxFileError
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from agent.errors import InputError
from agent.report.export.contents import Document
from agent.report.export.result_tables import ResultTable, as_text
from agent.report.results import is_identifier
from agent.report.styles import CellStyles, for_excel
from agent.report.text import plain
from sandbox.contract import Highlight, NumberFormat

SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767  # counted in UTF-16, where a character may take two
_EXACT_DIGITS = 15
_MEASURED_ROWS = 200
_FIRST_MONTH = (1900, 3)  # Excel's calendar errs before


def write(document: Document, out: Path) -> None:
    grids = document.whole_tables()
    try:
        with Workbook(out, {"constant_memory": True, "tmpdir": out.parent, "use_zip64": True}) as workbook:
            book = _Book(workbook)
            for title, grid, styles in grids:
                book.add(title or document.language.say("heading.result"), grid, styles)
            book.add_overflow()
            book.add_about(document)
    except XlsxFileError as error:
        raise OSError(str(error)) from error


class _Exact(float):
    """XlsxWriter writes 16 digits, and a float may need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()


class _Book:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._formats: dict[tuple[object, ...], Format] = {}
        self._header = workbook.add_format(
            {"bold": True, "bottom": 1, "bg_color": "#EEF2F1", "num_format": "@"}
        )
        self._overflow: list[list[str]] = []

    def add(self, title: str, grid: ResultTable, styles: CellStyles) -> None:
        """Rows past a sheet's last go on in "Title (2)"."""
        if len(grid.columns) > _SHEET_COLUMNS:
            raise InputError(
                f"Excel holds {_SHEET_COLUMNS:,} columns and the result has more. Export to .csv."
            )
        rows, above = iter(grid.rows), -1
        first = list(islice(rows, min(_MEASURED_ROWS, SHEET_ROWS - 1)))
        while True:
            sheet = self._sheet(title)
            for column, name in enumerate(grid.columns):
                sheet.set_column(column, column, _width([name, *(row[column] for row in first)]))
                self._text(sheet, 0, column, name, self._header)
            number = 0
            for number, row in enumerate(islice(chain(first, rows), SHEET_ROWS - 1), 1):
                for column, value in enumerate(row):
                    name = grid.columns[column]
                    look = styles.highlights.get((above + number, name))
                    self._cell(sheet, number, column, value, name, styles.formats.get(name), look)
            above += number
            sheet.freeze_panes(1, 0)
            if number > 1:
                sheet.autofilter(0, 0, number, len(grid.columns) - 1)
            if not (first := list(islice(rows, 1))):
                return

    def add_overflow(self) -> None:
        if self._overflow:
            rest = ResultTable("", ["cell", "continues"], self._overflow, len(self._overflow))
            self.add("Long text", rest, CellStyles())

    def add_about(self, document: Document) -> None:
        """Figures should not travel without their doubts."""
        say = document.language.say
        lines = [(document.title, document.byline)]
        lines += [(say("heading.summary"), plain(document.summary))] * bool(document.summary)
        lines += [(f"⚠ {say('heading.doubts')}", doubt) for doubt in document.doubts]
        for item in document.items:
            lines.append((item.title if document.is_report else say("heading.result"), plain(item.text)))
            if answer := item.contents and item.contents.answer:
                groups = {
                    f"⚠ {say('heading.doubts')}": answer.doubts,
                    say("moved.heading"): item.moved,
                    say("heading.assumptions"): answer.assumptions,
                }
                grounds = {
                    say("heading.question"): [answer.question],
                    say("heading.method"): [line.text for line in answer.method],
                    say("heading.notes"): answer.notes,
                }
                groups |= grounds if document.appendix else {}
                lines += [(heading, line) for heading, group in groups.items() for line in group]
        has_doubts = document.doubts or any(contents.answer.doubts for _, contents in document.answers)
        sheet = self._sheet("⚠ " * bool(has_doubts) + say("heading.about"))
        sheet.set_column(0, 0, 32)
        sheet.set_column(1, 1, 100)
        wrapped = self._workbook.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        for row, texts in enumerate(lines):
            for column, text in enumerate(texts):
                self._text(sheet, row, column, text[: _CELL_CHARACTERS // 2], wrapped)

    def _sheet(self, title: str) -> Worksheet:
        stem = (
            re.sub(r"[\[\]:*?/\\\x00-\x1f]|[^\x00-\uffff]", " ", as_text(title))[:25].strip("' ") or "Sheet"
        )
        taken = {"history", *(sheet.name.lower() for sheet in self._workbook.worksheets())}
        names = chain([stem], (f"{stem} ({number})" for number in range(2, len(taken) + 3)))
        return self._workbook.add_worksheet(next(name for name in names if name.lower() not in taken))

    def _format(self, pattern: str, look: Highlight | None) -> Format:
        key = (pattern, *((look.fill, look.color, look.bold) if look else ()))
        if key not in self._formats:
            properties = zip(("num_format", "bg_color", "font_color", "bold"), key, strict=False)
            self._formats[key] = self._workbook.add_format(
                {name: value for name, value in properties if value}
            )
        return self._formats[key]

    def _cell(
        self,
        sheet: Worksheet,
        row: int,
        column: int,
        value: Any,
        heading: str,
        asked: NumberFormat | None,
        look: Highlight | None,
    ) -> None:
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value, self._format("", look))
        elif isinstance(value, int | float | Decimal) and _fits_a_cell(value):
            pattern = for_excel(asked) if asked else _number_pattern(value, heading)
            sheet.write_number(row, column, _Exact(value), self._format(pattern, look))
        elif isinstance(value, date) and (value.year, value.month) >= _FIRST_MONTH:
            local = value.replace(tzinfo=None) if isinstance(value, datetime) else value
            sheet.write_datetime(row, column, local, self._format(_date_pattern(value), look))
        elif value is not None:
            self._text(sheet, row, column, as_text(value), self._format("@", look))
        elif look:
            sheet.write_blank(row, column, None, self._format("", look))

    def _text(self, sheet: Worksheet, row: int, column: int, text: str, style: Format) -> None:
        half = _CELL_CHARACTERS // 2
        if len(text) > half and len(text.encode("utf-16-le")) > 2 * _CELL_CHARACTERS:
            place = f"{sheet.name}!{xl_rowcol_to_cell(row, column)}"
            self._overflow += [
                [place, text[start : start + half]] for start in range(half - 50, len(text), half)
            ]
            text = f'{text[: half - 50]} [continues on the sheet "Long text"]'
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and copy it into the sheet unescaped.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
        else:
            sheet.write_string(row, column, text, style)


def _fits_a_cell(number: int | float | Decimal) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    return len(Decimal(number).as_tuple().digits) <= _EXACT_DIGITS


def _number_pattern(number: int | float | Decimal, heading: str) -> str:
    if isinstance(number, int):
        return "0" if number >= 1000 and is_identifier(number, heading) else "#,##0"
    if number % 1 == 0 and is_identifier(int(number), heading):
        return "0"
    return "General" if 0 < abs(float(number)) < 1 else "#,##0.00"


def _date_pattern(value: date) -> str:
    if not isinstance(value, datetime) or (value.time() == time() and not value.tzinfo):
        return "yyyy-mm-dd"
    # Excel knows no time zones: the cell holds the local time, and shows the offset.
    return "yyyy-mm-dd hh:mm:ss" + (f' "{value:%z}"' if value.tzinfo else "")


def _width(values: Iterable[Any]) -> int:
    texts = [f"{value:,.2f}" if isinstance(value, int | float) else as_text(value)[:60] for value in values]
    widths = [sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text) for text in texts]
    return min(max(*widths, 8) + 3, 60)
