"""The arithmetic that a model writes after a figure of its own, as in "104,000 a month {= 1248391 / 12}"."""

import ast
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from agent.report.figures.numbers import Figure, read_figures

_WORKING = re.compile(r"\s*\{\s*=([^{}]*)\}?")
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", ",": None, "%": "/100"})
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_LONGEST = 400


@dataclass(frozen=True)
class Working:
    value: float
    operands: list[Figure]


def take_workings(text: str) -> tuple[str, list[Working]]:
    """The text as the reader gets it, and the workings in it that can be calculated."""
    workings = []
    for written in _WORKING.findall(text):
        try:
            tree = ast.parse(written[:_LONGEST].translate(_SIGNS).strip(), mode="eval")
            value = _calculate(tree.body)
        except (SyntaxError, ValueError, ArithmeticError):
            continue
        numbers = [str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant)]
        workings.append(Working(value, read_figures("; ".join(numbers))))
    return _WORKING.sub("", text), workings


def _calculate(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as value):
            return float(value)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_calculate(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_calculate(left), _calculate(right))
    raise ValueError("Not arithmetic.")
