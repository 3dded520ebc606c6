"""The first pass: trim the cells, count every column's shapes, and find the rows that may not be data."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.tables.grid import Batch, Grid
from agent.tables.layout.cells import (
    AVERAGE_WORDS,
    CJK_TOTAL_WORDS,
    REMARK,
    RULE,
    TOTAL_WORDS,
    TYPED,
    kind_of,
)
from agent.tables.layout.marks import Candidate, candidates
from agent.tables.notes import RowOutcome
from agent.tables.spool import Spool, in_parallel
from agent.tables.values.shapes import MOST_SHAPES, Shapes, shape_of

ShapeCounts = Counter[str] | None  # how often each shape occurs; None where there are too many, or no text

MOST_SUSPECTS = 50_000
_FULL_WIDTH_NUMBER = "^[-0-9.,/:%０-９．，－／：％￥ 年月日]*[０-９][-0-9.,/:%０-９．，－／：％ 年月日]*$"
# Accents apart from their letters, and no-break spaces between words.
_LOOKALIKE = rf"[\x{{300}}-\x{{36f}}\x{{3099}}\x{{309a}}]|\pL\x{{a0}}\pL|{_FULL_WIDTH_NUMBER}"
_PADDING = " \t\n\r\f\u00a0\u2007\u202f\u3000\u200b\u200e\u200f\u202a\u202c\ufeff\0\x1a"
_LABEL_BYTES = 60
_SUMMARY_LABEL = (
    rf"(?i)^[^\pL]*({TOTAL_WORDS}|{AVERAGE_WORDS})([^\pL]|$)|[^\pL]({TOTAL_WORDS})[^\pL]*$|{CJK_TOTAL_WORDS}"
)


@dataclass
class Scan:
    column_shapes: list[ShapeCounts] = field(default_factory=list)
    filled: Counter[int] = field(default_factory=Counter)  # cells, by column
    padded: set[int] = field(default_factory=set)
    respelt: set[int] = field(default_factory=set)
    labelled: list[int] = field(default_factory=list)  # lines with a word such as "total"
    unlabelled: list[int] = field(default_factory=list)  # lines of bare numbers with no label
    after_gap: list[int] = field(default_factory=list)  # lines that follow a blank one
    indents: dict[int, int] = field(default_factory=dict)  # spaces before the first column's text, by line
    marked: list[Candidate] = field(default_factory=list)  # rows like those that the user dropped or restored

    def absorb(self, other: "Scan") -> None:
        self.column_shapes += [Counter() for _ in other.column_shapes[len(self.column_shapes) :]]
        for at, theirs in enumerate(other.column_shapes):
            if (ours := self.column_shapes[at]) is not None:
                ours.update(theirs or {})
                if theirs is None or len(ours) > MOST_SHAPES:
                    self.column_shapes[at] = None
        self.filled.update(other.filled)
        self.padded |= other.padded
        self.respelt |= other.respelt
        for suspects, more in ((self.labelled, other.labelled), (self.unlabelled, other.unlabelled)):
            suspects += more
            del suspects[MOST_SUSPECTS:-10]  # the last are the likeliest
        self.indents |= other.indents if len(self.indents) < MOST_SUSPECTS else {}
        self.marked += other.marked
        self.after_gap = (self.after_gap + other.after_gap)[-50:]

    def without(self, rows: Batch) -> "Scan":
        """The counts as they would be had these rows not been there."""
        column_shapes = [
            shape_counts and shape_counts - (Shapes.of(column).shape_counts() or Counter())
            for shape_counts, column in zip(self.column_shapes, rows.columns, strict=True)
        ]
        gone = Counter({at: len(column) - column.null_count for at, column in enumerate(rows.columns)})
        return Scan(column_shapes, self.filled - gone)


def scan_grid(grid: Grid, spool: Spool) -> Scan:
    def work(batch: Batch) -> tuple[Batch, Batch | Path, Scan, dict[RowOutcome, list[int]]]:
        batch, part, dropped = _survey_batch(batch, grid)
        return batch, spool.hold(batch), part, dropped

    whole = Scan()
    for batch, held, part, dropped in in_parallel(work, grid.batches):
        spool.add(batch, held)
        whole.absorb(part)
        for outcome, lines in dropped.items():
            grid.row_log.add(outcome, lines)
    return whole


def _survey_batch(batch: Batch, grid: Grid) -> tuple[Batch, Scan, dict[RowOutcome, list[int]]]:
    part = Scan()
    if grid.typed:
        part.column_shapes = [
            Shapes.of(c).shape_counts() if c.type == pa.string() else None for c in batch.columns
        ]
        return batch, part, {}
    shapes = [Shapes.of(column) for column in batch.columns]
    part.marked = candidates(batch, grid.chosen.dropped + grid.chosen.restored)
    for at, column in enumerate(batch.columns):
        if not _cleaned(shapes[at].distinct).equals(shapes[at].distinct):
            if at == 0 and len(column) <= MOST_SUSPECTS:
                part.indents = _indents(batch)
            column = _cleaned(column)
            part.padded.add(at)
        if _has_lookalikes(shapes[at].distinct):
            encoded = column.dictionary_encode()
            column = pa.array(map(_ordinary, encoded.dictionary.to_pylist())).take(encoded.indices)
            part.respelt.add(at)
        if column is not batch.columns[at]:
            batch.columns[at], shapes[at] = column, Shapes.of(column)
    dropped = {}
    if grid.laid_out:
        restored = {mark.words for mark in grid.chosen.restored}
        spared = np.isin(batch.lines, [line for line, _, words in part.marked if words in restored])
        masks = {outcome: mask & ~spared for outcome, mask in _not_data(batch, shapes, grid).items()}
        dropped = {outcome: batch.lines[mask].tolist() for outcome, mask in masks.items()}
        gap = masks[RowOutcome.BLANK] | masks[RowOutcome.RULE]
        part.after_gap = batch.lines[1:][gap[:-1] & ~gap[1:]][-50:].tolist()
        if any(dropped.values()):
            kept = ~np.logical_or.reduce(list(masks.values()))
            batch = batch.where(kept)
            shapes = [Shapes(each.distinct, each.codes[kept]) for each in shapes]
        part.labelled = batch.lines[_labelled(shapes)].tolist()
        part.unlabelled = batch.lines[_unlabelled(batch, shapes)].tolist()
    part.column_shapes = [each.shape_counts() for each in shapes]
    part.filled.update({at: len(column) - column.null_count for at, column in enumerate(batch.columns)})
    return batch, part, dropped


def _indents(batch: Batch) -> dict[int, int]:
    """One space is a slip."""
    labels = batch.columns[0].fill_null("")
    spaces = pc.subtract(pc.utf8_length(labels), pc.utf8_length(pc.utf8_ltrim(labels, _PADDING))).to_numpy()
    return dict(zip(batch.lines[spaces > 1].tolist(), spaces[spaces > 1].tolist(), strict=True))


def _cleaned(values: pa.Array) -> pa.Array:
    """Without padding, and without the `="007"` or `'007` that keeps Excel from dropping zeros."""
    values = pc.utf8_trim(values, _PADDING)
    if pc.starts_with(values, '="').true_count:
        values = pc.replace_substring_regex(values, r'^="([^"]*)"$', r"\1")
    if pc.starts_with(values, "'").true_count:
        values = pc.replace_substring_regex(values, r"^'(\d{3,}|[-+][\d.,]+)$", r"\1")
    lengths = pc.binary_length(values)
    return pc.if_else(lengths.cast(pa.bool_()), values, None) if pc.min(lengths).as_py() == 0 else values


def _has_lookalikes(values: pa.Array) -> bool:
    foreign = values.filter(pc.invert(pc.string_is_ascii(values)))
    return bool(len(foreign) and pc.match_substring_regex(foreign, _LOOKALIKE).true_count)


def _ordinary(value: str | None) -> str | None:
    """The usual characters for text that looks the same, so that it also compares the same."""
    if value is None or value.isascii():
        return value
    form: Literal["NFC", "NFKC"] = "NFKC" if re.match(_FULL_WIDTH_NUMBER, value) else "NFC"
    return unicodedata.normalize(form, value).replace("\u00a0", " ")


def _mask(values: pa.Array) -> np.ndarray:
    return values.fill_null(False).to_numpy(zero_copy_only=False)


def _not_data(batch: Batch, shapes: list[Shapes], grid: Grid) -> dict[RowOutcome, np.ndarray]:
    count = len(batch.lines)
    used = np.full(count, sum(not column.null_count for column in batch.columns))
    for column in batch.columns:
        if 0 < column.null_count < count:
            used += _mask(column.is_valid())
    remark, repeated = np.zeros(count, bool), np.zeros(count, bool)
    if len(batch.columns) > 1 and (alone := used == 1).any():
        remark[alone] = _mask(pc.match_substring_regex(batch.columns[0].filter(pa.array(alone)), REMARK))
    for cells in grid.header_rows:
        named = [(column, cell) for column, cell in zip(batch.columns, cells, strict=False) if cell]
        same = used == len(named)
        for column, cell in named:
            if same.any():
                same &= _mask(pc.equal(column, cell))
        repeated |= same & (len(named) > 1)
    rule = _rules(shapes, used) & ~repeated
    title = _titles(shapes, used, grid.title_rows) & ~(repeated | rule)
    return {
        RowOutcome.BLANK: used == 0,
        RowOutcome.RULE: rule,
        RowOutcome.REPEATED_TITLE: title,
        RowOutcome.REMARK: remark & ~(rule | title),
        RowOutcome.REPEATED_HEADER: repeated & ~remark,
    }


def _rules(shapes: list[Shapes], used: np.ndarray) -> np.ndarray:
    """Rows with nothing but drawn lines. Shorter dashes stand for missing values."""
    found = (used > 0) & (len(shapes) > 1)
    for each in shapes:
        if found.any():
            long = pc.greater(pc.binary_length(each.distinct), 3)
            found &= ~each.rows_with(pc.invert(pc.and_(long, pc.match_substring_regex(each.distinct, RULE))))
    return found


def _titles(shapes: list[Shapes], used: np.ndarray, title_rows: list[list[str]]) -> np.ndarray:
    """Rows that repeat a title but for its digits, as the top of each page of a report does."""
    found = np.zeros(len(used), bool)
    for cells in title_rows:
        named = [(each, cell) for each, cell in zip(shapes, cells, strict=False) if cell]
        same = (used == len(named)) & (0 < len(named) < len(shapes))
        for each, cell in named:
            if same.any():
                same &= each.rows_with(pc.equal(each.distinct, shape_of(cell)))
        found |= same
    return found


def _labelled(shapes: list[Shapes]) -> np.ndarray:
    found = np.zeros(len(shapes[0].codes), bool)
    # In one call, since compiling the pattern takes longer than matching it.
    every = pa.concat_arrays([each.distinct for each in shapes[:30]])
    labels = pc.match_substring_regex(
        pc.if_else(pc.less(pc.binary_length(every), _LABEL_BYTES), every, ""), _SUMMARY_LABEL
    )
    for each in shapes[:30]:
        own, labels = labels[: len(each.distinct)], labels[len(each.distinct) :]
        if own.true_count:
            found |= each.rows_with(own)
    return found


def _unlabelled(batch: Batch, shapes: list[Shapes]) -> np.ndarray:
    first = next((column for column in batch.columns if column.null_count < len(column)), batch.columns[0])
    found = _mask(first.is_null())
    for each in shapes[:30]:
        if found.any():
            worded = pc.match_substring_regex(each.distinct, r"\pL").to_numpy(zero_copy_only=False)
            if len(worded) <= MOST_SHAPES:  # a currency or a month is no label
                worded &= np.array([kind_of(shape) not in TYPED for shape in each.distinct.to_pylist()], bool)
            found = found & ~each.rows_with(pa.array(worded))
    return found
