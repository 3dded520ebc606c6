"""Parses Python code, and finds the tables, columns and conditions that it uses without running it."""

import ast
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from agent.tables.types import Dataset, Table
from agent.workflow.explain.param_calls import name_of, value_of, values_set
from agent.workflow.explain.sql import Sql, function_name
from agent.workflow.explain.terms import MIRRORED, ColumnUse, Condition, DatePart, Operator, Value
from sandbox.contract import Query

_PARTS = {
    **{name: name for name in ("year", "quarter", "month", "date", "hour", "weekday")},
    **{"month_name": "month", "day_name": "weekday", "dayofweek": "weekday", "day_of_week": "weekday"},
    "normalize": "date",
}
_FREQUENCIES = {"Y": "year", "A": "year", "Q": "quarter", "M": "month", "W": "week", "D": "date"}
_FORMATS: dict[object, DatePart] = {"%Y": "year", "%Y-%m": "month"}
_KEEPS_VALUES = {"dropna", "copy", "str", "dt", "values", "to_numpy", "unique", "tolist"}
_TIDIES = {"lower", "upper", "casefold", "title", "capitalize", "strip"}
_TEXT_CODE = {"query", "eval", "ols", "logit", "glm"}
_OPERATORS: dict[type | str, Operator] = {
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<="},
    **{ast.In: "==", ast.NotIn: "!="},
    **{"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<=", "isin": "=="},
    **{"contains": "contains", "startswith": "startswith", "endswith": "endswith", "between": "between"},
    **{"isna": "missing", "isnull": "missing", "notna": "present", "notnull": "present"},
}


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
    def __init__(self, code: str, dataset: Dataset, ran: Sequence[Query] = ()) -> None:
        """`ran` is the SQL that a run saw, which may have been put together as it went."""
        self._dataset, self._ran = dataset, ran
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
    def queries(self) -> list[Sql]:
        if self._ran:
            return [Sql(query.text, query.line, self.known) for query in self._ran]
        calls = [call for call in self.calls if called(call) == "sql" and call.args]
        texts = [(self.literal(call.args[0]), call.lineno) for call in calls]
        return [Sql(text, line, self.known) for text, line in texts if isinstance(text, str)]

    @cached_property
    def tables(self) -> list[Table]:
        """Those that it reads. Code that goes through `tables` by no fixed name may read any."""
        tables = self._dataset.tables
        names = [node for node in self.nodes if isinstance(node, ast.Name)]
        lookups = [
            n for n in self.nodes if isinstance(n, ast.Subscript) and getattr(n.value, "id", "") == "tables"
        ]
        keys = [key for node in lookups if isinstance(key := self.literal(node.slice), str)]
        if len(keys) < sum(name.id == "tables" for name in names):
            return [table for table in tables if table.name in self.strings] or tables
        in_sql = {name for query in self.queries for name in query.tables}
        named = {key.lower() for key in keys} | in_sql
        sets_df = [
            n for n in self.nodes if isinstance(n, ast.Assign) and getattr(n.targets[0], "id", "") == "df"
        ]
        replaced = min((node.end_lineno or 0 for node in sets_df), default=math.inf)
        reads_df = self.reads_given("df") or any(
            "df" in q.tables and q.line <= replaced for q in self.queries
        )
        return [table for table in tables if table.name.lower() in named or (reads_df and table is tables[0])]

    def reads_given(self, variable: str) -> bool:
        """Whether a variable that the sandbox provides is read before it is overwritten."""
        for statement in self.tree.body:
            uses = [
                node for node in ast.walk(statement) if isinstance(node, ast.Name) and node.id == variable
            ]
            if any(isinstance(use.ctx, ast.Load) for use in uses):
                return True
            if uses and isinstance(statement, ast.Assign):
                break
        return False

    @cached_property
    def embedded(self) -> list[str]:
        """`query` expressions and formulas: code that is held in strings."""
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
        return words | {function_name(node) for query in self.queries for node in query.nodes}

    @cached_property
    def columns(self) -> list[str]:
        """The data's columns that the code names, in the tables' order."""
        named = set(self.strings) | {
            node.attr for node in self.nodes if isinstance(node, ast.Attribute) and self.column_of(node)
        }
        named |= {name for query in self.queries for name in query.columns}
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
    def has_alternatives(self) -> bool:
        kinds = ast.BitOr | ast.Or | ast.If | ast.IfExp | ast.Try | ast.Invert
        return any(isinstance(node, kinds) for node in self.nodes) or "or" in self.words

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
            if isinstance(node, ast.Call) and name_of(node):
                node = value_of(node, values_set(self.code))
            elif isinstance(node, ast.Name) and node.id in self._definitions:
                node = self._definitions[node.id]
            else:
                break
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
        if isinstance(node, ast.Call) and name == "strftime" and node.args:
            return replace(inner, part=_FORMATS.get(self.literal(node.args[0]), ""), converted=True)
        if isinstance(node, ast.Call) and name in _TIDIES and not node.args:
            return replace(inner, tidied=(*inner.tidied, name))
        if name in ("astype", "fillna", "strip"):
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


def conditions_of(program: Program) -> list[Condition]:
    """The tests that the code applies to rows, whether in pandas, in `query` strings or in SQL."""
    queries = filter(None, (query_of(program, call) for call in program.calls))
    nodes = [*program.nodes, *(node for query in queries for node in ast.walk(query))]
    found = [condition for node in nodes if (condition := condition_of(program, node))]
    return found + [condition for query in program.queries for condition in query.conditions]


def condition_of(program: Program, node: ast.AST) -> Condition | None:
    """The single test that this node makes, if it makes one."""
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _OPERATORS:
        operator, left, right = _OPERATORS[type(node.ops[0])], node.left, node.comparators[0]
        is_membership = isinstance(node.ops[0], ast.In | ast.NotIn)
        if use := program.column_of(left):
            return _test(program, use, operator, [right])
        # `'a' in row['x']` searches the text, while `'a' in df['x'].values` searches the column.
        is_whole_column = (called(right) or getattr(right, "attr", "")) in ("values", "unique", "tolist")
        if (use := program.column_of(right)) and (is_whole_column or not is_membership):
            return _test(program, use, MIRRORED.get(operator, operator), [left])
    if isinstance(node, ast.Call) and called(node) in _OPERATORS and (base := receiver(node)):
        use, operands = program.column_of(base), node.args[: 1 + (called(node) == "between")]
        ignores_case = any(keyword.arg in ("case", "flags") for keyword in node.keywords)
        if use:
            return replace(_test(program, use, _OPERATORS[called(node)], operands), ignores_case=ignores_case)
    return None


def query_of(program: Program, node: ast.AST) -> ast.expr | None:
    """The text of a `query` call, as the pandas expression that it stands for."""
    if not (isinstance(node, ast.Call) and called(node) == "query" and node.args):
        return None
    text = program.literal(node.args[0])
    if not isinstance(text, str):
        return None

    def spell_out(word: re.Match[str]) -> str:
        name = word[0].strip("`")
        if name in ("&", "|"):  # in a query these bind as loosely as the words do
            return " and " if name == "&" else " or "
        return f"df[{name!r}]" if name in program.known else name.removeprefix("@")

    body = parse(re.sub(r"""'[^']*'|"[^"]*"|`[^`]*`|[&|]|(?<![.\w])@?\w+""", spell_out, text).strip()).body
    return body[0].value if body and isinstance(body[0], ast.Expr) else None


def _test(program: Program, use: ColumnUse, operator: Operator, operands: list[ast.expr]) -> Condition:
    literals = [program.literals(operand) for operand in operands]
    if all(literals):
        return Condition(use, operator, [value for values in literals for value in values or []])
    operand = program.resolve(operands[0])
    if len(operands) == 1 and (other := program.column_of(operand)):
        return Condition(use, operator, other=other.name)
    base = receiver(operand) if called(operand) in ("mean", "median", "min", "max") else None
    is_own = len(operands) == 1 and base is not None and program.column_of(base) == use
    return Condition(use, operator, statistic=called(operand) if is_own else "")
