"""Turns a sheet of cells, from any kind of workbook, into a grid for each table on it."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from itertools import chain, islice
from typing import Any, TypeVar

from agent.messages import Message
from agent.tables import limits
from agent.tables.formats.durations import duration_columns, in_hours
from agent.tables.formats.number_formats import NumberFormat, parse
from agent.tables.formats.sheet_facts import UNDEFINED, SheetFacts
from agent.tables.grid import STORED_NUMBER, Emptied, Grid, Row, Sum, batched, cell_text
from agent.tables.layout.cells import filled, kind_of
from agent.tables.layout.header import HEAD_ROWS, Header, find_header
from agent.tables.layout.sections import MOST_ROWS, declared_sections, find_sections, header_in, tell_apart
from agent.tables.names import is_identifier
from agent.tables.notes import RowLog, note
from agent.tables.options import choices_for
from agent.tables.types import ReadOptions

Merge = tuple[tuple[int, int], tuple[int, int]]  # the line and column of its first and last cell
_Value = TypeVar("_Value")
_MOST_TITLES = 4


@dataclass
class Sheet:
    name: str | None
    rows: Callable[[], Iterable[list[Any]]]  # from the first line, and each as wide as the sheet
    width: int
    height: int
    merges: list[Merge]
    facts: SheetFacts
    left: int = 0  # empty columns that `rows` leaves out, and that the merges and facts count
    from_1904: bool = False

    def by_position(self, by_column: dict[int, _Value]) -> dict[int, _Value]:
        return {at - self.left: value for at, value in by_column.items() if 0 <= at - self.left < self.width}


def read_sheet(sheet: Sheet, given: ReadOptions, alone: bool) -> Iterator[Grid]:
    limits.check_columns(sheet.width)
    chosen = choices_for(given, sheet.name, alone)
    hours = duration_columns(sheet.rows, sheet.from_1904) | {
        at
        for at, codes in sheet.by_position(sheet.facts.formats).items()
        if all(parse(code).duration for code in set(codes.values()))
    }
    emptied = [
        Emptied(at, lines, cause, lost=cause != UNDEFINED)
        for cause, places in sheet.facts.gaps.items()
        for at, lines in sheet.by_position(places).items()
    ]
    rows = _rows(sheet, hours, emptied)
    head = _head(rows, HEAD_ROWS + (chosen.header_row or given.header_row or 0))
    if not (solid := [row.line for row in head if filled(row.cells)]):
        return
    for_all = given.header_row if alone or given.header_row in [0, *solid] else None
    sections: list[Iterable[Row]] = [chain(head, rows)]
    if for_all is None and sheet.height <= MOST_ROWS:
        whole = [*head, *rows]
        areas = [
            (each.top, each.bottom, each.left - sheet.left, each.right - sheet.left)
            for each in sheet.facts.tables
        ]
        sections = [*(declared_sections(whole, areas) if len(areas) > 1 else find_sections(whole))]
    for section in sections:
        section = list(section) if len(sections) > 1 else section
        picked = header_in(section, chosen.header_row) if len(sections) > 1 else chosen.header_row
        grid = _grid(sheet, iter(section), for_all if picked is None else picked, given)
        grid.chosen, grid.emptied, grid.hours = chosen, emptied, hours
        if len(sections) > 1:
            tell_apart(grid, list(section), len(sections))
        yield grid


def _rows(sheet: Sheet, hours: set[int], emptied: list[Emptied]) -> Iterator[Row]:
    blanks: dict[int, set[int]] = {}
    for each in emptied:
        blanks.setdefault(each.column, set()).update(each.lines)
    for line, cells in enumerate(sheet.rows(), 1):
        for at in hours:
            if isinstance(cell := cells[at], date | time | timedelta):
                cells[at] = in_hours(cell, sheet.from_1904)
        for at, lines in blanks.items():
            if line in lines:
                cells[at] = ""
        yield Row(line, list(map(cell_text, cells)))


def _head(rows: Iterator[Row], count: int) -> list[Row]:
    """So many rows, after any blank ones."""
    head = []
    for row in rows:
        head.append(row)
        if filled(row.cells):
            break
    return head + list(islice(rows, count))


def _grid(sheet: Sheet, rows: Iterator[Row], header_row: int | None, given: ReadOptions) -> Grid:
    rows = (
        row
        if len(row.cells) == sheet.width
        else Row(row.line, row.cells + [""] * (sheet.width - len(row.cells)))
        for row in rows
    )
    head, facts = _head(rows, HEAD_ROWS + (header_row or 0)), sheet.facts
    merges = [((r0, c0 - sheet.left), (r1, c1 - sheet.left)) for (r0, c0), (r1, c1) in sheet.merges]
    merges = [(start, end) for start, end in merges if 0 <= start[1] < sheet.width]
    spans = {start: end[1] - start[1] + 1 for start, end in merges if start[0] <= head[-1].line}
    header = find_header(head, header_row, spans, given.first_row)
    named = {row.line: row.cells for row in head if filled(row.cells)}
    declared = [each for each in facts.tables if any(named.get(each.top, [])[each.left - sheet.left :][:1])]
    is_sure = header.rows and header.rows[-1].line in [each.top for each in declared] and not header.in_doubt
    if declared and header_row is None and not is_sure and _starts_with(declared[0].top, header):
        header = find_header(head, declared[0].top, spans)
    names = (header.names() + [""] * sheet.width)[: sheet.width]
    grid = Grid(names, [], RowLog("row"), sheet=sheet.name, from_1904=sheet.from_1904)
    header.describe(grid)
    grid.indents, grid.outline, grid.hidden = sheet.by_position(facts.indents), facts.outline, facts.hidden
    grid.sums = {
        line: [each._replace(column=each.column - sheet.left) for each in sums]
        for line, sums in facts.sums.items()
    }
    for area in declared:
        if area.has_total:
            columns = range(area.left - sheet.left, area.right - sheet.left + 1)
            grid.sums[area.bottom] = [Sum(at, area.top + 1, area.bottom - 1) for at in columns]
    body = _with_formats(chain(header.body, rows), sheet, grid)
    grid.batches = batched(_fill_down(body, merges, grid))
    return grid


def _starts_with(line: int, header: Header) -> bool:
    """Whether no more than a few rows would be left above a header on this line."""
    return sum(row.line < line and len(filled(row.cells)) > 1 for row in header.body) < _MOST_TITLES


def _with_formats(rows: Iterator[Row], sheet: Sheet, grid: Grid) -> Iterator[Row]:
    """What tells cells apart, such as their currency, is written into them, as a CSV file would have it.

    What they all share is the column's unit.
    """
    head = list(islice(rows, MOST_ROWS))  # a table that shares its sheet is no longer than this
    first, last = (head[0].line, head[-1].line if len(head) < MOST_ROWS else math.inf) if head else (0, 0)
    written: dict[int, dict[int, str]] = {}
    for at, codes in sheet.by_position(sheet.facts.formats).items():
        formats = set(map(parse, {code for line, code in codes.items() if first <= line <= last}))
        marks = {each.mark for each in formats} - {""}
        marks = {mark for mark in marks if mark.removesuffix("s") not in marks - {mark}}  # day and days
        sides = {each.side for each in formats}
        if len(marks) > 1 or "CR" in sides or any(each.digits for each in formats):
            written[at] = codes
            grid.mixed_units |= {at: sorted(marks)} if len(marks) > 1 and sides == {""} else {}
        elif marks and _is_partly_marked(head, at, codes) and kind_of(f"{min(marks)}1") == "number":
            written[at] = codes
            grid.partly_marked.add(at)
        elif marks and not any(each.percent for each in formats):
            grid.units[at] = marks.pop()
        elif formats and not marks and all(each.percent for each in formats):
            grid.percentages.add(at)
    for row in chain(head, rows):
        for at, codes in written.items():
            if row.cells[at] and (code := codes.get(row.line)):
                row.cells[at] = _shown(row.cells[at], parse(code))
        yield row


def _is_partly_marked(rows: list[Row], at: int, codes: dict[int, str]) -> bool:
    """Here and there, and not as accountants do it, who mark the first row and the total."""
    marked = [row.line in codes for row in rows[:HEAD_ROWS] if kind_of(row.cells[at]) == "number"][1:-1]
    return 1 < sum(marked) < len(marked) - 1


def _shown(cell: str, shown_as: NumberFormat) -> str:
    if shown_as.digits:
        return shown_as.spell(int(cell)) if cell.isdecimal() else cell
    number, stored, _ = cell.partition(STORED_NUMBER)
    after = shown_as.after
    if number.startswith("-") and shown_as.side:  # a negative credit is a debit
        number, after = number[1:], "Dr" if shown_as.side == "CR" else "Cr"
    return (
        f"{shown_as.before}{number}{' ' * bool(after)}{after}{STORED_NUMBER}"
        if shown_as.mark
        else number + stored
    )


def _fill_down(rows: Iterator[Row], merges: list[Merge], grid: Grid) -> Iterator[Row]:
    """A label merged down several rows belongs to each. An amount does not, or it would be counted again."""
    tall: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in merges:
        if bottom > top:
            tall.setdefault(top, []).append((column, bottom))
    running: dict[int, tuple[str, int]] = {}
    copied = 0
    for row in rows:
        for column, (value, bottom) in list(running.items()):
            if row.line > bottom:
                del running[column]
            elif value and not row.cells[column]:
                row.cells[column] = value
                copied += 1
        for column, bottom in tall.get(row.line, []):
            if column == 0 or kind_of(row.cells[column]) != "number" or is_identifier(grid.names[column]):
                running[column] = row.cells[column], bottom
        yield row
    if copied:
        grid.notes.append(note(Message("note.merged_cells", count=copied)))
