"""Values that a forgiving conversion, such as errors='coerce' or TRY_CAST, turned into missing ones."""

import ast
from collections.abc import Iterator

from agent.messages import Message
from agent.types import Redactable
from agent.workflow.checks.case import Case, listed
from agent.workflow.explain.syntax import called, receiver
from agent.workflow.task import CurableFinding
from sandbox.contract import Anomaly

_MANY = 0.2  # of the values: placeholders such as 'TBD' matter only from here on
_CURE = "Clean the text first, so that every form of value in it converts."


def check(case: Case) -> Iterator[CurableFinding]:
    for lost in case.anomalies("conversion"):
        if not (lost.with_digits or lost.count > _MANY * lost.total > 0) or _is_harmless(case, lost):
            continue
        name, examples = lost.name or Message("check.a_column"), listed(lost.examples[:4])
        if lost.total:
            message = Message(
                "check.conversion", count=lost.count, total=lost.total, name=name, examples=examples
            )
        else:
            message = Message("check.conversion_uncounted", name=name, examples=examples)
        column = repr(lost.name) if lost.name in case.program.known else "a column"
        cure = Redactable(
            text=f"Converting {column} loses values such as {listed(lost.examples)}. {_CURE}",
            private=f"Converting {column} loses values that have signs, separators or units. {_CURE}",
        )
        yield case.doubt("conversion", message, cure if lost.with_digits else "")


def _is_harmless(case: Case, lost: Anomaly) -> bool:
    """Code may convert every column and use a few, or convert only to find what fails."""
    program = case.program
    if lost.name in program.known and lost.name not in program.columns and lost.name not in case.labels:
        return True
    inverted = [
        n.operand for n in program.nodes if isinstance(n, ast.UnaryOp) and isinstance(n.op, ast.Invert)
    ]
    tests = [call for call in program.calls if called(call) in ("isna", "isnull")]
    tested = [receiver(call) for call in tests if call not in map(program.resolve, inverted)]
    for call in program.calls:
        if called(call).startswith("to_") and call.lineno == lost.line:
            names = [n for n in program.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
            uses: list[ast.expr] = [name for name in names if program.resolve(name) is call]
            if all(use in tested for use in uses or [call]):
                return True
    return False
