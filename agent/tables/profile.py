"""Write typed batches to Parquet, and profile them on the way."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import JsonValue

from agent.messages import Message
from agent.tables.notes import note
from agent.tables.query import connect, quoted, scan
from agent.tables.types import Column, ColumnType, Table
from agent.tables.values.dates import DAY

_ALL_VALUES, _FEW_VALUES, _SAMPLE_ROWS = 50, 5, 5
_COUNTED_VALUES = 20_000  # once a column has shown more, counting stops and the rest is estimated
_LONGEST_VALUE = 500
_TYPES: dict[pa.DataType, ColumnType] = {pa.int64(): "integer", pa.float64(): "number", pa.bool_(): "boolean"}
_FIRST_MOMENT, _LAST_MOMENT = -719_162 * DAY, 2_932_897 * DAY - 1  # the years 1 to 9999


def widened(kind: pa.DataType) -> pa.DataType:
    """A table that is a user's own Parquet file may hold narrower types than those which Abacist writes."""
    if pa.types.is_dictionary(kind):
        return widened(kind.value_type)
    if pa.types.is_signed_integer(kind):
        return pa.int64()
    return {pa.date32(): pa.timestamp("us"), pa.large_string(): pa.string()}.get(kind, kind)


@dataclass
class _Tally:
    """What has been seen of one column."""

    kind: pa.DataType
    missing: int
    ends: list[Any]  # the least and the greatest
    timed: bool
    values: pa.Array | None
    counts: np.ndarray
    rising: bool  # each row has a greater value than the one before, so no two rows are the same
    exact: bool = True

    @classmethod
    def of(cls, array: pa.Array, counting: bool) -> "_Tally":
        ends, timed, values, counts = [], False, None, np.empty(0)
        present, rising = array.drop_null(), False
        if len(present) and array.type not in (pa.string(), pa.bool_()):
            numbers = (present.cast(pa.int64()) if pa.types.is_timestamp(array.type) else present).to_numpy()
            ends = [numbers.min().item(), numbers.max().item()]
            rising = not array.null_count and bool((numbers[1:] > numbers[:-1]).all())
            timed = pa.types.is_timestamp(array.type) and bool((numbers % DAY).any())
        if counting:
            found = present.value_counts()
            values, counts = found.field("values"), found.field("counts").to_numpy()
        return cls(array.type, array.null_count, ends, timed, values, counts, rising)

    def absorb(self, other: "_Tally") -> None:
        self.missing += other.missing
        self.timed |= other.timed
        self.rising = self.rising and other.rising and self.ends[1] < other.ends[0]
        ends = self.ends + other.ends
        self.ends = ends and [min(ends), max(ends)]
        if other.values is None or len(self.counts) > _COUNTED_VALUES:
            self.exact = False
            return
        merged = pa.concat_arrays([self.values, other.values]).dictionary_encode()
        self.counts = np.bincount(merged.indices.to_numpy(), np.concatenate([self.counts, other.counts]))
        self.values = merged.dictionary

    def column(self, name: str) -> Column:
        kind = _TYPES.get(self.kind, "text")
        if pa.types.is_timestamp(self.kind):
            kind = "datetime" if self.timed else "date"
        shown = len(self.counts) if len(self.counts) <= _ALL_VALUES else _FEW_VALUES
        commonest = pa.array(np.argsort(-self.counts, kind="stable")[:shown])
        least, greatest = [_json(end, kind) for end in self.ends] or (None, None)
        return Column(
            name=name,
            type=kind,
            missing=self.missing,
            distinct=len(self.counts),
            minimum=least,
            maximum=greatest,
            values=_json_values(pc.take(self.values, commonest), kind, whole=shown == len(self.counts)),
        )


@dataclass
class Chunk:
    arrays: list[pa.Array]
    tallies: list[_Tally]


class Profiler:
    def __init__(self, names: list[str], orders: dict[str, list[str]] | None = None) -> None:
        self.names = names
        self._metadata = {name: {"order": json.dumps(order)} for name, order in (orders or {}).items()}
        self._tallies: list[_Tally] = []

    def look(self, arrays: list[pa.Array]) -> Chunk:
        """The part of the work that can be done on any thread."""
        counting = [len(tally.counts) <= _COUNTED_VALUES for tally in self._tallies] or [True] * len(arrays)
        return Chunk(arrays, [_Tally.of(array, count) for array, count in zip(arrays, counting, strict=True)])

    def write(self, chunks: Iterable[Chunk], path: Path, scratch: Path) -> Table:
        """There is at least one chunk. The table comes back with no name."""
        return self.describe(self._written(iter(chunks), path), path, scratch)

    def _written(self, chunks: Iterator[Chunk], path: Path) -> Iterator[Chunk]:
        first = next(chunks)
        schema, rows = pa.table(first.arrays, self.names).schema, len(first.arrays[0])
        schema = pa.schema(each.with_metadata(self._metadata.get(each.name, {})) for each in schema)
        repetitive = [n for n, t in zip(self.names, first.tallies, strict=True) if len(t.counts) * 4 < rows]
        ranged = [
            each.name for each in schema if each.type != pa.string()
        ]  # the least of texts is slow to find
        with pq.ParquetWriter(path, schema, use_dictionary=repetitive, write_statistics=ranged) as writer:
            for chunk in chain([first], chunks):
                writer.write_table(pa.table(chunk.arrays, self.names))
                yield chunk

    def describe(self, chunks: Iterable[Chunk], path: Path, scratch: Path) -> Table:
        """Of the file that holds these chunks once they are used up."""
        chunks = iter(chunks)
        first = next(chunks)
        self._tallies = first.tallies
        head = pa.table(first.arrays, self.names)
        rows = len(head)
        for chunk in chunks:
            rows += len(chunk.arrays[0])
            if len(head) < _SAMPLE_ROWS:
                head = pa.concat_tables([head, pa.table(chunk.arrays, self.names)])
            for tally, other in zip(self._tallies, chunk.tallies, strict=True):
                tally.absorb(other)
        columns = [tally.column(name) for name, tally in zip(self.names, self._tallies, strict=True)]
        cells = [
            _json_values(head.column(at)[:_SAMPLE_ROWS], column.type) for at, column in enumerate(columns)
        ]
        sample = [dict(zip(self.names, row, strict=True)) for row in zip(*cells, strict=True)]
        result = Table(name="", file="", path=path, rows=rows, columns=columns, sample=sample)
        self._count_distinct(result, scratch)
        return result

    def _count_distinct(self, table: Table, scratch: Path) -> None:
        """Estimate the columns that outgrew their count, and count the rows that repeat an earlier one."""
        rough = []
        for column, tally in zip(table.columns, self._tallies, strict=True):
            column.distinct = table.rows if tally.rising else column.distinct
            rough += [] if tally.exact or tally.rising else [column]
        has_key = any(column.distinct == table.rows for column in table.columns)
        if not rough and (has_key or not table.rows):
            return
        estimates = "".join(f", approx_count_distinct({quoted(column.name)})" for column in rough)
        different_rows = "count(*)" if has_key else "count(DISTINCT hash(*COLUMNS(*)))"
        with connect(scratch) as db:
            different, *counts = db.execute(
                f"SELECT {different_rows}{estimates} FROM {scan(table.path)}"
            ).fetchall()[0]
        for column, count in zip(rough, counts, strict=True):
            column.distinct = min(max(count, column.distinct), table.rows - column.missing)
        table.duplicate_rows = table.rows - different
        if table.duplicate_rows:
            table.notes.append(note(Message("note.duplicates", count=table.duplicate_rows), for_model=True))


def _json_values(array: pa.Array, kind: ColumnType, whole: bool = False) -> list[JsonValue]:
    values = (array.cast(pa.int64()) if kind in ("date", "datetime") else array).to_pylist()
    if kind == "text" and whole:  # a value that is left out shows that the list is not complete
        return [value for value in values if len(value or "") <= _LONGEST_VALUE]
    if kind == "text":
        return [value and value[:_LONGEST_VALUE] for value in values]
    return [_json(value, kind) for value in values]


def _json(value: Any, kind: ColumnType) -> JsonValue:
    if value is not None and kind in ("date", "datetime"):
        moment: datetime = np.datetime64(min(max(value, _FIRST_MOMENT), _LAST_MOMENT), "us").item()
        return (moment.date() if kind == "date" else moment).isoformat()
    return None if isinstance(value, float) and not math.isfinite(value) else value
