"""What a workbook knows of a sheet beyond its values. Columns count from 0, and lines from 1."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from agent.tables.grid import Sum

UNCALCULATED = "note.uncalculated"
FAILED = "note.failed_formula"
UNDEFINED = "note.undefined"

_REFERENCE = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,7})")
_CELLS = r"\$?[A-Z]{1,3}\$?\d+(:\$?[A-Z]{1,3}\$?\d+)?"
_TERM = rf"\(*((SUM\(|SUBTOTAL\(\d+,|AGGREGATE\(\d+,\d,){_CELLS}([,+]{_CELLS})*\)|{_CELLS})\)*"
_ADDITION = re.compile(rf"\+?{_TERM}(\+{_TERM})*")
_ROUNDED = re.compile(r"ROUND\((.*),\d+\)")


class Style(NamedTuple):
    number_format: str = ""  # empty unless it says something that the value does not
    indent: int = 0


class Area(NamedTuple):
    """A table that the workbook declares."""

    top: int
    bottom: int
    left: int
    right: int
    has_total: bool


@dataclass
class SheetFacts:
    formats: dict[int, dict[int, str]] = field(default_factory=dict)  # of numbers, by column and line
    indents: dict[int, dict[int, int]] = field(default_factory=dict)  # likewise, of text
    outline: dict[int, int] = field(default_factory=dict)  # the levels of grouped rows
    hidden: set[int] = field(default_factory=set)  # by a filter or by hand, not in a collapsed group
    sums: dict[int, list[Sum]] = field(default_factory=dict)  # by line, where no figure was typed in
    tables: list[Area] = field(default_factory=list)
    gaps: dict[str, dict[int, list[int]]] = field(default_factory=dict)  # lines, by cause and column

    def add_style(self, line: int, column: int, style: Style, is_number: bool) -> None:
        if is_number and style.number_format:
            self.formats.setdefault(column, {})[line] = style.number_format
        elif style.indent and not is_number:
            self.indents.setdefault(column, {})[line] = style.indent

    def add_row(self, line: int, level: int, hidden: bool) -> None:
        if level:
            self.outline[line] = level
        elif hidden:
            self.hidden.add(line)

    def add_gap(self, cause: str, line: int, column: int) -> None:
        self.gaps.setdefault(cause, {}).setdefault(column, []).append(line)


def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters[:8]))) - 1


def references(text: str) -> list[tuple[int, int]]:
    """The line and column of each cell that is named."""
    return [(int(line), column_number(letters)) for letters, line in _REFERENCE.findall(text)]


def added_lines(formula: str, line: int, column: int) -> tuple[int, int] | None:
    """The first and last line, if all that the formula does is add up other cells of its own column."""
    formula = formula.upper().replace(" ", "").removeprefix("=").replace("_XLFN.", "")
    formula = rounded[1] if (rounded := _ROUNDED.fullmatch(formula)) else formula
    if len(formula) > 2000 or not _ADDITION.fullmatch(formula):
        return None
    lines, columns = zip(*references(formula), strict=True)
    # A lone reference only carries a figure over.
    if set(columns) != {column} or line in lines or (len(lines) == 1 and "SUM" not in formula):
        return None
    return min(lines), max(lines)
