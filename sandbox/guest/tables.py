"""The tables as the code sees them: DataFrames where they fit in memory, and `sql()` over the files."""

import json
import re
from typing import Any, NoReturn

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from . import system, wire
from .capture.sql_steps import QueryRecorder
from .limits import Limits
from .quantiles import QuantileRewriter

_EXACT_IN_A_FLOAT = 2**53


class TableTooLarge(Exception):
    pass


class LargeTable:
    """Stands in for a table that was not loaded. It knows its size and columns, and never gives a sample."""

    def __init__(self, name: str, file: pq.ParquetFile) -> None:
        self._name = name
        self.columns = pd.Index(file.schema_arrow.names)
        self.shape = (file.metadata.num_rows, len(self.columns))

    def __len__(self) -> int:
        return self.shape[0]

    def _refuse(self, *_: object) -> NoReturn:
        query = f"SELECT count(*) AS n FROM {_identifier(self._name)}"
        raise TableTooLarge(
            f"This table has {len(self):,} rows, too many for a DataFrame. Filter and aggregate it with "
            f"sql(), which takes DuckDB SQL and returns a DataFrame: result = sql({query!r})"
        )

    __getattr__ = __getitem__ = __setitem__ = __iter__ = __repr__ = __array__ = _refuse


def load_tables(tables: list[wire.Message]) -> dict[str, pd.DataFrame | LargeTable]:
    loaded: dict[str, pd.DataFrame | LargeTable] = {}
    for position, table in enumerate(tables):
        # Given a path or left to read ahead, Arrow would start threads.
        with pa.OSFile(wire.table_path(position)) as source:
            file = pq.ParquetFile(source, pre_buffer=False)
            if table["preload"]:
                loaded[table["name"]] = to_frame(file.read(use_threads=False))
            else:
                loaded[table["name"]] = LargeTable(table["name"], file)
    pa.default_memory_pool().release_unused()
    return loaded


def to_frame(table: pa.Table) -> pd.DataFrame:
    columns = {position: _to_series(column) for position, column in enumerate(table.columns)}
    for position, field in enumerate(table.schema):
        if order := (field.metadata or {}).get(b"order"):  # it came as an ordered category
            columns[position] = columns[position].astype(pd.CategoricalDtype(json.loads(order), ordered=True))
    frame = pd.DataFrame(columns, copy=False)
    frame.columns = pd.Index(table.column_names, dtype="str")
    return frame


def _to_series(column: pa.ChunkedArray) -> pd.Series:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _to_series(column.cast(kind.value_type))
    if pa.types.is_decimal(kind):
        return _from_decimal(column)
    if pa.types.is_interval(kind):
        return _from_interval(column)
    if pa.types.is_date(kind):
        column = column.cast(pa.timestamp("us"))
    elif pa.types.is_integer(kind) and kind.bit_width < 64:
        column = column.cast(pa.int64())  # narrow integers overflow in silence
    nullable = None
    if column.null_count and pa.types.is_boolean(kind):
        nullable = pd.BooleanDtype()
    elif column.null_count and pa.types.is_integer(kind) and _is_past_a_float(column):
        nullable = pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()
    series = column.to_pandas(use_threads=False, types_mapper=(lambda _: nullable) if nullable else None)
    # What Arrow lends without a copy is read-only.
    return series.copy() if series.dtype.kind in "iufMm" else series


def _is_past_a_float(column: pa.ChunkedArray) -> bool:
    return any(abs(end or 0) > _EXACT_IN_A_FLOAT for end in pc.min_max(column).as_py().values())


def _from_decimal(column: pa.ChunkedArray) -> pd.Series:
    # 38 digits are how DuckDB gives a sum of integers.
    if column.type.scale == 0 and (column.type.precision == 38 or _is_past_a_float(column)):
        try:
            return _to_series(column.cast(pa.int64()))
        except pa.ArrowInvalid:
            return pd.Series([None if n is None else int(n) for n in column.to_pylist()], dtype=object)
    # By way of text, because the direct cast can miss the nearest float: 19.99 would not equal 19.99.
    return _to_series(column.cast(pa.string()).cast(pa.float64()))


def _from_interval(column: pa.ChunkedArray) -> pd.Series:
    spans = column.to_pylist()
    if any(span and span.months for span in spans):  # a month has no length in days
        offsets = [
            span and pd.DateOffset(months=span.months, days=span.days, microseconds=span.nanoseconds // 1000)
            for span in spans
        ]
        return pd.Series(offsets, dtype=object)
    lengths = [span and span.days * 86_400 * 10**6 + span.nanoseconds // 1000 for span in spans]
    return _to_series(pa.chunked_array([lengths], pa.duration("us")))


class Database:
    """DuckDB over the tables' files, opened on first use since a connection does not survive a fork."""

    def __init__(
        self, tables: dict[str, Any], limits: Limits, variables: dict[str, Any], queries: QueryRecorder
    ) -> None:
        names = list(tables)
        self._first = next(iter(tables.values()), None)
        self._limits = limits
        self._variables = variables
        self._queries = queries
        self._views: dict[str, tuple[str, int]] = {}
        for position, name in [*enumerate(names), *([(0, "df")] if names else [])]:
            self._views.setdefault(name.lower(), (name, position))  # SQL ignores case, even in quotes
        self._connection: duckdb.DuckDBPyConnection | None = None

    def sql(self, query: str, params: Any = None) -> pd.DataFrame:
        """Run DuckDB SQL over the tables, and over `df` or any other DataFrame by its variable's name."""
        connection = self._connection = self._connection or self._connect()
        for word in set(re.findall(r"\w+", query)):
            frame = self._variables.get(word)
            if not isinstance(frame, pd.DataFrame) or (word != "df" and word.lower() in self._views):
                continue
            if word == "df" and frame.equals(self._first):
                connection.unregister(word)  # the file has the exact dates and decimals
            else:
                connection.register(word, _for_sql(frame))
        is_noted = self._queries.note(query)
        result = self._fetch(connection, query, params)
        if is_noted and params is None:
            self._queries.measure(connection, to_frame)
        return result

    def _fetch(self, connection: duckdb.DuckDBPyConnection, query: str, params: Any) -> pd.DataFrame:
        rows = connection.sql(query, params=params)
        if rows is None:
            return pd.DataFrame()
        try:
            return to_frame(rows.to_arrow_table())
        except duckdb.OutOfMemoryException:
            if (slower := QuantileRewriter(connection).spilling(query)) is None:
                raise
            return to_frame(slower.to_arrow_table().rename_columns(rows.columns))

    def _connect(self) -> duckdb.DuckDBPyConnection:
        used_mb = (system.field(system.read("/proc/self/status"), "RssAnon:") or 0) // 1024
        # DuckDB overshoots its limit, and needs about 100 MB for each thread.
        memory_mb = max(48, int((self._limits.memory_mb - used_mb) * 0.5))
        connection = duckdb.connect(
            config={
                "allocator_bulk_deallocation_flush_threshold": "16MB",
                "allocator_flush_threshold": "16MB",
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "max_temp_directory_size": f"{self._limits.spill_mb}MB",
                "memory_limit": f"{memory_mb}MiB",
                "python_enable_replacements": False,
                "temp_directory": f"{wire.SPILL}/duckdb",
                "threads": max(1, min(self._limits.threads, memory_mb // 128)),
            }
        )
        connection.execute("SET enable_progress_bar = false")
        for name, position in self._views.values():
            if name:
                create_view(connection, name, wire.table_path(position))
        return connection


def create_view(connection: duckdb.DuckDBPyConnection, name: str, path: str) -> None:
    """With the types that pandas gets, whatever narrower ones the file holds."""
    wider = {"TINYINT": "BIGINT", "SMALLINT": "BIGINT", "INTEGER": "BIGINT", "DATE": "TIMESTAMP"}
    file = "'" + path.replace("'", "''") + "'"
    rows = connection.sql(f"FROM {file}")
    casts = ", ".join(
        f"{_identifier(column)}::{wider[str(kind)]} AS {_identifier(column)}"
        for column, kind in zip(rows.columns, rows.types, strict=True)
        if str(kind) in wider
    )
    columns = f"* REPLACE ({casts})" if casts else "*"
    connection.execute(f"CREATE OR REPLACE VIEW {_identifier(name)} AS SELECT {columns} FROM {file}")


def _for_sql(frame: pd.DataFrame) -> pd.DataFrame:
    """With its labels as columns, and as text the types that DuckDB does not know."""
    if labels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(labels)
    spans = pd.PeriodDtype | pd.IntervalDtype
    as_text = {
        name: "str"
        for name, kind in frame.dtypes.items()
        if isinstance(kind.categories.dtype if isinstance(kind, pd.CategoricalDtype) else kind, spans)
    }
    return frame.astype(as_text) if as_text else frame


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
