"""Finds likely join keys from column names and profiles, and confirms them on the values."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from agent.tables.names import is_identifier, words
from agent.tables.query import connect, quoted, scan
from agent.tables.types import Column, JoinKey, Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MOST_CHECKS = 150
_MOST_COLUMNS = 100  # of one table
_MOST_PARTNERS = 6  # for one name or value, so that the work grows with the columns and not with their pairs
_PROBES = 5
_CHECKED_VALUES = 100_000

_Side = tuple[Table, Column]


def find_joins(tables: list[Table]) -> list[JoinKey]:
    """The right side of each key is the one that has a row for each value."""
    stacked = {name for table in tables for name in table.stacked_from}
    sides = [(table, column) for table in tables if table.name not in stacked for column in _keys(table)]
    keyed = [
        at
        for at, side in enumerate(sides)
        if _uniqueness(side) >= (0.7 if side[1].distinct > 20_000 else 0.95)
    ]
    if not keyed or len(tables) - len(stacked) < 2:
        return []
    with connect() as db:
        pairs = {
            tuple(sorted(pair)) for pair in (*_named_alike(sides, keyed), *_sharing_values(db, sides, keyed))
        }
        ordered = (sorted((sides[a], sides[b]), key=_uniqueness) for a, b in sorted(pairs))
        ranked = [(_rank(left, right), left, right) for left, right in ordered if left[0] is not right[0]]
        ranked = sorted((each for each in ranked if each[0]), key=lambda each: -each[0])
        return [
            JoinKey(
                left_table=a[0].name, left_column=a[1].name, right_table=b[0].name, right_column=b[1].name
            )
            for rank, a, b in ranked[:_MOST_CHECKS]
            if _values_agree(db, rank, a, b)
        ]


def _named_alike(sides: list[_Side], keyed: list[int]) -> Iterator[tuple[int, int]]:
    """Columns with the name of a key, or with a word of its name or its table's."""
    by_name: dict[frozenset[str], list[int]] = defaultdict(list)
    by_word: dict[str, list[int]] = defaultdict(list)
    for at in keyed:
        table, column = sides[at]
        by_name[_stems(column.name)].append(at)
        for word in _stems(column.name) | _stems(table.name) if is_identifier(column.name) else []:
            by_word[word].append(at)
    for at, (_, column) in enumerate(sides):
        for partners in (by_name[_stems(column.name)], *(by_word[word] for word in _subject(column))):
            yield from ((at, other) for other in partners[:_MOST_PARTNERS])


def _sharing_values(db: "DuckDBPyConnection", sides: list[_Side], keyed: list[int]) -> list[tuple[int, int]]:
    """Columns of text, with the keys that hold one of their commonest values. Each key is read once."""
    import pyarrow as pa

    texts = [(at, column) for at, (_, column) in enumerate(sides) if column.type == "text"]
    probes = [(at, str(value)) for at, column in texts for value in column.values[:_PROBES]]
    by_table: dict[str, list[str]] = defaultdict(list)
    for at in keyed:
        table, column = sides[at]
        if column.type == "text":
            by_table[scan(table.path)].append(f"{{'holder': {at}, 'v': {quoted(column.name)}}}")
    if not (probes and by_table):
        return []
    db.register("probes", pa.table({"v": [value for _, value in probes]}))
    holders: dict[str, list[int]] = defaultdict(list)
    for file, cells in by_table.items():  # one at a time: each scan holds memory until its query ends
        held = f"SELECT unnest([{', '.join(cells)}], recursive := true) FROM {file}"
        query = f"SELECT DISTINCT holder, v FROM ({held}) WHERE v IN (SELECT v FROM probes) ORDER BY holder"
        for holder, value in db.execute(query).fetchall():
            holders[value].append(holder)
    return [(asker, holder) for asker, value in probes for holder in holders[value][:_MOST_PARTNERS]]


def _values_agree(db: "DuckDBPyConnection", rank: int, left: _Side, right: _Side) -> bool:
    (many, a), (keyed, b) = left, right
    kind = "TIMESTAMP" if a.type == "date" else "VARCHAR"
    found, total = db.execute(
        f"""WITH wanted AS (
                SELECT DISTINCT v::{kind} AS v FROM (
                    SELECT {quoted(a.name)} AS v FROM {scan(many.path)}
                    WHERE {quoted(a.name)} IS NOT NULL LIMIT {_CHECKED_VALUES}))
            SELECT count(DISTINCT other.v), (SELECT count(*) FROM wanted)
            FROM (SELECT {quoted(b.name)}::{kind} AS v FROM {scan(keyed.path)}) other
            JOIN wanted ON other.v = wanted.v"""
    ).fetchall()[0]
    return bool(found >= max(1, min(total, b.distinct) * 0.5) if rank > 1 else found >= max(2, total * 0.8))


def _keys(table: Table) -> list[Column]:
    keys = [
        column
        for column in table.columns
        if column.type in ("text", "integer", "date") and column.distinct and not column.copy_of
    ]
    return sorted(keys, key=lambda column: not is_identifier(column.name))[:_MOST_COLUMNS]


def _uniqueness(side: _Side) -> float:
    return side[1].distinct / side[0].rows


def _rank(left: _Side, right: _Side) -> int:
    """3 for the same name, 2 for `customer_id` and the `id` of customers, 1 for text that might match."""
    a, b = left[1], right[1]
    if (a.type == "date") != (b.type == "date"):
        return 0
    ours, theirs = _stems(a.name), _stems(b.name)
    if ours == theirs:
        # Any two tables have an `id` from 1, and any two counts overlap.
        first = right[0].columns[0] is b
        return 3 if a.type != "integer" or (ours != {"id"} and (first or is_identifier(a.name))) else 0
    if any(_refers(*pair) for pair in ((left, right), (right, left))):
        return 2
    return int(a.type == b.type == "text" and a.distinct <= b.distinct * 1.25)


def _refers(source: _Side, target: _Side) -> bool:
    subject, own = _subject(source[1]), _stems(target[1].name) | _stems(target[0].name)
    return is_identifier(target[1].name) and bool(subject) and subject <= own


def _subject(column: Column) -> frozenset[str]:
    return _stems(column.name) - _stems("id key code no number")


@lru_cache(maxsize=100_000)
def _stems(name: str) -> frozenset[str]:
    stems = {word.removesuffix("s").removesuffix("e").replace("y", "i") for word in words(name)}
    return frozenset(stems or {name})
