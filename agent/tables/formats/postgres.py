"""Streams a PostgreSQL table or query into Parquet, in a read-only transaction."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from psycopg import sql
from psycopg.types.string import TextLoader

from agent.errors import InputError
from agent.tables.names import unique

_BATCH_BYTES = 1 << 22
_BATCH_CELLS = 200_000
_DEADLINE_S = 1800
_SESSION = (
    "SET DateStyle = 'ISO'; SET IntervalStyle = 'iso_8601'; SET bytea_output = 'hex'; "
    f"SET extra_float_digits = 3; SET cursor_tuple_fraction = 1; SET statement_timeout = '{_DEADLINE_S}s'"
)
_NATIVE = {"bool": pa.bool_(), "float4": pa.float64(), "float8": pa.float64()} | dict.fromkeys(
    ("int2", "int4", "int8", "oid"), pa.int64()
)
_DATED = {
    "date": (pa.date32(), ""),
    "timestamp": (pa.timestamp("us"), " 00:00:00"),
    "timestamptz": (pa.timestamp("us"), " 00:00:00"),
}


def whole_table(name: str) -> str:
    return sql.SQL("SELECT * FROM {}").format(sql.Identifier(*name.split(".", 1))).as_string()


def take_snapshot(
    connection: psycopg.Connection[Any], query: str, out: Path, advance: Callable[[int, int], None]
) -> None:
    """`advance` hears of the rows and bytes so far, and may raise to stop."""
    connection.read_only = True
    for known in psycopg.postgres.types:
        if known.name not in _NATIVE:
            connection.adapters.register_loader(known.oid, TextLoader)
    try:
        connection.execute(_SESSION)
        # A cursor on the server takes one statement, and only one that reads.
        with closing(connection.cursor("snapshot")) as cursor:
            cursor.execute(query)
            if not cursor.description:
                raise InputError("The query gives no columns.")
            names = unique(column.name for column in cursor.description)
            kinds = [_kind(column.type_code) for column in cursor.description]
            with pq.ParquetWriter(out, _batch(names, kinds, []).schema) as writer:
                rows = 0
                for batch in _batches(cursor, names, kinds):
                    writer.write_batch(batch)
                    rows += batch.num_rows
                    advance(rows, out.stat().st_size)
            if not rows:
                raise InputError("PostgreSQL gave no rows. The table is empty, or the query matches nothing.")
    except psycopg.Error as error:
        reason = error.diag.message_primary or "the connection broke"
        raise InputError(f"PostgreSQL did not give the rows: {reason}. One SELECT can be read.") from None
    finally:
        connection.close()  # with no commit
    if numeric := [name for name, kind in zip(names, kinds, strict=True) if kind == "numeric"]:
        _type_numerics(out, numeric)


def _kind(oid: int) -> str:
    known = psycopg.postgres.types.get(oid)
    return "text" if known is None else known.name if known.oid == oid else "array"


def _batches(
    cursor: psycopg.ServerCursor[Any], names: list[str], kinds: list[str]
) -> Iterator[pa.RecordBatch]:
    """Each is sized by the width of the rows before it."""
    wanted, deadline = 8, time.monotonic() + _DEADLINE_S
    while rows := cursor.fetchmany(wanted):
        if time.monotonic() > deadline:
            raise InputError(f"The query has taken {_DEADLINE_S // 60} minutes, which is the limit.")
        batch = _batch(names, kinds, rows)
        yield batch
        fitting = len(rows) * _BATCH_BYTES // max(batch.nbytes, 1)
        wanted = max(1, min(wanted * 8, fitting, _BATCH_CELLS // len(names)))


def _batch(names: list[str], kinds: list[str], rows: list[tuple[Any, ...]]) -> pa.RecordBatch:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pa.record_batch([_column(*each) for each in zip(names, kinds, columns, strict=True)], names)


def _column(name: str, kind: str, values: Sequence[Any]) -> pa.Array:
    if kind == "array":
        values = [None if value is None else json.dumps(value, ensure_ascii=False) for value in values]
    column = pa.array(values, _NATIVE.get(kind, pa.string()))
    if kind == "bpchar":  # PostgreSQL ignores the padding when it compares
        return pc.utf8_rtrim(column, " ")
    if kind == "timestamptz":  # the session's clock, as psql shows it
        column = pc.replace_substring_regex(column, r"[-+]\d\d(:\d\d){0,2}$", "")
    if kind not in _DATED:
        return column
    dated, midnight = _DATED[kind]
    # An open end stays later, or earlier, than every real date.
    for endless, day in (("infinity", "9999-12-31"), ("-infinity", "0001-01-01")):
        column = pc.if_else(pc.equal(column, endless), day + midnight, column)
    try:
        return column.cast(dated)
    except pa.ArrowInvalid:
        raise InputError(
            f"Column {name!r} has a date outside the years 1 to 9999. Cast it to text."
        ) from None


def _type_numerics(path: Path, names: list[str]) -> None:
    """Only all of a `numeric`'s values show whether it is a count, an amount, or too long for either."""
    draft = path.replace(path.with_suffix(".draft"))
    with pq.ParquetFile(draft) as file:
        groups = range(file.num_row_groups)
        whole, short = set(names), set(names)
        for group in (file.read_row_group(at, names) for at in groups):
            whole = {name for name in whole if _all_match(group[name], r"^-?\d+$")}
            short = {name for name in short if _all_match(group[name], r"^-?\d{1,18}$")}
        types = dict.fromkeys(set(names) - whole, pa.float64()) | dict.fromkeys(short, pa.int64())
        schema = pa.schema((field.name, types.get(field.name, field.type)) for field in file.schema_arrow)
        with pq.ParquetWriter(path, schema) as writer:
            for at in groups:
                writer.write_table(file.read_row_group(at).cast(schema))
    draft.unlink()


def _all_match(values: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(values, pattern), min_count=0).as_py())
