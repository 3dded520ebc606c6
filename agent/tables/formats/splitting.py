"""Splits delimited text into rows: regular blocks with Arrow, the others with Python's csv."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from agent.tables import limits
from agent.tables.grid import Batch, Row

_NEWLINE = ord("\n")
_LONGEST_FIELD_LINES = 5_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'


@dataclass
class Split:
    rows: list[Row]
    irregular: list[int]  # lines whose quotes don't pair up
    rest: str  # a last row that is still inside its quotes, and goes on in the next block


def split_rows(text: str, dialect: Dialect, first_line: int, final: bool) -> Split:
    """A stray quote costs nothing: its line is read alone, so it cannot swallow the lines after it."""
    csv.field_size_limit(limits.ROW_BYTES)
    lines = [line + "\n" for line in text.removesuffix("\n").split("\n")] if text else []
    split = Split([], [], "")
    at = 0
    while at < len(lines):
        start = at
        source = (lines[n] for n in range(start, len(lines)))
        if dialect.separator == " ":
            source = (line.strip(" \n") + "\n" for line in source)
        reader = csv.reader(
            source, delimiter=dialect.separator, quotechar=dialect.quote, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                split.rows.append(Row(first_line + at, cells))
                at = start + reader.line_num
        except csv.Error as error:
            if not final and "end of data" in str(error) and len(lines) - at < _LONGEST_FIELD_LINES:
                split.rest = "".join(lines[at:])
                break
            cells, regular = _split_leniently(lines[at][:-1], dialect)
            split.rows.append(Row(first_line + at, cells))
            split.irregular += [] if regular else [first_line + at]
            at += 1
    return split


def _split_leniently(line: str, dialect: Dialect) -> tuple[list[str], bool]:
    mark, gap = dialect.quote, re.escape(dialect.separator)
    body = rf"(?:\\{mark}(?!{gap}|$)|\\{mark}(?={gap} )|{mark}{mark}|[^{mark}])*+"
    field = re.compile(rf" *{mark}({body}){mark} *(?={gap}|$)|[^{gap}]*")
    cells, regular, at = [], True, 0
    while at <= len(line) and (found := field.match(line, at)):
        if found[1] is None:
            cells.append(found[0])
            regular &= not found[0].lstrip().startswith(mark)
        else:
            cells.append(found[1].replace("\\" + mark, mark).replace(mark * 2, mark))
        at = found.end() + 1
    return cells, regular


def split_regular(block: bytes, dialect: Dialect, width: int, first_line: int) -> Batch | None:
    """The block's rows, if its quotes are all in order and every row has `width` fields."""
    if not dialect.separator.isascii() or dialect.separator == " ":
        return None
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data == _NEWLINE)
    last_lines = np.arange(len(ends))
    if dialect.quote.encode() in block:
        quotes = np.flatnonzero(data == ord(dialect.quote))
        if not _quotes_in_order(data, quotes, dialect):
            return None
        last_lines = last_lines[np.searchsorted(quotes, ends) % 2 == 0]
    names = [str(at) for at in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            arrow_csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != len(last_lines):
        return None
    columns = [column.chunk(0) for column in table.combine_chunks().columns]
    return Batch(columns, first_line + np.append(0, last_lines[:-1] + 1))


def _quotes_in_order(data: np.ndarray, quotes: np.ndarray, dialect: Dialect) -> bool:
    """Each opens a field, closes one, or is half of a doubled quote. The block ends in a newline."""
    allowed = np.zeros(256, bool)
    allowed[[_NEWLINE, ord(dialect.separator), ord(dialect.quote)]] = True
    return (
        len(quotes) % 2 == 0
        and allowed[data[quotes[::2] - 1]].all()
        and allowed[data[quotes[1::2] + 1]].all()
    )


def halves(block: bytes, quote: str) -> Iterator[bytes]:
    """The block in two, cut at a line's end near the middle, outside quotes if they pair up."""
    cut = cut_outside_quotes(block[: block.find(b"\n", len(block) // 2) + 1], quote)
    yield from filter(None, (block[:cut], block[cut:]))


def cut_outside_quotes(block: bytes, quote: str) -> int:
    """Where the last whole row ends. It is only a good guess, and either splitter copes with a wrong one."""
    mark = quote.encode()
    last = cut = block.rfind(b"\n") + 1
    if mark not in block:
        return last
    inside = np.count_nonzero(np.frombuffer(block, np.uint8, cut) == mark[0]) % 2
    for _ in range(100):
        if not inside:
            return cut or last
        earlier = block.rfind(b"\n", 0, max(cut - 1, 0)) + 1
        inside ^= block.count(mark, earlier, cut) % 2
        cut = earlier
    return last
