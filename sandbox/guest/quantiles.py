"""Exact medians and quantiles of more values than fit in memory.

DuckDB spills groups and sorts to disk, but keeps all the values of a quantile in memory. When that fails,
each quantile in the query's syntax tree is replaced by a look-up in the values' running counts, which spill.
"""

from typing import Any

import duckdb

from .sql_trees import Node, SqlParser, walk

_AT = "min(_x) FILTER (_upto > {})"
_POSITION = "(_n - 1) * _fraction::DOUBLE"
_LOW, _HIGH = _AT.format(f"floor({_POSITION})"), _AT.format(f"ceil({_POSITION})")
_DISCRETE = _AT.format("_n - floor(_n - _n * _fraction) - 1")
_FORMULAS = {
    "median": f"list_aggregate([{_LOW}, {_HIGH}], 'median')",
    "quantile_cont": f"{_LOW} + ({_HIGH} - {_LOW}) * any_value({_POSITION} - floor({_POSITION}))",
    "quantile_disc": _DISCRETE,
    "quantile": _DISCRETE,
}
_LOOK_UP = """any_value((
    SELECT _value FROM (
        SELECT {keys} {formula} AS _value FROM (
            SELECT *, sum(_count) OVER (PARTITION BY {keys} true ORDER BY _x)::BIGINT AS _upto,
                      sum(_count) OVER (PARTITION BY {keys} true)::BIGINT AS _n
            FROM (SELECT {keys} _x, count(*) AS _count FROM (SELECT _source)
                  WHERE _x IS NOT NULL AND _keep GROUP BY ALL)
        ) GROUP BY ALL
    ) WHERE {same_group} true
))"""


class QuantileRewriter:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._parser = SqlParser(connection)
        functions = "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
        self._aggregates = {name for (name,) in connection.sql(functions).fetchall()}

    def spilling(self, query: str) -> duckdb.DuckDBPyRelation | None:
        """The same query with quantiles that spill, or None if it has none that can be rewritten."""
        tree = self._parser.parse(query)
        if tree["error"] or len(tree["statements"]) != 1:
            return None
        rewritten = self._rewrite(tree, [], None)
        return None if rewritten == tree else self._bind(rewritten["statements"][0]["node"])

    def _rewrite(self, node: Any, ctes: list[Node], select: Node | None) -> Any:
        """`select` is the query whose groups an aggregate here would belong to; `ctes` are those in scope."""
        if isinstance(node, list):
            return [self._rewrite(item, ctes, select) for item in node]
        if not isinstance(node, dict):
            return node
        if "cte_map" in node:
            ctes = [*ctes, *node["cte_map"]["map"]]
            select = node if node["type"] == "SELECT_NODE" and _is_plain(node) else None
        if select and _is_quantile(node) and (look_up := self._look_up(node, ctes, select)):
            return {**look_up, "alias": node["alias"]}
        return {part: self._rewrite(value, ctes, select) for part, value in node.items()}

    def _look_up(self, call: Node, ctes: list[Node], select: Node) -> Node | None:
        orders = call["order_bys"]["orders"]  # as in percentile_cont(0.5) WITHIN GROUP (ORDER BY x)
        values, *rest = [order["expression"] for order in orders] + _arguments(call)
        fraction = rest[0] if rest else self._expression("0.5")
        several = fraction.get("function_name") == "list_value"
        fractions = _arguments(fraction) if several else [fraction]
        if any(order["type"] == "DESCENDING" for order in orders) or not all(map(_is_fraction, fractions)):
            return None
        keys = self._keys(ctes, select)
        columns = {f"_k{n}": key for n, key in enumerate(keys)}
        columns |= {"_x": values, "_keep": call["filter"] or self._expression("true")}
        source = self._selection(columns, select["from_table"], select["where_clause"])
        # If it leaned on a name from the query around it, it would be computed over the wrong rows.
        if not self._stands_alone(source, ctes):
            return None
        formula = _FORMULAS[call["function_name"]]
        formulas = ", ".join(formula.replace("_fraction", f["literal"]["text"]) for f in fractions)
        template = _LOOK_UP.format(
            keys="".join(f"_k{n}, " for n in range(len(keys))),
            formula=f"[{formulas}]" if several else formulas,
            same_group="".join(f"_k{n} IS NOT DISTINCT FROM _key{n} AND " for n in range(len(keys))),
        )
        return _fill(self._expression(template), source, {f"_key{n}": key for n, key in enumerate(keys)})

    def _keys(self, ctes: list[Node], select: Node) -> list[Node]:
        items = select["select_list"]
        if select["aggregate_handling"] == "FORCE_AGGREGATES":  # GROUP BY ALL
            return [item for item in items if not any(map(self._summarises, walk(item)))]
        aliased = {item["alias"].lower(): item for item in items if item["alias"]}

        def meaning(key: Node) -> Node:
            if key["class"] == "CONSTANT":
                return items[int(key["literal"]["text"]) - 1]
            is_column = self._stands_alone(self._selection({"_k": key}, select["from_table"], None), ctes)
            return key if is_column else aliased.get(_column(key), key)

        return list(map(meaning, select["group_expressions"]))

    def _selection(self, columns: dict[str, Node], table: Node, where: Node | None) -> Node:
        items = [{**column, "alias": name} for name, column in columns.items()]
        blank = self._parser.select("SELECT 1")
        return {**blank, "select_list": items, "from_table": table, "where_clause": where}

    def _stands_alone(self, select: Node, ctes: list[Node]) -> bool:
        return self._bind({**select, "cte_map": {"map": ctes}}) is not None

    def _bind(self, select: Node) -> duckdb.DuckDBPyRelation | None:
        try:
            rows = self._parser.bind(select)
            return rows if rows.columns else None
        except duckdb.Error:
            return None

    def _summarises(self, node: Node) -> bool:
        return node.get("class") == "WINDOW" or node.get("function_name") in self._aggregates

    def _expression(self, text: str) -> Node:
        return self._parser.select(f"SELECT {text}")["select_list"][0]


def _fill(node: Any, source: Node, keys: dict[str, Node]) -> Any:
    if isinstance(node, list):
        return [_fill(item, source, keys) for item in node]
    if not isinstance(node, dict):
        return node
    if _column(node) in keys:
        return {**keys[_column(node)], "alias": ""}
    if list(map(_column, node.get("select_list", []))) == ["_source"]:
        return source
    return {part: _fill(value, source, keys) for part, value in node.items()}


def _column(node: Node) -> str:
    return ".".join(node.get("column_names", [])).lower()


def _arguments(call: Node) -> list[Node]:
    return [argument["expression"] for argument in call["arguments"]]


def _is_quantile(node: Node) -> bool:
    return node.get("class") == "FUNCTION" and node["function_name"] in _FORMULAS and not node["distinct"]


def _is_fraction(node: Node) -> bool:
    return node["class"] == "CONSTANT" and node["literal"].get("text", "").replace(".", "").isdigit()


def _is_plain(select: Node) -> bool:
    """One set of groups, over rows that are the same each time they are read."""
    random = any(node.get("sample") or node.get("function_name") == "random" for node in walk(select))
    starred = any(item["class"] == "STAR" for item in select["select_list"])  # positions would shift
    return (
        not random
        and not starred
        and select["group_sets"] in ([], [list(range(len(select["group_expressions"])))])
    )
