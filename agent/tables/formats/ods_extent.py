"""An ods file can say "repeat this cell a million times" in a few bytes, and calamine would do it."""

from typing import IO
from xml.parsers import expat

from agent.tables import limits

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
