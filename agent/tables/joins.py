"""Finds likely join keys from column names and profiles, and confirms them on the values."""

from itertools import combinations, product

from agent.tables.names import is_identifier, words
from agent.tables.query import connect, quoted, scan
from agent.tables.types import Column, JoinKey, Table

_MOST_CHECKS = 150
_MOST_COLUMNS = 100  # of one table
_CHECKED_VALUES = 100_000

_Side = tuple[Table, Column]


def find_joins(tables: list[Table]) -> list[JoinKey]:
    """The right side of each key is the one that has a row for each value."""
    stacked = {name for table in tables for name in table.stacked_from}
    ranked = []
    for one, other in combinations([table for table in tables if table.name not in stacked], 2):
        for a, b in product(_keys(one), _keys(other)):
            left, right = sorted([(one, a), (other, b)], key=_uniqueness)
            if _uniqueness(right) >= (0.7 if right[1].distinct > 20_000 else 0.95) and (
                rank := _rank(left, right)
            ):
                ranked.append((rank, left, right))
    ranked.sort(key=lambda each: -each[0])
    if not ranked:
        return []
    joins = []
    with connect() as db:
        for rank, (many, a), (keyed, b) in ranked[:_MOST_CHECKS]:
            found, total = db.execute(
                f"""WITH wanted AS (
                        SELECT DISTINCT v::VARCHAR AS v FROM (
                            SELECT {quoted(a.name)} AS v FROM {scan(many.path)}
                            WHERE {quoted(a.name)} IS NOT NULL LIMIT {_CHECKED_VALUES}))
                    SELECT count(DISTINCT other.v), (SELECT count(*) FROM wanted)
                    FROM (SELECT {quoted(b.name)}::VARCHAR AS v FROM {scan(keyed.path)}) other
                    JOIN wanted ON other.v = wanted.v"""
            ).fetchall()[0]
            if found >= max(1, min(total, b.distinct) * 0.5) if rank > 1 else found >= max(2, total * 0.8):
                joins.append(
                    JoinKey(
                        left_table=many.name, left_column=a.name, right_table=keyed.name, right_column=b.name
                    )
                )
    return joins


def _keys(table: Table) -> list[Column]:
    keys = [
        column for column in table.columns if column.type in ("text", "integer", "date") and column.distinct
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
    if a.type != "text" or b.type != "text" or a.distinct > b.distinct * 1.25:
        return 0
    complete = len(a.values) == a.distinct and len(b.values) == b.distinct
    return int(not complete or any(value in b.values for value in a.values))


def _refers(source: _Side, target: _Side) -> bool:
    own = _stems(target[1].name)
    subject = _stems(source[1].name) - _stems("id key code no number")
    return is_identifier(target[1].name) and bool(subject) and subject <= own | _stems(target[0].name)


def _stems(name: str) -> set[str]:
    return {word.removesuffix("s").removesuffix("e").replace("y", "i") for word in words(name)} or {name}
