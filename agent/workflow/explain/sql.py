"""Parses a `sql()` query with sqlglot, and finds its columns, conditions and keys without running it."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import cast

import sqlglot
from sqlglot import exp

from agent.workflow.explain.terms import MIRRORED, ColumnUse, Condition, DatePart, Operator, Value

Node = exp.Expr

COMPARISONS: dict[type, Operator] = {
    **{exp.EQ: "==", exp.NEQ: "!=", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
}
_SEARCHES: dict[type, Operator] = {
    **{exp.Contains: "contains", exp.StartsWith: "startswith", exp.EndsWith: "endswith"}
}
_TIDIES: dict[type, str] = {exp.Lower: "lower", exp.Upper: "upper", exp.Trim: "strip"}
_PARTS = {
    **{name: name for name in ("year", "quarter", "month", "week", "hour")},
    **{"monthname": "month", "dayname": "weekday", "day_of_week": "weekday", "dow": "weekday"},
    **{"%y": "year", "%y-%m": "month", "%m": "month", "%y-%m-%d": "date"},
}


class Sql:
    def __init__(self, text: str, line: int, columns: Iterable[str]) -> None:
        self.text, self.line = text, line
        self._known = {name.lower(): name for name in columns}  # SQL ignores case, even in quotes
        logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it logs each statement that it cannot read
        try:
            trees = sqlglot.parse(text, read="duckdb")
        except Exception:  # its parser raises more than its own errors on odd input
            trees = []
        self.nodes: list[Node] = [node for tree in trees if tree for node in tree.walk(bfs=False)]
        self.is_read = bool(self.nodes) and not any(isinstance(node, exp.Command) for node in self.nodes)

    @cached_property
    def selects(self) -> list[exp.Select]:
        """Each after those that it draws on."""

        def inner_first(node: Node) -> list[exp.Select]:
            parts = sorted(node.iter_expressions(), key=lambda part: not isinstance(part, exp.With))
            inner = [select for part in parts for select in inner_first(part)]
            return [*inner, node] if isinstance(node, exp.Select) else inner

        return [select for node in self.nodes if node.parent is None for select in inner_first(node)]

    @cached_property
    def tables(self) -> set[str]:
        """In lower case, with its own CTEs."""
        if not self.is_read:
            return set(re.findall(r"\w+", self.text.lower()))
        return {node.name.lower() for node in self.nodes if isinstance(node, exp.Table)}

    @cached_property
    def columns(self) -> set[str]:
        keys = [
            key for node in self.nodes if isinstance(node, exp.Join) for key in node.args.get("using") or []
        ]
        names = [node.name.lower() for node in self.nodes if isinstance(node, exp.Column)]
        return {self._known[n] for n in (*names, *(key.name.lower() for key in keys)) if n in self._known}

    @cached_property
    def conditions(self) -> list[Condition]:
        return [condition for node in self.nodes if (condition := self.condition_of(node))]

    def resolve(self, node: Node) -> Node:
        """Without brackets, and with what a name of the query's own stands for."""
        while isinstance(node, exp.Paren | exp.Alias | exp.Ordered):
            node = node.this
        is_own = isinstance(node, exp.Column) and node.name.lower() not in self._known
        alias = self._alias_of(node) if is_own else None
        return self.resolve(alias) if alias else node

    def _alias_of(self, column: Node) -> Node | None:
        """The latest item of that name before the column's own: `sum(n) AS n` does not mean itself."""
        found, own, home = None, column.find_ancestor(exp.Alias), column.parent_select
        for select in self.selects:
            for item in select.expressions:
                if item is own:
                    return found
                found = item if item.alias.lower() == column.name.lower() else found
            if select is home:
                break
        return found

    def item(self, select: exp.Select, node: Node) -> Node:
        """What a term of GROUP BY or ORDER BY stands for: it may give an item's position or alias."""
        node, items = node.this if isinstance(node, exp.Ordered) else node, select.expressions
        if isinstance(node, exp.Literal) and node.is_int and 0 < int(node.name) <= len(items):
            return items[int(node.name) - 1]
        name = node.name.lower() if isinstance(node, exp.Column) else None
        return next((item for item in items if item.alias and item.alias.lower() == name), node)

    def keys(self, select: exp.Select) -> list[Node]:
        group = select.args.get("group")
        if group and group.args.get("all"):
            return [item for item in select.expressions if not item.find(exp.AggFunc, exp.Window)]
        return [self.item(select, key) for key in group.expressions] if group else []

    def column_of(self, node: Node, depth: int = 0) -> ColumnUse | None:
        """The data's column that an expression stands for, row by row."""
        node = self.resolve(node)
        if isinstance(node, exp.Column) and (name := self._known.get(node.name.lower())):
            alias = self._alias_of(node)
            return ColumnUse(name, converted=alias is not None and self.column_of(alias) != ColumnUse(name))
        part, base = _date_part(node)
        if not (part or type(node) in _TIDIES or isinstance(node, exp.Cast | exp.Coalesce)) or depth > 12:
            return None
        if (inner := self.column_of(base, depth + 1)) is None:
            return None
        if type(node) in _TIDIES and not node.expression:
            return replace(inner, tidied=(*inner.tidied, _TIDIES[type(node)]))
        return replace(inner, part=part or inner.part, converted=True)

    def condition_of(self, node: Node) -> Condition | None:
        """The single test that this node makes, if it makes one. A NOT around it is not part of it."""
        operands = [node.expression]
        operator = COMPARISONS.get(type(node)) or _SEARCHES.get(type(node))
        if isinstance(node, exp.In):
            operator, operands = "==", node.expressions
        elif isinstance(node, exp.Between):
            operator, operands = "between", [node.args["low"], node.args["high"]]
        elif isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            operator, operands = "present" if node.args.get("negate") else "missing", []
        elif isinstance(node, exp.Like | exp.ILike):
            return self._like(node)
        if operator is None:
            return None
        use = self.column_of(node.this)
        if use is None and type(node) in COMPARISONS:
            use, operator, operands = (
                self.column_of(operands[0]),
                MIRRORED.get(operator, operator),
                [node.this],
            )
        if use is None:
            return None
        values = [value for operand in operands if (value := literal(operand)) is not None]
        if len(values) == len(operands):
            return Condition(use, operator, values, in_sql=True)
        other = self.column_of(operands[0]) if len(operands) == 1 else None
        return Condition(use, operator, other=other.name if other else "", in_sql=True)

    def _like(self, node: exp.Like | exp.ILike) -> Condition | None:
        use, pattern = self.column_of(node.this), literal(node.expression)
        if use is None or not isinstance(pattern, str) or "%" in pattern.strip("%"):
            return None
        kinds: tuple[Operator, ...] = ("==", "endswith", "startswith", "contains")
        operator = kinds[pattern.startswith("%") + 2 * pattern.endswith("%")]
        ignores_case = isinstance(node, exp.ILike)
        use = replace(use, converted=use.converted or "_" in pattern)  # a wildcard cannot be looked up
        return Condition(use, operator, [pattern.strip("%")], ignores_case=ignores_case, in_sql=True)


def literal(node: Node) -> Value | None:
    if isinstance(node, exp.Cast | exp.Paren):
        return literal(node.this)
    if isinstance(node, exp.Boolean):
        return bool(node.this)
    if node.is_number:
        return int(node.to_py()) if node.is_int else float(node.to_py())
    return node.name if node.is_string else None


def function_name(node: Node) -> str:
    """In lower case, and sqlglot's own where DuckDB has several."""
    if isinstance(node, exp.Anonymous):
        return node.name.lower()
    return node.sql_name().lower() if isinstance(node, exp.Func) else ""


def _date_part(node: Node) -> tuple[DatePart, Node]:
    """The part of a date that a function takes, and its argument."""
    word, base = function_name(node), node.this
    if isinstance(node, exp.Extract):
        word, base = node.name, node.expression
    elif isinstance(node, exp.TimestampTrunc | exp.DateTrunc | exp.TimeToStr):
        word = node.text("unit") or node.text("format")
    elif word in ("date_part", "datepart") and len(node.expressions) == 2:
        word, base = node.expressions[0].name, node.expressions[1]
    return cast(DatePart, _PARTS.get(word.lower(), "") if isinstance(base, exp.Expr) else ""), base
