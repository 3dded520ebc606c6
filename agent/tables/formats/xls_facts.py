"""Reads the formats, indents and hidden rows of an xls file, with xlrd, which does not give its formulas."""

import io
from pathlib import Path

import xlrd

from agent.tables.formats.number_formats import says_something
from agent.tables.formats.sheet_facts import UNCALCULATED, SheetFacts, Style
from agent.tables.formats.xlsx_facts import BookFacts


def read_xls_facts(path: Path) -> BookFacts:
    book = xlrd.open_workbook(
        file_contents=path.read_bytes(),
        formatting_info=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
        logfile=io.StringIO(),
    )
    codes = {
        key: each.format_str for key, each in book.format_map.items() if says_something(each.format_str or "")
    }
    styles = [Style(codes.get(each.format_key, ""), each.alignment.indent_level) for each in book.xf_list]
    found = BookFacts(from_1904=bool(book.datemode))
    for sheet in book.sheets():
        facts = found.sheets[sheet.name] = SheetFacts()
        for at, row in sheet.rowinfo_map.items():
            facts.add_row(at + 1, row.outline_level, bool(row.hidden))
        for at in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(at)):
                if kind in (xlrd.XL_CELL_TEXT, xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    style = styles[sheet.cell_xf_index(at, column)]
                    facts.add_style(at + 1, column, style, kind != xlrd.XL_CELL_TEXT)
        _find_uncalculated(sheet, facts)
    return found


def _find_uncalculated(sheet: xlrd.sheet.Sheet, facts: SheetFacts) -> None:
    """A library stores empty text for each formula. It shows where a column has nothing else."""
    rows = [sheet.row(at) for at in range(sheet.nrows)]
    for column in range(sheet.ncols):
        cells = [(line, row[column]) for line, row in enumerate(rows, 1) if column < len(row)]
        empty = [line for line, cell in cells if cell.ctype == xlrd.XL_CELL_TEXT and not cell.value]
        if len(empty) > 1 and all(cell.value == "" for line, cell in cells if line > empty[0]):
            facts.gaps.setdefault(UNCALCULATED, {})[column] = empty
