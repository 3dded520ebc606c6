"""The second pass: apply each column's plan, and count every value that it turns into a missing one."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.messages import Message, Text
from agent.tables.grid import STORED_NUMBER, Batch
from agent.tables.notes import SHOWN, Place, cited, listed, located
from agent.tables.types import Loss, Note
from agent.tables.values.columns import ColumnPlan
from agent.tables.values.dates import DAY, NO_DATE, ZERO_DATES, to_moments
from agent.tables.values.numbers import to_numbers
from agent.tables.values.shapes import Shapes, is_placeholder

_MOST_COLUMN_NOTES = 4
# A spreadsheet's broken formula or narrow column hides a value. #N/A and #DIV/0! say that there is none.
_FAILED_CELL = re.compile(r"##|#[^/]+[!?]$")
_TRUE, _FALSE = ["true", "yes", "y", "t", "1", "是"], ["false", "no", "n", "f", "0", "否"]


@dataclass
class Gaps:
    """Values that became missing ones."""

    count: int = 0
    values: Counter[str] = field(default_factory=Counter)  # some of them
    lines: list[int] = field(default_factory=list)  # the first few

    @classmethod
    def of(cls, values: pa.Array, lines: np.ndarray) -> "Gaps":
        counts = Counter({v["values"]: v["counts"] for v in values.value_counts()[:1000].to_pylist()})
        return cls(len(values), counts, lines[:SHOWN].tolist())

    def absorb(self, other: "Gaps") -> None:
        self.count += other.count
        self.values.update(other.values if len(self.values) < 1000 else {})
        self.lines = (self.lines + other.lines)[:SHOWN]

    @property
    def commonest(self) -> Text:
        return listed([cited(value) for value, _ in self.values.most_common()])


@dataclass
class ConversionCounts:
    """What converting did to each column."""

    missing: dict[str, Gaps] = field(default_factory=dict)
    lost: dict[str, Gaps] = field(default_factory=dict)  # those of them that did not stand for "missing"

    def absorb(self, other: "ConversionCounts") -> None:
        for ours, theirs in ((self.missing, other.missing), (self.lost, other.lost)):
            for name, gaps in theirs.items():
                ours.setdefault(name, Gaps()).absorb(gaps)

    def notes(self, place: Place) -> list[Note]:
        """A note for each column. Where many have only placeholders, those share one."""
        routine = [name for name in self.missing if name not in self.lost]
        if len(routine) <= _MOST_COLUMN_NOTES:
            return [_note([name], gaps, place) for name, gaps in self.missing.items()]
        shared = Gaps()
        for name in routine:
            shared.absorb(self.missing[name])
        notes = [_note([name], self.missing[name], place) for name in self.lost]
        return [*notes, _note(routine, shared, place)]

    def losses(self, place: Place) -> list[Loss]:
        return [
            Loss.of(
                Message(
                    "note.unreadable",
                    count=gaps.count,
                    name=name,
                    values=gaps.commonest,
                    at=located(place, gaps.lines, gaps.count),
                ),
                column=name,
            )
            for name, gaps in self.lost.items()
        ]


def convert(batch: Batch, plans: list[ColumnPlan]) -> tuple[list[pa.Array], ConversionCounts]:
    arrays, account = [], ConversionCounts()
    for plan in plans:
        before = batch.columns[plan.at]
        after = _converted(before, plan) if before.type == pa.string() else before
        arrays.append(after)
        if after.null_count > before.null_count:
            gone = pc.and_(before.is_valid(), after.is_null())
            values, lines = before.filter(gone), batch.lines[gone.to_numpy(zero_copy_only=False)]
            account.missing[plan.name] = Gaps.of(values, lines)
            if plan.type != "text" and (lost := ~_mean_missing(values)).any():
                account.lost[plan.name] = Gaps.of(values.filter(pa.array(lost)), lines[lost])
    return arrays, account


def _mean_missing(values: pa.Array) -> np.ndarray:
    shapes = Shapes.of(values)
    marks = [is_placeholder(each) and not _FAILED_CELL.match(each) for each in shapes.distinct.to_pylist()]
    return shapes.rows_with(pa.array(marks)) | pc.is_in(values, ZERO_DATES).to_numpy(zero_copy_only=False)


def _converted(values: pa.Array, plan: ColumnPlan) -> pa.Array:
    if plan.type == "text":
        if plan.missing:
            values = pc.if_else(pc.is_in(values, pa.array(plan.missing)), None, values)
        return pc.utf8_rtrim(values, STORED_NUMBER) if plan.holds_stored else values
    if plan.type == "boolean":
        place = pc.index_in(pc.utf8_lower(values), pa.array(_TRUE + _FALSE))
        return pc.less(place, len(_TRUE))
    if plan.type in ("date", "datetime"):
        moments = to_moments(values, plan.reading, plan.plain)
        days = moments // DAY * DAY if plan.type == "date" else moments
        return pa.array(days, pa.timestamp("us"), mask=moments == NO_DATE)
    kind = pa.int64() if plan.type == "integer" else pa.float64()
    if plan.plain:
        return values.cast(kind)
    numbers = to_numbers(values, plan.decimal, plan.negative_side, plan.scaled, plan.flagged)
    missing = ~np.isfinite(numbers)
    if plan.type == "integer":
        missing |= (numbers != np.round(numbers)) | (abs(numbers) > 2**53)
    return pa.array(numbers, mask=missing).cast(kind)


def _note(columns: list[str], gaps: Gaps, place: Place) -> Note:
    column, where = None, listed(columns)
    if len(columns) == 1:
        column = columns[0]
        where = Message("note.column_at", name=column, at=located(place, gaps.lines, gaps.count))
    message = Message("note.missing", count=gaps.count, values=gaps.commonest, where=where)
    private = Message("note.missing_private", count=gaps.count, where=where)
    return Note.of(message, private=str(private), column=column)
