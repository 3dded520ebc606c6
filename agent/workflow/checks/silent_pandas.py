"""Idioms that raise no error in pandas 3, and do nothing or the wrong thing."""

import ast
from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.explain.syntax import called, receiver
from agent.workflow.task import CurableFinding

_RETURNS_A_COPY = {
    "dropna",
    "fillna",
    "drop",
    "drop_duplicates",
    "sort_values",
    "replace",
    "astype",
    "rename",
    "query",
}
_ASSIGN = "Assign in one step: df['a'] = df['a'].fillna(0), or df.loc[mask, 'a'] = value."


def check(case: Case) -> Iterator[CurableFinding]:
    program = case.program
    for warning in case.execution.warnings:
        if warning.type == "ChainedAssignmentError":
            message = Message("check.changed_copy")
            yield case.fault("silent_pandas", message, _ASSIGN)
    for name in filter(None, map(_discarded, program.tree.body[:-1])):
        message = Message("check.discarded", name=name)
        yield case.doubt("silent_pandas", message, f"Keep the outcome: df = df.{name}(...).")
    if _gives_row_number(case):
        cure = "Give what names that row: df.loc[row, 'a column']."
        yield case.doubt("silent_pandas", Message("check.row_number"), cure)
    for node in program.nodes:
        if _tests_for_object(node):
            message = Message("check.object_dtype")
            yield case.doubt(
                "silent_pandas", message, "Test for text with pd.api.types.is_string_dtype(column)."
            )
        elif _lacks_brackets(node):
            cure = "Put brackets around each comparison: (a == 1) & (b > 2)."
            yield case.doubt("silent_pandas", Message("check.brackets"), cure)
        elif _takes_nanoseconds(case, node):
            message = Message("check.nanoseconds")
            yield case.doubt("silent_pandas", message, "Subtract two dates, and use .dt.total_seconds().")


def _discarded(statement: ast.stmt) -> str:
    """The method, if the statement only calls one that returns a changed copy."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call) or called(call) not in _RETURNS_A_COPY or not receiver(call):
        return ""
    return "" if any(keyword.arg == "inplace" for keyword in call.keywords) else called(call)


def _gives_row_number(case: Case) -> bool:
    """With no other call, nothing can have given the rows labels of their own."""
    calls = case.program.calls
    result = case.program.resolve(ast.Name("result"))
    return calls == [result] and called(result) in ("idxmax", "idxmin") and isinstance(case.value, int)


def _lacks_brackets(node: ast.AST) -> bool:
    """In `(a == 1) & b > 2`, & comes first, and its True or False is compared with 2."""
    if not isinstance(node, ast.Compare) or isinstance(getattr(node.comparators[-1], "value", None), bool):
        return False
    sides = [side for side in (node.left, *node.comparators) if isinstance(side, ast.BinOp)]
    joined = [side for side in sides if isinstance(side.op, ast.BitAnd | ast.BitOr)]
    return any(isinstance(part, ast.Compare) for side in joined for part in (side.left, side.right))


def _tests_for_object(node: ast.AST) -> bool:
    if not isinstance(node, ast.Compare) or getattr(node.left, "attr", "") not in ("dtype", "dtypes"):
        return False
    return ast.unparse(node.comparators[0]) in ("object", "'object'", "'O'")


def _takes_nanoseconds(case: Case, node: ast.AST) -> bool:
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.FloorDiv)):
        return False
    is_billion = ast.unparse(node.right) in ("10 ** 9", "1000000000", "1000000000.0")
    use = case.program.column_of(node.left) if is_billion and called(node.left) == "astype" else None
    source = ast.unparse(node.left)
    return use is not None and (case.is_dated(use.name) or "to_datetime" in source) and "ns]" not in source
