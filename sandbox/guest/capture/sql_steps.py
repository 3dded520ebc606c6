"""Record the SQL that the code runs: the rows that its filters and joins leave, and what its casts lose.

Each is measured by a small query that is cut from DuckDB's syntax tree of the code's own. One that cannot
stand alone, as in a correlated subquery, or that takes too long, goes unmeasured.
"""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import duckdb

from .. import wire
from ..sql_trees import Node, SqlParser, walk
from . import results
from .anomalies import AnomalyRecorder, code_frame
from .steps import ObservedStep, StepRecorder

_MAX_QUERIES = 20
_MAX_QUERY_CHARS = 20_000
_SECONDS = 2.0  # for all the measuring in an attempt
_FORGIVING = {"OPERATOR_TRY", "try_strptime"}


class QueryRecorder:
    def __init__(self, step_recorder: StepRecorder, anomalies: AnomalyRecorder, counts_filters: bool) -> None:
        self.ran: list[wire.Message] = []
        self._step_recorder, self._anomalies = step_recorder, anomalies
        self._counts_filters = counts_filters
        self._seconds_left = _SECONDS

    def note(self, query: str) -> bool:
        """Whether there was room for it."""
        frame = code_frame()
        if frame is None or len(self.ran) >= _MAX_QUERIES or len(query) > _MAX_QUERY_CHARS:
            return False
        self.ran.append({"line": frame.f_lineno, "text": results.clean_text(query)})
        return True

    def measure(self, connection: duckdb.DuckDBPyConnection, to_frame: Callable[[Any], Any]) -> None:
        """The query that was noted last."""
        query = self.ran[-1]
        wanted = ("join", "try", "where") if self._counts_filters else ("join", "try")
        if self._seconds_left <= 0 or not any(word in query["text"].lower() for word in wanted):
            return
        began = time.monotonic()
        timer = threading.Timer(self._seconds_left, connection.interrupt)
        steps: list[ObservedStep] = []
        with contextlib.suppress(Exception):
            timer.start()
            parser = SqlParser(connection)
            for select, ctes in _selects(parser.parse(query["text"]), []):
                part = _Select(parser, select, ctes, query["text"], to_frame)
                for see in part.measures(self._counts_filters, self._anomalies):
                    with contextlib.suppress(duckdb.BinderException, duckdb.ConversionException):
                        steps += filter(None, [see()])
        timer.cancel()
        if timer.is_alive():
            timer.join()  # or it might interrupt the code's next query
        self._seconds_left -= time.monotonic() - began
        for step, rows in steps:
            self._step_recorder.add({**step, "line": query["line"], "query": len(self.ran) - 1}, rows)


class _Select:
    def __init__(
        self, parser: SqlParser, node: Node, ctes: list[Node], text: str, to_frame: Callable[[Any], Any]
    ) -> None:
        self._parser, self._node, self._ctes, self._text, self._to_frame = parser, node, ctes, text, to_frame

    def measures(
        self, counts_filters: bool, anomalies: AnomalyRecorder
    ) -> Iterator[Callable[[], ObservedStep | None]]:
        for join in filter(_keys, _joins(self._node["from_table"])):
            yield functools.partial(self._join, join)
        if counts_filters and self._node["where_clause"]:
            yield self._filter
        casts: dict[str, list[tuple[Node, Node]]] = {}
        for cast in _forgiving_casts(self._node):
            if column := next(_of_type(cast, "COLUMN_REF"), None):
                casts.setdefault(column["column_names"][-1], []).append((column, cast))
        for name, found in casts.items():
            yield functools.partial(self._conversion, anomalies, name, found)

    def _query(self, template: str, table: Node, **parts: Node) -> duckdb.DuckDBPyRelation:
        """`template` has no FROM; the names in it that are in `parts` stand for those expressions."""
        select = _filled(self._parser.select(template), parts)
        return self._parser.bind({**select, "from_table": table, "cte_map": {"map": self._ctes}})

    def _count(self, table: Node) -> int:
        return self._query("SELECT count(*)", table).fetchall()[0][0]

    def _rows(self, table: Node, test: Node | None = None) -> Callable[[], Any]:
        parts = {"_test": test} if test else {}
        template = "SELECT * WHERE _test" if test else "SELECT *"
        return lambda: self._to_frame(self._query(template, table, **parts).to_arrow_table())

    def _offset(self, node: Node, kind: str) -> int | None:
        """DuckDB counts bytes."""
        first = min((each["query_location"] for each in _of_type(node, kind)), default=None)
        return None if first is None else len(self._text.encode()[:first].decode(errors="ignore"))

    def _filter(self) -> ObservedStep:
        table, test = self._node["from_table"], self._node["where_clause"]
        [(into, out)] = self._query("SELECT count(*), count(*) FILTER (_test)", table, _test=test).fetchall()
        step = {
            "kind": "filter",
            "rows_in": into,
            "rows_out": out,
            "offset": self._offset(test, "COLUMN_REF"),
        }
        return step, self._rows(table, test)

    def _join(self, join: Node) -> ObservedStep:
        how, keys = join["join_type"].lower(), _keys(join)
        left, right, out = self._count(join["left"]), self._count(join["right"]), self._count(join)
        step = {"kind": "join", "rows_in": left, "right_rows": right, "rows_out": out, "keys": keys}
        step |= {"how": how, "offset": self._offset(join["right"], "BASE_TABLE")}
        if how in ("inner", "left", "right", "full"):
            pairs = out if how == "inner" else self._count({**join, "join_type": "INNER"})
            semi = {**join, "join_type": "SEMI"}
            matched = self._count(semi), self._count({**semi, "left": join["right"], "right": join["left"]})
            step |= {
                "rows_lost": left - matched[0] if how in ("inner", "right") else 0,
                "right_rows_lost": right - matched[1] if how in ("inner", "left") else 0,
                "repeated_keys": ("", "left", "right", "both")[
                    (pairs > matched[1]) + 2 * (pairs > matched[0])
                ],
            }
        return step, self._rows(join)

    def _conversion(self, anomalies: AnomalyRecorder, name: str, found: list[tuple[Node, Node]]) -> None:
        """A value is lost if no cast of its column reads it: there may be one for each format."""
        parts = {f"_cast{number}": cast for number, (_, cast) in enumerate(found)}
        is_lost = " AND ".join(f"{part} IS NULL" for part in parts)
        test = self._node["where_clause"]
        if test and not any(_forgiving_casts(test)):  # else the test itself leaves the lost values out
            parts["_test"] = test
        rows = self._query(
            f"""SELECT CASE WHEN {is_lost} THEN _column::VARCHAR END, count(*)
                WHERE _column IS NOT NULL AND {"_test" if "_test" in parts else "true"}
                GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 100000""",
            self._node["from_table"],
            _column=found[0][0],
            **parts,
        ).fetchall()
        lost = {value: count for value, count in rows if value is not None}
        anomalies.note_lost(name, lost, sum(count for _, count in rows))


def _selects(node: Any, ctes: list[Node]) -> Iterator[tuple[Node, list[Node]]]:
    """Each SELECT with the CTEs in its scope, the inner ones first."""
    if isinstance(node, dict) and "cte_map" in node:
        for cte in node["cte_map"]["map"]:
            yield from _selects(cte["value"], ctes)
            ctes = [*ctes, cte]
        yield from _selects([value for part, value in node.items() if part != "cte_map"], ctes)
        if node["type"] == "SELECT_NODE":
            yield node, ctes
    elif isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from _selects(part, ctes)


def _joins(table: Node) -> list[Node]:
    return [*_joins(table["left"]), *_joins(table["right"]), table] if table["type"] == "JOIN" else []


def _keys(join: Node) -> list[str]:
    equalities = _of_type(join["condition"], "COMPARE_EQUAL")
    sides = [
        [next(_of_type(each[side], "COLUMN_REF"), None) for side in ("left", "right")] for each in equalities
    ]
    names = [left["column_names"][-1] for left, right in sides if left and right]
    return list(map(results.clean_text, join["using_columns"] or names))


def _of_type(node: Any, kind: str) -> Iterator[Node]:
    return (part for part in walk(node) if part.get("type") == kind)


def _forgiving_casts(node: Any, is_top: bool = True) -> Iterator[Node]:
    """Not those of inner queries, nor one that is only there to find what fails, with IS NULL."""
    if isinstance(node, dict):
        if node.get("try_cast") or _FORGIVING & {node.get("type"), node.get("function_name")}:
            yield node
            return
        if node.get("type") == "OPERATOR_IS_NULL" or ("cte_map" in node and not is_top):
            return
    if isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from _forgiving_casts(part, is_top=False)


def _filled(node: Any, parts: dict[str, Node]) -> Any:
    if isinstance(node, list):
        return [_filled(item, parts) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") == "COLUMN_REF" and node["column_names"][0] in parts:
        return {**parts[node["column_names"][0]], "alias": ""}
    return {name: _filled(value, parts) for name, value in node.items()}
