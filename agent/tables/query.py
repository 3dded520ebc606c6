"""DuckDB on the host, offline and within bounds, and look-ups in a table's Parquet file."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent.tables.types import Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def connect(spill: Path | None = None) -> "DuckDBPyConnection":
    import duckdb

    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": "600MB",
            "temp_directory": str(spill or ""),
        }
    )


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def scan(path: Path) -> str:
    return f"read_parquet({literal(str(path))}, hive_partitioning = false)"


if TYPE_CHECKING:
    import pandas as pd


def distinct_values(table: Table, column: str, limit: int = 20_000) -> list[str] | None:
    """The column's values as text, commonest first; None if there are more than `limit`."""
    profile = next(each for each in table.columns if each.name == column)
    if profile.type == "text" and profile.distinct == len(profile.values) <= limit:
        return [str(value) for value in profile.values]
    if profile.distinct > 2 * limit + 100:  # far enough above for an estimate to be trusted
        return None
    name = quoted(column)
    rows = _fetch(
        table.path,
        f"SELECT {name}::VARCHAR",
        f"WHERE {name} IS NOT NULL GROUP BY {name} ORDER BY count(*) DESC, {name} LIMIT {limit + 1}",
    )
    return [value for (value,) in rows] if len(rows) <= limit else None


def holds_value(table: Table, column: str, value: object) -> bool:
    """Whether any row holds the value. Text is compared exactly, numbers and dates by value."""
    kind = next(each.type for each in table.columns if each.name == column)
    cast = {"text": "VARCHAR", "integer": "DOUBLE", "number": "DOUBLE", "boolean": "BOOLEAN"}
    wanted = f"TRY_CAST({literal(str(value))} AS {cast.get(kind, 'TIMESTAMP')})"
    return bool(_fetch(table.path, "SELECT 1", f"WHERE {quoted(column)} = {wanted} LIMIT 1"))


def preview(table: Table, rows: int = 100) -> "pd.DataFrame":
    import pyarrow as pa
    import pyarrow.parquet as pq

    with pq.ParquetFile(table.path) as file:
        first = next(file.iter_batches(batch_size=max(rows, 1)), None)
        head = pa.Table.from_batches([first]) if first else file.schema_arrow.empty_table()
    return head.slice(0, rows).to_pandas(ignore_metadata=True, date_as_object=False)


@lru_cache(maxsize=256)
def _fetch(path: Path, select: str, rest: str) -> tuple[tuple[Any, ...], ...]:
    with connect() as db:
        return tuple(db.execute(f"{select} FROM {scan(path)} {rest}").fetchall())
