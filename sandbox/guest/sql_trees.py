"""Parse SQL into DuckDB's JSON syntax trees, and run such trees as queries."""

import json
from collections.abc import Iterator
from typing import Any

import duckdb

Node = dict[str, Any]


class SqlParser:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def parse(self, query: str) -> Node:
        return json.loads(self._call("json_serialize_sql", query))

    def select(self, query: str) -> Node:
        return self.parse(query)["statements"][0]["node"]

    def bind(self, select: Node) -> duckdb.DuckDBPyRelation:
        tree = self.parse("SELECT 1")
        tree["statements"][0]["node"] = select
        return self._connection.sql(self._call("json_deserialize_sql", json.dumps(tree)))

    def _call(self, function: str, text: str) -> str:
        return self._connection.sql(f"SELECT {function}(?::VARCHAR)", params=[text]).fetchall()[0][0]


def walk(node: Any) -> Iterator[Node]:
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from walk(child)
