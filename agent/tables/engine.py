"""DuckDB, set up to stay offline and within bounds, and the quoting that keeps users' text as text."""

from pathlib import Path
from typing import TYPE_CHECKING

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
