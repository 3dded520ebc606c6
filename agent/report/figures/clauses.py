"""A sentence cut into clauses, each with the rows it names and the figures it gives from one table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from agent.report.figures.evidence import Cell
from agent.report.figures.numbers import Figure
from agent.report.figures.wording import words
from agent.report.shapes import Section, is_number

Cells = frozenset[Cell]


_BREAK = words(
    r"and|but|while|whereas|versus|vs|compared|followed|then|before|to|und|et|y",
    r"[,;](?!\d)|[，；、和而与]|其次",
)
_INTRODUCTION = re.compile(r"\W*(?:in|for|on|during|among|在) ?(?:the )?\0+年?\W*$|\0+年?，$", re.IGNORECASE)
_FIGURE_FIRST = re.compile(r"(?:with|at) [^\0]*$", re.IGNORECASE)  # "With 800, North trails" is one clause


@dataclass(frozen=True)
class Mention:
    """Words that name rows, or a figure, with the cells they could stand for."""

    start: int
    cells: Cells
    figure: Figure | None = None


@dataclass
class Clause:
    text: str
    names: list[Cells] = field(default_factory=list)
    figures: list[Cells] = field(default_factory=list)
    scope: set[int] = field(default_factory=set)  # the rows of an "In 2025," before it

    @property
    def is_a_bare_name(self) -> bool:
        """As the first of "A and B lead"."""
        return bool(self.names) and not self.figures and not _INTRODUCTION.match(self.text)

    @property
    def rows(self) -> set[int]:
        """The rows that have a named value in every column that is named."""
        by_column: dict[int, set[int]] = {}
        for name in self.names:
            by_column.setdefault(min(columns_of(name)), set()).update(rows_of(name))
        choices = list(by_column.values())
        rows = set.intersection(*choices) or set.union(*choices) if choices else set()
        return rows & self.scope or rows


def rows_of(cells: Cells) -> set[int]:
    return {cell.row for cell in cells}


def columns_of(cells: Cells) -> set[int]:
    return {cell.column for cell in cells}


def clauses_of(sentence: str, mentions: Sequence[Mention], table: int) -> list[Clause]:
    breaks = [0, *(match.end() for match in _BREAK.finditer(sentence)), len(sentence)]
    if len(breaks) > 2 and _FIGURE_FIRST.match(sentence[: breaks[1]]):
        del breaks[1]
    clauses, scope = [], set[int]()
    for start, end in pairwise(breaks):
        clause = Clause(sentence[start:end])
        for mention in sorted(mentions, key=lambda mention: mention.start):
            cells = frozenset(cell for cell in mention.cells if cell.table == table)
            # A figure that another table holds too may be that table's.
            if start <= mention.start < end and cells and (cells == mention.cells or not mention.figure):
                (clause.figures if mention.figure else clause.names).append(cells)
        if _INTRODUCTION.match(clause.text):
            scope = clause.rows
        clause.scope = scope
        clauses.append(clause)
    return clauses


def amounts_meant(table: Section, clauses: Sequence[Clause]) -> list[dict[int, float]]:
    """The columns that the clauses could be about, each as its amounts by row."""
    naming = {cell.column for clause in clauses for name in clause.names for cell in name}
    measures = set(filter(table.is_measure, range(len(table.columns)))) - naming
    text = " ".join(clause.text for clause in clauses).casefold()
    named = {column for column in measures if table.columns[column].casefold().replace("_", " ") in text}
    quoted = {cell.column for clause in clauses for figure in clause.figures for cell in figure}
    return [
        {row: value for row, cells in enumerate(table.rows) if is_number(value := cells[column])}
        for column in (named | quoted) & measures or measures
    ]
