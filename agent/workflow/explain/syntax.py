"""What a piece of analysis code says, read from its syntax tree. Nothing here runs it."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from agent.tables.types import Dataset
from agent.workflow.meaning import DatePart, Value

_PARTS = {
    **{name: name for name in ("year", "quarter", "month", "date", "hour", "weekday")},
    **{"month_name": "month", "day_name": "weekday", "dayofweek": "weekday", "day_of_week": "weekday"},
    "normalize": "date",
}
_FREQUENCIES = {"Y": "year", "A": "year", "Q": "quarter", "M": "month", "W": "week", "D": "date"}
_KEEPS_VALUES = {"dropna", "copy", "str", "dt", "values", "to_numpy"}
_CONVERTS = {"lower", "upper", "casefold", "title", "capitalize", "strip", "astype", "fillna"}
_TEXT_CODE = {"sql", "query", "eval", "ols", "logit", "glm"}


@dataclass(frozen=True)
class ColumnUse:
    name: str
    part: DatePart = ""
    converted: bool = False  # its values may no longer be spelt as in the table


def parse(code: str) -> ast.Module:
    """Code that does not parse says nothing."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module(body=[], type_ignores=[])


def called(node: ast.AST) -> str:
    """The name of the function or method, if the node is a call."""
    if not isinstance(node, ast.Call):
        return ""
    return getattr(node.func, "attr", None) or getattr(node.func, "id", "")


def receiver(node: ast.AST) -> ast.expr | None:
    """What a method is called on, or an attribute or item is taken from."""
    target = node.func if isinstance(node, ast.Call) else node
    return target.value if isinstance(target, ast.Attribute | ast.Subscript) else None


def period_of(frequency: object) -> DatePart:
    named = re.fullmatch(r"1?([YAQMWD])[ES]?(-\w+)?", frequency) if isinstance(frequency, str) else None
    return cast(DatePart, _FREQUENCIES[named[1]]) if named else ""


class Program:
    def __init__(self, code: str, dataset: Dataset) -> None:
        self.code = code
        self.tree = parse(code)
        self.nodes = list(ast.walk(self.tree))
        self.known = {column.name: column for table in dataset.tables[::-1] for column in table.columns}

    @cached_property
    def calls(self) -> list[ast.Call]:
        """In the order in which they finish."""
        calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        return sorted(calls, key=lambda call: (call.end_lineno or 0, call.end_col_offset or 0))

    @cached_property
    def strings(self) -> list[str]:
        return [n.value for n in self.nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]

    @cached_property
    def embedded(self) -> list[str]:
        """SQL, `query` expressions and formulas: code that is held in strings."""
        arguments = [call.args[0] for call in self.calls if called(call) in _TEXT_CODE and call.args]
        parts = [part for argument in arguments for part in ast.walk(self.resolve(argument))]
        return [
            part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)
        ]

    @cached_property
    def words(self) -> set[str]:
        """The functions and attributes that it uses, also when they are named in strings, as in `agg`."""
        words = {node.attr for node in self.nodes if isinstance(node, ast.Attribute)}
        words |= {called(call) for call in self.calls} | set(self.strings)
        return words | {word for text in self.embedded for word in re.findall(r"\w+", text.lower())}

    @cached_property
    def numbers(self) -> set[float]:
        """Without their signs, and with those inside strings."""
        constants = [node.value for node in self.nodes if isinstance(node, ast.Constant)]
        found = {float(value) for value in constants if isinstance(value, int | float) and value < 1e300}
        return found | {float(n) for text in self.strings for n in re.findall(r"\d+(?:\.\d+)?", text)}

    @cached_property
    def columns(self) -> list[str]:
        """The data's columns that the code names, in the tables' order."""
        named = set(self.strings) | {
            node.attr for node in self.nodes if isinstance(node, ast.Attribute) and self.column_of(node)
        }
        inside = "\n".join(self.embedded).lower()
        return [
            name
            for name in self.known
            if name in named or (inside and re.search(rf"(?<!\w){re.escape(name.lower())}(?!\w)", inside))
        ]

    @cached_property
    def written(self) -> set[str]:
        """Columns that the code makes or changes, so that the profile no longer tells their values."""
        if self.words & {"rename", "replace", "melt", "set_axis", "apply", "map", "concat", "DataFrame"}:
            return set(self.known)
        targets = [n for n in self.nodes if isinstance(getattr(n, "ctx", None), ast.Store)]
        names = {keyword.arg for call in self.calls if called(call) == "assign" for keyword in call.keywords}
        for target in targets:
            if isinstance(target, ast.Subscript | ast.Attribute):
                use = self.column_of(target)
                if use is None and getattr(receiver(target), "id", "") != "result":
                    return set(self.known)
                names.add(use.name if use else None)
        return {name for name in names if name}

    @cached_property
    def has_loops(self) -> bool:
        return any(isinstance(node, ast.For | ast.While) for node in self.nodes)

    @cached_property
    def has_alternatives(self) -> bool:
        kinds = ast.BitOr | ast.Or | ast.If | ast.IfExp | ast.Try | ast.Invert
        return any(isinstance(node, kinds) for node in self.nodes) or "or" in self.words

    @cached_property
    def has_negation(self) -> bool:
        """Whether the rows that a test picks may be the ones left out."""
        kinds = ast.Invert | ast.Not | ast.Sub | ast.If | ast.IfExp
        return any(isinstance(node, kinds) for node in self.nodes) or bool(
            self.words & {"not", "drop", "where"}
        )

    @cached_property
    def divisors(self) -> set[str]:
        divisions = [n for n in self.nodes if isinstance(n, ast.BinOp) and isinstance(n.op, ast.Div)]
        return {name for division in divisions for name in self.columns_in(division.right)}

    @cached_property
    def _definitions(self) -> dict[str, ast.expr]:
        """Variables that are set exactly once."""
        stores = Counter(n.id for n in self.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        return {
            node.targets[0].id: node.value
            for node in self.nodes
            if isinstance(node, ast.Assign)
            and isinstance(node.targets[0], ast.Name)
            and stores[node.targets[0].id] == 1
            and all(getattr(part, "id", "") != node.targets[0].id for part in ast.walk(node.value))
        }

    @cached_property
    def made(self) -> dict[str, ast.expr]:
        """New columns, with what they were made from."""
        made = {
            k.arg: k.value for call in self.calls if called(call) == "assign" for k in call.keywords if k.arg
        }
        for node in self.nodes:
            if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Subscript):
                name = self.literal(target.slice)
                made |= {name: node.value} if isinstance(name, str) else {}
        return {name: value for name, value in made.items() if name not in self.known}

    def resolve(self, node: ast.expr) -> ast.expr:
        for _ in range(5):
            if not isinstance(node, ast.Name) or node.id not in self._definitions:
                break
            node = self._definitions[node.id]
        return node

    def literal(self, node: ast.expr) -> Value | None:
        node = self.resolve(node)
        if (
            isinstance(node, ast.Call)
            and called(node) in ("Timestamp", "to_datetime", "Period")
            and node.args
        ):
            node = self.resolve(node.args[0])
            return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            value = getattr(node.operand, "value", None)
            return -value if isinstance(value, int | float) else None
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, Value) else None

    def literals(self, node: ast.expr) -> list[Value] | None:
        """One literal, or a collection of nothing but literals."""
        node = self.resolve(node)
        items = node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else [node]
        values = [value for item in items if (value := self.literal(item)) is not None]
        return values if len(values) == len(items) else None

    def column_of(self, node: ast.expr, depth: int = 0) -> ColumnUse | None:
        """The data's column that an expression stands for, row by row."""
        node = self.resolve(node)
        if depth > 12:
            return None
        if isinstance(node, ast.Subscript):
            key = node.slice.elts[-1] if isinstance(node.slice, ast.Tuple) and node.slice.elts else node.slice
            name = self.literal(key)
            if isinstance(name, str) and name in self.made:
                return self.column_of(self.made[name], depth + 1)
            return ColumnUse(name) if isinstance(name, str) and name in self.known else None
        name = called(node) or getattr(node, "attr", "")
        if isinstance(node, ast.Call) and name in ("to_datetime", "to_numeric") and node.args:
            inner = self.column_of(node.args[0], depth + 1)
            return inner and replace(inner, converted=True)
        base = receiver(node)
        inner = self.column_of(base, depth + 1) if base else None
        if inner is None:
            is_column = isinstance(node, ast.Attribute) and name in self.known and not self._is_called(node)
            return ColumnUse(name) if is_column else None
        if name in _PARTS:
            return replace(inner, part=cast(DatePart, _PARTS[name]), converted=True)
        if isinstance(node, ast.Call) and name == "to_period" and node.args:
            return replace(inner, part=period_of(self.literal(node.args[0])), converted=True)
        if name in _CONVERTS or name == "strftime":
            return replace(inner, converted=True)
        return inner if name in _KEEPS_VALUES else None

    def columns_in(self, node: ast.expr) -> list[str]:
        """Every column that goes into an expression, through variables too."""
        uses = (self.column_of(part) for part in self.expand(node) if isinstance(part, ast.expr))
        return list(dict.fromkeys(use.name for use in uses if use))

    def expand(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes of an expression, and of the variables in it."""
        waiting, seen = [node], set()
        while waiting:
            for part in ast.walk(waiting.pop()):
                yield part
                if isinstance(part, ast.Name) and part.id in self._definitions and part.id not in seen:
                    seen.add(part.id)
                    waiting.append(self._definitions[part.id])

    def _is_called(self, node: ast.Attribute) -> bool:
        return any(call.func is node for call in self.calls)
