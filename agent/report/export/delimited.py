"""The whole result as CSV. Several tables follow one another, each under its title."""

import csv
import re
from pathlib import Path

from agent.report.export.contents import Document
from agent.report.export.result_tables import as_text

# A spreadsheet whose separator is the semicolon or the tab starts a cell after those too.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@＝＋－＠])(?![-+]?\d+(?:[.,]\d+)?%?\Z|-\Z)")


def write(document: Document, out: Path) -> None:
    grids = document.whole_tables()
    # Without the byte-order mark, Excel reads the file in the system's own encoding.
    with out.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        for number, (title, grid, _) in enumerate(grids):
            if number:
                writer.writerow([])
            if title and len(grids) > 1:
                writer.writerow([_cell(title)])
            writer.writerow(map(_cell, grid.columns))
            writer.writerows(map(_cell, row) for row in grid.rows)


def _cell(value: object) -> object:
    if isinstance(value, str | list | dict):
        return _FORMULA.sub("'", as_text(value))
    if isinstance(value, float) and (short := float(f"{value:.11g}")) == float(f"{value:.15g}"):
        return short  # 864.8100000000001 is binary arithmetic's way to write 864.81
    return value if value is None or isinstance(value, int | float) else as_text(value)
