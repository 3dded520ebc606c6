"""What PDF and Word share: prose as runs of text, and tables and pictures cut to the width of an A4 page."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt
from PIL import Image
from rich.cells import cell_len

from agent.messages import clipped
from agent.report.export.blocks import Block, blocks_of
from agent.report.export.contents import Document, ShownTable

_ROWS_ALONE, _ROWS_IN_A_REPORT = 200, 40
TEXT_WIDTH = 482  # points, between margins of 2 cm
_TALLEST_PICTURE = 230
_SIZES = (9, 8, 7)
_EM_PER_CHARACTER, CELL_PADDING = 0.65, 8  # wide enough for any font that stands in for ours
_WRAPPED = 22  # characters: longer text goes on in the next line
_LONGEST_CELL = 600  # so that a row fits on a page


@dataclass(frozen=True)
class Run:
    text: str
    bold: bool
    italic: bool


@dataclass(frozen=True)
class Paragraph:
    runs: list[Run]
    marker: str = ""  # of an item in a list
    depth: int = 0


def paragraphs(markdown: str) -> Iterator[Paragraph]:
    marker, depth = "", 0
    for token in MarkdownIt("commonmark", {"html": False}).parse(markdown):
        if token.type.startswith("list_item"):
            marker, depth = f"{token.info}." if token.info else "•", depth + token.nesting
        elif token.type == "inline":
            runs, levels = [], {"strong": 0, "em": 0}
            for child in token.children or []:
                if child.tag in levels:
                    levels[child.tag] += child.nesting
                elif text := " " if child.type.endswith("break") else child.content:
                    runs.append(Run(text, levels["strong"] > 0, levels["em"] > 0))
            yield Paragraph(runs, marker * (depth > 0), depth)
            marker = ""


def blocks_on_paper(document: Document) -> list[Block]:
    return blocks_of(document, _ROWS_IN_A_REPORT if document.is_report else _ROWS_ALONE)


def picture_width(png: bytes) -> float:
    """In points."""
    with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
        return min(TEXT_WIDTH * 0.94, _TALLEST_PICTURE * image.width / image.height, image.width * 0.5)


@dataclass(frozen=True)
class Band:
    """As many of a table's columns as fit side by side."""

    size: int  # of its type, in points
    widths: list[float]
    numeric: list[bool]
    header: list[str]
    rows: list[list[dict[str, Any]]]  # each cell's text, and its fill, color and bold


def bands(table: ShownTable) -> Iterator[Band]:
    """The type gets smaller first. Then the columns go on below, again beside the first one."""
    places = range(len(table.columns))
    lengths = [max((cell_len(row[at]) for row in table.rows), default=0) for at in places]
    names = [name.replace("_", " ") for name in table.columns]
    least = [
        max(lengths[at] if table.numeric[at] else min(lengths[at], _WRAPPED), _longest_word(names[at]), 3)
        for at in places
    ]

    def width(characters: int, size: int) -> float:
        return characters * size * _EM_PER_CHARACTER + CELL_PADDING

    size = next((each for each in _SIZES if sum(width(n, each) for n in least) <= TEXT_WIDTH), _SIZES[-1])
    groups = [[0]]
    for at in places[1:]:
        if sum(width(least[each], size) for each in [*groups[-1], at]) > TEXT_WIDTH:
            groups.append([0])
        groups[-1].append(at)
    for group in groups:
        widths = [width(least[at], size) for at in group]
        wanted = [
            width(max(lengths[at], cell_len(names[at]), 10) + 2, size) - own
            for at, own in zip(group, widths, strict=True)
        ]
        share = min(1, (TEXT_WIDTH - sum(widths)) / (sum(max(each, 0) for each in wanted) or 1))
        yield Band(
            size,
            [own + share * max(more, 0) for own, more in zip(widths, wanted, strict=True)],
            [table.numeric[at] for at in group],
            [clipped(names[at], _LONGEST_CELL) for at in group],
            [[_cell(table, place, at) for at in group] for place in range(len(table.rows))],
        )


def _longest_word(name: str) -> int:
    return min(max(map(cell_len, name.split()), default=0) + 1, _WRAPPED)


def _cell(table: ShownTable, row: int, at: int) -> dict[str, Any]:
    look = table.highlights.get((row, table.columns[at]))
    text = clipped(" ".join(table.rows[row][at].split()), _LONGEST_CELL)
    return {
        "text": text,
        "fill": look and look.fill,
        "color": look and look.color,
        "bold": bool(look and look.bold),
    }
