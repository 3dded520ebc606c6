"""Finds the columns that identify a row, and the values that do not fit their column."""

import math
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import TYPE_CHECKING

from agent.tables.query import connect, quoted, scan
from agent.tables.types import Column, Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_ROWS_SURVEYED = 200_000
_COLUMNS_SURVEYED = 300
_KEYS_TRIED = 20
_MISFITS_KEPT = 5
_FAR = 10  # times the spread of the other values


@dataclass(frozen=True)
class Misfits:
    rest: str  # what the other values are
    values: list[object]


@dataclass(frozen=True)
class Survey:
    key: tuple[str, ...]  # the columns that are unique together
    misfits: dict[str, Misfits]
    lists: set[str]  # text columns whose cells hold several values each


def survey_ahead(tables: list[Table]) -> None:
    """On a thread: DuckDB can work while Python imports. A failure is met again in the run."""

    def work() -> None:
        with suppress(Exception):
            for table in tables:
                survey(table)

    threading.Thread(target=work, name="survey").start()


def survey(table: Table) -> Survey:
    return _survey(table.model_dump_json(include={"name", "file", "path", "rows", "columns"}))


@lru_cache(maxsize=64)
def _survey(profile: str) -> Survey:
    table = Table.model_validate_json(profile)
    columns = table.columns[:_COLUMNS_SURVEYED]
    with connect() as db:
        db.execute(f"CREATE VIEW head AS FROM {scan(table.path)} LIMIT {_ROWS_SURVEYED}")
        misfits = {column.name: found for column in columns if (found := _misfits(db, column))}
        lists = {column.name for column in columns if column.type == "text" and _holds_lists(db, column)}
        return Survey(_key(db, table, columns), misfits, lists)


def _holds_lists(db: "DuckDBPyConnection", column: Column) -> bool:
    name = quoted(column.name)
    return bool(
        db.sql(f"SELECT bool_and({name} LIKE '[%]') AND bool_or(',' IN {name}) FROM head").fetchall()[0][0]
    )


def _key(db: "DuckDBPyConnection", table: Table, columns: list[Column]) -> tuple[str, ...]:
    labels = [c for c in columns if c.type != "number" and c.distinct > 1 and not c.missing][:30]
    likely = [
        key for size in (1, 2, 3) for key in combinations(labels, size) if _could_be_key(key, table.rows)
    ]
    for key in likely[:_KEYS_TRIED] if table.rows <= 10 * _ROWS_SURVEYED else []:
        hashed = f"hash({', '.join(quoted(column.name) for column in key)})"
        if all(
            db.sql(f"SELECT count(*) = count(DISTINCT {hashed}) FROM {rows}").fetchall()[0][0]
            for rows in ("head", scan(table.path))
        ):
            return tuple(column.name for column in key)
    return ()


def _could_be_key(key: tuple[Column, ...], rows: int) -> bool:
    """There is room for every row, but not so much that values would be unique by chance."""
    room = math.prod(column.distinct for column in key)
    if room < 0.7 * rows:  # distinct counts are estimates
        return False
    if len(key) > 1 and any(column.distinct > 0.7 * rows for column in key):
        return False
    low, high = key[0].minimum, key[0].maximum
    if len(key) == 1 and isinstance(low, int) and isinstance(high, int):
        room = high - low + 1
    return room <= max(rows * rows / 10, 2 * rows)


def _misfits(db: "DuckDBPyConnection", column: Column) -> Misfits | None:
    if column.type == "text":
        return _among_text(db, quoted(column.name))
    if column.type in ("integer", "number") and column.distinct >= 10:
        return _far_off(db, column)
    return None


def _among_text(db: "DuckDBPyConnection", name: str) -> Misfits | None:
    for rest, kind in (("numbers", "DOUBLE"), ("dates", "DATE")):
        cast = f"TRY_CAST({name} AS {kind})"
        if db.sql(f"SELECT 2 * count({cast}) > count({name}) FROM head").fetchall()[0][0]:
            odd = db.sql(
                f"SELECT {name} FROM head WHERE {name} IS NOT NULL AND {cast} IS NULL "
                f"GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {_MISFITS_KEPT}"
            )
            return Misfits(rest, [value for (value,) in odd.fetchall()])
    return None


def _far_off(db: "DuckDBPyConnection", column: Column) -> Misfits | None:
    """A lowest or highest value far from all others, as a stand-in such as -999 is."""
    values = f"SELECT DISTINCT {quoted(column.name)} AS v FROM head WHERE v IS NOT NULL"
    lowest, highest = db.sql(f"SELECT min(v, 2), max(v, 2) FROM ({values})").fetchall()[0]
    if len(lowest or []) < 2:
        return None
    reach = _FAR * (highest[1] - lowest[1])
    odd = [end for end, beside in (lowest, highest) if 0 < reach < abs(end - beside)]
    return Misfits(f"{lowest[1]:g} to {highest[1]:g}", odd) if odd else None
