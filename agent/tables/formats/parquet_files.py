"""Reads Parquet a batch at a time, and maps its types to our column types."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from agent.messages import Message
from agent.tables import limits
from agent.tables.grid import Advance, Batch, Grid, cell_text
from agent.tables.limits import Unreadable
from agent.tables.notes import Remark, RowLog, merge_remarks, open_point
from agent.tables.types import ReadOptions

PARQUET = b"PAR1\x15"
_BATCH_BYTES = 2**24
_DAMAGED = "is a Parquet file that is damaged or cut short"
_AS_STORED = {"integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_()}


@dataclass(frozen=True)
class _Way:
    """How a column is brought down."""

    as_text: bool
    decoded: bool  # its bytes are text
    local: bool  # its times keep their zone's clock
    period: str | None  # the frequency, if it holds the ordinals of pandas' periods


def read_parquet(path: Path, given: ReadOptions, advance: Advance) -> Iterator[Grid]:
    try:
        # As nanoseconds, an INT96 date after 2262 would wrap round.
        with pq.ParquetFile(
            path, pre_buffer=False, buffer_size=2**20, coerce_int96_timestamp_unit="us"
        ) as file:
            limits.check_columns(len(file.schema_arrow))
            fields = _flat(file.schema_arrow.empty_table()).schema
            long = _long_identifiers(file, fields)
            as_text = long | {
                at
                for at, field in enumerate(fields)
                if field.name in given.column_types
                and _AS_STORED.get(given.column_types[field.name]) != field.type
            }
            remarks = [
                (fields[at].name, Remark(Message("remark.kept_as_text", why=Message("why_text.too_long"))))
                for at in long
            ]
            zones = {f.name: f.type.tz for f in fields if pa.types.is_timestamp(f.type) and f.type.tz}
            several = len(set(zones.values())) > 1
            local = given.times == "local" if given.times else not several
            remarks += [
                (name, Remark(Message("remark.zone", zone=zone if local else "UTC"), for_model=True))
                for name, zone in zones.items()
            ]
            texts = _text_in_bytes(file, fields)
            ways = [
                _Way(at in as_text, field.name in texts, local, _frequency(field))
                for at, field in enumerate(fields)
            ]
            grid = Grid(fields.names, _batches(file, ways, advance), RowLog("row"), typed=True)
            grid.notes = merge_remarks(remarks)
            grid.orders = _orders(file, fields)
            grid.hours = {at for at, field in enumerate(fields) if pa.types.is_duration(field.type)}
            if several and not given.times:
                grid.open_points.append(open_point("times", "utc", "local", zones))
            yield grid
    except (pa.ArrowException, OSError) as error:
        raise Unreadable(_DAMAGED) from error


def parquet_tables(file: pq.ParquetFile, columns: list[str] | None = None) -> Iterator[pa.Table]:
    metadata = file.metadata
    size = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    row_bytes = max(size // max(metadata.num_rows, 1), 16 * metadata.num_columns, 128)
    for batch in file.iter_batches(max(_BATCH_BYTES // row_bytes, 1), columns=columns, use_threads=False):
        yield _flat(pa.Table.from_batches([batch]))


def _flat(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return table


def _orders(file: pq.ParquetFile, fields: pa.Schema) -> dict[int, list[str]]:
    """The values of each ordered category, such as low, medium and high."""
    ordered = [at for at, field in enumerate(fields) if is_ordered(field.type) and file.metadata.num_rows]
    first = next(parquet_tables(file)) if ordered else None
    return {at: first.column(at).chunk(0).dictionary.to_pylist() for at in ordered if first}


def is_ordered(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_dictionary(kind) and kind.ordered and kind.value_type in (pa.string(), pa.large_string())
    )


def _is_whole(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale <= 0))


def _long_identifiers(file: pq.ParquetFile, fields: pa.Schema) -> set[int]:
    """Columns with whole numbers that a float would round, as it does once pandas meets a missing value."""
    wide = {field.name for field in fields if _is_whole(field.type) and field.type.bit_width >= 64}
    long = set()
    for table in parquet_tables(file, sorted(wide)) if wide else []:
        for name, column in zip(table.column_names, table.columns, strict=True):
            if name in wide and any(abs(end or 0) > 2**53 for end in pc.min_max(column).as_py().values()):
                long.add(name)
    return {at for at, field in enumerate(fields) if field.name in long}


def _text_in_bytes(file: pq.ParquetFile, fields: pa.Schema) -> set[str]:
    """Impala and older writers store strings as plain binary."""
    texts = {field.name for field in fields if field.type in (pa.binary(), pa.large_binary())}
    for table in parquet_tables(file, sorted(texts)) if texts else []:
        texts = {name for name in texts if _is_text(table[name])}
    return texts


def _is_text(values: pa.ChunkedArray) -> bool:
    try:
        return not pc.any(pc.match_substring_regex(values.cast(pa.string()), r"[\x00-\x08\x0e-\x1f]")).as_py()
    except pa.ArrowInvalid:
        return False


def _frequency(field: pa.Field) -> str | None:
    """Arrow knows the type of a period only once pandas has registered it."""
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return str(field.type.freq)
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return None


def _periods(values: pa.Array, frequency: str) -> pa.Array:
    import pandas as pd

    ordinals = getattr(values, "storage", values).dictionary_encode()
    try:
        labels = [str(pd.Period(ordinal=each, freq=frequency)) for each in ordinals.dictionary.to_pylist()]
    except ValueError as error:
        raise Unreadable(f"has periods of the frequency {frequency!r}, which pandas does not know") from error
    return pa.array(labels, pa.string()).take(ordinals.indices)


def _batches(file: pq.ParquetFile, ways: list[_Way], advance: Advance) -> Iterator[Batch]:
    done = 0
    try:
        for table in parquet_tables(file):
            columns = [
                _ours(column.combine_chunks(), way) for way, column in zip(ways, table.columns, strict=True)
            ]
            yield Batch(columns, np.arange(done, done + table.num_rows) + 1)
            done += table.num_rows
            advance(done / file.metadata.num_rows)
    except (pa.ArrowException, OSError) as error:
        raise Unreadable(_DAMAGED) from error


def _ours(values: pa.Array, way: _Way) -> pa.Array:
    if way.period:
        return _periods(values, way.period)
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind, as_text = values.type, way.as_text
    if _is_whole(kind):
        return values.cast(pa.string() if as_text else pa.int64())
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # By way of text, so that a float32 0.1 stays 0.1.
        values = (values if kind == pa.float64() else values.cast(pa.string())).cast(pa.float64())
        values = pc.if_else(pc.is_nan(values), None, values)
    elif pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        if way.local and getattr(kind, "tz", None):
            values = pc.local_timestamp(values)
        values = values.cast(pa.timestamp("us"), safe=False)
    elif pa.types.is_duration(kind):
        ticks = values.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, np.timedelta64(1, "h") / np.timedelta64(1, kind.unit))
    elif way.decoded or kind in (pa.string(), pa.large_string(), pa.string_view()):
        return values.cast(pa.string())
    elif not pa.types.is_boolean(kind):
        as_text = True
    return pa.array(map(_text, values.to_pylist()), pa.string()) if as_text else values


def _text(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return cell_text(value) or None
