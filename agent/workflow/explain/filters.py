"""The tests that code applies to rows, whether in pandas, in `query` strings or in SQL."""

import ast
import re
from dataclasses import replace

from agent.workflow.explain.syntax import Program, called, parse, receiver
from agent.workflow.explain.terms import MIRRORED, ColumnUse, Condition, Operator

_OPERATORS: dict[type | str, Operator] = {
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<="},
    **{ast.In: "==", ast.NotIn: "!="},
    **{"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<=", "isin": "=="},
    **{"contains": "contains", "startswith": "startswith", "endswith": "endswith", "between": "between"},
    **{"isna": "missing", "isnull": "missing", "notna": "present", "notnull": "present"},
}


def conditions_of(program: Program) -> list[Condition]:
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
