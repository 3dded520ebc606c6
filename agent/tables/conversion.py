"""The second pass: apply each column's plan, and count every value that it turns into a missing one."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.tables.columns import Plan
from agent.tables.dates import DAY, NO_DATE, to_moments
from agent.tables.grid import STORED_NUMBER, Batch
from agent.tables.notes import SHOWN, cited, counted, listed, located, plain
from agent.tables.numbers import to_numbers
from agent.tables.shapes import is_placeholder, shape_of
from agent.tables.types import Note

_MOST_COLUMN_NOTES = 4
_TRUE, _FALSE = ["true", "yes", "y", "t", "1", "是"], ["false", "no", "n", "f", "0", "否"]


@dataclass
class Loss:
    count: int = 0
    values: Counter[str] = field(default_factory=Counter)  # some of them
    lines: list[int] = field(default_factory=list)  # the first few

    def absorb(self, other: "Loss") -> None:
        self.count += other.count
        self.values.update(other.values if len(self.values) < 1000 else {})
        self.lines = (self.lines + other.lines)[:SHOWN]

    @property
    def expected(self) -> bool:
        return all(is_placeholder(shape_of(value)) for value in self.values)


def convert(batch: Batch, plans: list[Plan]) -> tuple[list[pa.Array], dict[str, Loss]]:
    arrays, losses = [], {}
    for plan in plans:
        before = batch.columns[plan.at]
        after = _converted(before, plan) if before.type == pa.string() else before
        arrays.append(after)
        if count := after.null_count - before.null_count:
            lost = pc.and_(before.is_valid(), after.is_null())
            values = before.filter(lost).value_counts()[:1000].to_pylist()
            lines = batch.lines[lost.to_numpy(zero_copy_only=False)][:SHOWN].tolist()
            losses[plan.name] = Loss(count, Counter({v["values"]: v["counts"] for v in values}), lines)
    return arrays, losses


def _converted(values: pa.Array, plan: Plan) -> pa.Array:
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
    numbers = to_numbers(values, plan.decimal, plan.negative_side)
    missing = ~np.isfinite(numbers)
    if plan.type == "integer":
        missing |= (numbers != np.round(numbers)) | (abs(numbers) > 2**53)
    return pa.array(numbers, mask=missing).cast(kind)


def loss_notes(losses: dict[str, Loss], place: str) -> list[Note]:
    """A note for each column. Where many have only placeholders, those share one."""
    routine = {name: loss for name, loss in losses.items() if loss.expected}
    if len(routine) <= _MOST_COLUMN_NOTES:
        return [_note([name], loss, place) for name, loss in losses.items()]
    shared = Loss()
    for loss in routine.values():
        shared.absorb(loss)
    notes = [_note([name], loss, place) for name, loss in losses.items() if name not in routine]
    return [*notes, _note(list(routine), shared, place)]


def _note(columns: list[str], loss: Loss, place: str) -> Note:
    values = listed([cited(value) for value, _ in loss.values.most_common()])
    at = f" ({located(place, loss.lines, loss.count)})" if len(columns) == 1 else ""
    rest = f"{'is' if loss.count == 1 else 'are'} missing in {listed(columns)}{at}."
    note = plain(f"{counted(loss.count, 'unreadable value')} {rest}", columns[0] if at else None)
    return note.model_copy(update={"text": f"{counted(loss.count, 'value')}, {values}, {rest}"})
