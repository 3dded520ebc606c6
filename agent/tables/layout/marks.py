"""Finds the rows that a user dropped or restored: in the same file, and in those that follow it."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.tables.grid import Batch, Row
from agent.tables.types import RowMark

MARKED_COLUMNS = 50

Candidate = tuple[int, str, str]  # a row's line, and the digests of its cells and its words


def marks_of(rows: Sequence[Row]) -> dict[int, RowMark]:
    found = candidates(Batch.of(rows), None)
    alike = Counter(words for _, _, words in found)
    return {
        line: RowMark(line=line, cells=cells, words=words, alone=alike[words] == 1)
        for line, cells, words in found
    }


def candidates(batch: Batch, marks: Sequence[RowMark] | None) -> list[Candidate]:
    """The rows that have the words of one of the marks."""
    if marks == [] or not batch.columns:
        return []
    columns = [column.fill_null("") for column in batch.columns[:MARKED_COLUMNS]]
    cells = pc.utf8_rtrim(pc.binary_join_element_wise(*columns, "\x1f"), "\x1f")
    words = pc.replace_substring_regex(cells, r"[^\pL\x1f]*\d[^\pL\x1f]*", "9").dictionary_encode()
    digests = [_digest(each) for each in words.dictionary.to_pylist()]
    wanted = set(digests if marks is None else (mark.words for mark in marks))
    codes = words.indices.to_numpy()
    places = np.flatnonzero(np.array([digest in wanted for digest in digests], bool)[codes])
    rows = zip(
        batch.lines[places].tolist(), cells.take(pa.array(places)).to_pylist(), codes[places], strict=True
    )
    return [(line, _digest(text), digests[code]) for line, text, code in rows]


def locate(marks: Sequence[RowMark], found: list[Candidate]) -> tuple[set[int], int]:
    """Their lines, and how many marks fit several rows. A row may have moved, and its figures changed."""
    lines, unsure = set(), 0
    for mark in marks:
        same = [line for line, cells, _ in found if cells == mark.cells]
        worded = [line for line, _, words in found if words == mark.words and mark.alone]
        fitting = [mark.line] if mark.line in same else same or worded
        lines.update(fitting if len(fitting) == 1 else [])
        unsure += len(fitting) > 1
    return lines, unsure


def _digest(text: str) -> str:
    return hashlib.blake2s(text.encode(), digest_size=8).hexdigest()
