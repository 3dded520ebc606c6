"""Data typed into the code, in place of the data that was uploaded."""

import ast
from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.explain.syntax import Program, called
from agent.workflow.task import CurableFinding

_CURE = "The data is already in `df`: compute the answer from it."


def check(case: Case) -> Iterator[CurableFinding]:
    if not _reads_data(case.program):
        message = Message("check.data_unread")
        yield case.fault("typed_in", message, _CURE)
    elif name := _invented_column(case):
        message = Message("check.invented_column", name=name)
        yield case.doubt("typed_in", message, _CURE)


def _reads_data(program: Program) -> bool:
    if not program.tree.body or any(map(program.reads_given, ("df", "tables", "globals", "eval"))):
        return True
    variables = {node.id.lower() for node in program.nodes if isinstance(node, ast.Name)}
    reads_a_table = bool(program.tables) or any(query.tables - variables for query in program.queries)
    return program.reads_given("sql") and (reads_a_table or not program.queries)


def _invented_column(case: Case) -> str:
    """A numeric column of the data, spelt out again as a list, or a new one filled at random."""
    program = case.program
    for node in program.nodes:
        for key, value in zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ():
            name = program.literal(key) if key else None
            numbers = [each for each in program.literals(value) or [] if not isinstance(each, str)]
            is_listed = len(numbers) > 2 and name in program.known and "DataFrame" in program.words
            if is_listed and not all(case.was_said(f"{number:g}") for number in numbers):
                return str(name)
    drawn = (
        name
        for name, value in program.made.items()
        if called(value) in ("rand", "randint", "uniform", "randn")
    )
    return next(drawn, "")
