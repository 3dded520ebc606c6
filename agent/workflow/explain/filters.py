"""The tests that code applies to rows, whether in pandas, in `query` strings or in SQL."""

import ast
import re
from dataclasses import dataclass
from typing import cast

from agent.workflow.explain.syntax import ColumnUse, Program, called, parse, receiver
from agent.workflow.meaning import Condition, DatePart, Operator

_OPERATORS: dict[type | str, Operator] = {
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<="},
    **{ast.In: "==", ast.NotIn: "!="},
    **{"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<=", "isin": "=="},
    **{"contains": "contains", "startswith": "startswith", "endswith": "endswith", "between": "between"},
    **{"isna": "missing", "isnull": "missing", "notna": "present", "notnull": "present"},
}
_MIRRORED: dict[Operator, Operator] = {">": "<", ">=": "<=", "<": ">", "<=": ">="}
_LITERAL = r"(?:'(?:[^']|'')*'|-?\d+(?:\.\d+)?)"
_SQL_TEST = re.compile(
    rf"""(?:\b(?P<part>year|month|quarter)\(\s*)?(?:\w+\.)?(?:"(?P<quoted>[^"]+)"|\b(?P<bare>\w+))(?(part)\s*\))
    \s*(?P<operator>>=|<=|<>|!=|=|>|<|\bnot\s+in\b|\bin\b|\bbetween\b)\s*(?:date\s+|timestamp\s+)?
    (?P<values>\((?:\s*{_LITERAL}\s*,?)+\)|{_LITERAL}(?:\s+and\s+(?:date\s+)?{_LITERAL}(?!\s*[<>=]))?)""",
    re.IGNORECASE | re.VERBOSE,
)
_SQL_OPERATORS = {"=": "==", "in": "==", "<>": "!=", "not in": "!="}


@dataclass(frozen=True)
class Filter:
    condition: Condition
    converted: bool = False  # the column's values were changed before the test


def filters_of(program: Program) -> list[Filter]:
    found = [test for node in program.nodes if (test := filter_of(program, node))]
    for call in program.calls:
        if query := query_of(program, call):
            found += [test for node in ast.walk(query) if (test := filter_of(program, node))]
    if any(called(call) == "sql" for call in program.calls):
        found += [test for text in program.embedded for test in sql_filters(program, text)]
    return found


def filter_of(program: Program, node: ast.AST) -> Filter | None:
    """The single test that this node makes, if it makes one."""
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _OPERATORS:
        operator, left, right = _OPERATORS[type(node.ops[0])], node.left, node.comparators[0]
        if use := program.column_of(left):
            return _test(program, use, operator, [right])
        if (use := program.column_of(right)) and not isinstance(node.ops[0], ast.In | ast.NotIn):
            return _test(program, use, _MIRRORED.get(operator, operator), [left])
    if isinstance(node, ast.Call) and called(node) in _OPERATORS and (base := receiver(node)):
        use, operands = program.column_of(base), node.args[: 1 + (called(node) == "between")]
        return _test(program, use, _OPERATORS[called(node)], operands) if use else None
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


def sql_filters(program: Program, text: str) -> list[Filter]:
    names = {name.lower(): name for name in program.known}
    found = []
    for test in _SQL_TEST.finditer(text):
        if column := names.get((test["quoted"] or test["bare"]).lower()):
            word = " ".join(test["operator"].lower().split())
            values = [
                item[1:-1].replace("''", "'") if item[0] == "'" else float(item) if "." in item else int(item)
                for item in re.findall(_LITERAL, test["values"])
            ]
            operator = cast(Operator, _SQL_OPERATORS.get(word, word))
            part = cast(DatePart, (test["part"] or "").lower())
            aliased = re.search(rf"\bas\s+\"?{re.escape(column)}\b", text, re.IGNORECASE) is not None
            condition = Condition(column=column, part=part, operator=operator, values=list(values))
            found.append(Filter(condition, converted=bool(part) or aliased))
    return found


def _test(program: Program, use: ColumnUse, operator: Operator, operands: list[ast.expr]) -> Filter:
    """A test against something that was computed has neither values nor another column."""
    condition = Condition(column=use.name, part=use.part, operator=operator)
    literals = [program.literals(operand) for operand in operands]
    if all(literals):
        condition.values = [value for values in literals for value in values or []]
    elif len(operands) == 1:
        operand = program.resolve(operands[0])
        base = receiver(operand)
        if other := program.column_of(operand):
            condition.other = other.name
        elif called(operand) in ("mean", "median", "min", "max") and base:
            condition.statistic = called(operand) if program.column_of(base) == use else ""
    return Filter(condition, use.converted)
