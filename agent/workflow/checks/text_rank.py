"""The largest or smallest of figures that are held as text, where '9:00' comes after '10:00'."""

import ast
import re
from collections.abc import Iterator

from sqlglot import exp

from agent.messages import Message
from agent.types import Redactable
from agent.workflow.checks.case import Case, listed
from agent.workflow.explain.syntax import Program, called, receiver
from agent.workflow.explain.terms import ColumnUse
from agent.workflow.task import CurableFinding

_FIGURE = re.compile(r"\W{0,2}?(\d+)")
_CURE = "Turn it into numbers, times or durations before ranking it."


def check(case: Case) -> Iterator[CurableFinding]:
    ranked = {use.name for use in _ranked(case.program) if use and not use.converted}
    for name in sorted(ranked - case.program.written):
        values = sorted(case.values_of(name) or [])
        figures = [float(found[1]) for found in map(_FIGURE.match, values) if found]
        if len(figures) * 2 > len(values) and (figures[0], figures[-1]) != (min(figures), max(figures)):
            cure = Redactable(
                text=f"{name!r} is text, such as {listed(values[:3])}. {_CURE}",
                private=f"{name!r} is text. {_CURE}",
            )
            yield case.doubt("text_rank", Message("check.text_rank", name=name), cure)


def _ranked(program: Program) -> Iterator[ColumnUse | None]:
    """A sort counts only if some rows are then picked: labels are often sorted just to be shown."""
    picks = bool(program.words & {"head", "tail", "iloc"})
    for call in program.calls:
        is_sort, base = picks and called(call) == "sort_values", receiver(call)
        if base and (is_sort or called(call) in ("max", "min", "idxmax", "idxmin")):
            keys: list[ast.expr] = [
                *call.args[:1],
                *(each.value for each in call.keywords if each.arg == "by"),
            ]
            names = program.literals(keys[0]) if is_sort and keys else None
            yield ColumnUse(str(names[0])) if names else program.column_of(base)
    for query in program.queries:
        for node in query.nodes:
            if isinstance(node, exp.Max | exp.Min):
                yield query.column_of(node.this)
            elif isinstance(node, exp.Select) and node.args.get("limit") and node.args.get("order"):
                yield query.column_of(node.args["order"].expressions[0])
