"""Parquet, a batch at a time, with its many types brought down to ours."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from agent.tables import limits
from agent.tables.grid import Advance, Batch, Grid, cell_text
from agent.tables.limits import Unreadable
from agent.tables.notes import Ledger, Remark, merge_remarks
from agent.tables.types import ReadOptions

_BATCH_BYTES = 2**24
_DAMAGED = "is a Parquet file that is damaged or cut short"
_AS_STORED = {"integer": pa.int64(), "number": pa.float64(), "boolean": pa.bool_()}


def read_parquet(path: Path, given: ReadOptions, advance: Advance) -> Iterator[Grid]:
    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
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
                (fields[at].name, Remark("kept as text, since its numbers are too long")) for at in long
            ]
            remarks += [
                (field.name, Remark("times converted to UTC", for_model=True))
                for field in fields
                if pa.types.is_timestamp(field.type) and field.type.tz
            ]
            batches = _batches(file, as_text, advance)
            yield Grid(fields.names, batches, Ledger("row"), notes=merge_remarks(remarks), typed=True)
    except (pa.ArrowException, OSError) as error:
        raise Unreadable(_DAMAGED) from error


def _tables(file: pq.ParquetFile, columns: list[str] | None = None) -> Iterator[pa.Table]:
    metadata = file.metadata
    size = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    row_bytes = max(size // max(metadata.num_rows, 1), 16 * metadata.num_columns, 128)
    for batch in file.iter_batches(max(_BATCH_BYTES // row_bytes, 1), columns=columns, use_threads=False):
        yield _flat(pa.Table.from_batches([batch]))


def _flat(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return table


def _is_whole(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale <= 0))


def _long_identifiers(file: pq.ParquetFile, fields: pa.Schema) -> set[int]:
    """Columns with whole numbers that a float would round, as it does once pandas meets a missing value."""
    wide = {field.name for field in fields if _is_whole(field.type) and field.type.bit_width >= 64}
    long = set()
    for table in _tables(file, sorted(wide)) if wide else []:
        for name, column in zip(table.column_names, table.columns, strict=True):
            if name in wide and any(abs(end or 0) > 2**53 for end in pc.min_max(column).as_py().values()):
                long.add(name)
    return {at for at, field in enumerate(fields) if field.name in long}


def _batches(file: pq.ParquetFile, as_text: set[int], advance: Advance) -> Iterator[Batch]:
    done = 0
    try:
        for table in _tables(file):
            columns = [
                _ours(column.combine_chunks(), at in as_text) for at, column in enumerate(table.columns)
            ]
            yield Batch(columns, np.arange(done, done + table.num_rows) + 1)
            done += table.num_rows
            advance(done / file.metadata.num_rows)
    except (pa.ArrowException, OSError) as error:
        raise Unreadable(_DAMAGED) from error


def _ours(values: pa.Array, as_text: bool) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind = values.type
    if _is_whole(kind):
        return values.cast(pa.string() if as_text else pa.int64())
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # By way of text, so that a float32 0.1 stays 0.1.
        values = (values if kind == pa.float64() else values.cast(pa.string())).cast(pa.float64())
        values = pc.if_else(pc.is_nan(values), None, values)
    elif pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        values = values.cast(pa.timestamp("us"), safe=False)
    elif pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        return values.cast(pa.string())
    elif not pa.types.is_boolean(kind):
        as_text = True
    return pa.array(map(_text, values.to_pylist()), pa.string()) if as_text else values


def _text(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return cell_text(value) or None
