"""What the reader could not settle, as far as it touches a result."""

from dataclasses import replace
from pathlib import Path

from agent.errors import Cancelled
from agent.tables.types import Table
from agent.workflow.attempts import run_attempt, whole_result
from agent.workflow.checks.comparison import confirms
from agent.workflow.context import Context
from agent.workflow.explain.syntax import Program
from agent.workflow.task import Ambiguity, Attempt, Task


def ambiguities(context: Context, attempt: Attempt) -> list[Ambiguity]:
    """Runs the code under each other reading of its tables, and keeps those that change what it gives."""
    found = []
    for table in program_of(context.asked, attempt).tables:
        for point in table.open_points:
            other = run_on_file(context, attempt, table, table.path.with_name(point.other_file))
            if not is_same(context, attempt, other):
                result = other.result.value if other.result else None
                found.append(Ambiguity(table=table.name, point=point, ran=other.has_result, result=result))
    return found


def program_of(task: Task, attempt: Attempt) -> Program:
    return Program(attempt.code, task.dataset, attempt.execution.queries if attempt.execution else ())


def run_on_file(context: Context, attempt: Attempt, table: Table, file: Path) -> Attempt:
    other = {table.name: file}
    try:
        return run_attempt(replace(context, run_code=lambda code: context.run_on(other, code)), attempt)
    except Cancelled:
        if attempt.calculation == "first":
            raise
        return Attempt(code=attempt.code)  # a result is shown, and Stop must not clear it of this doubt


def _sorts(program: Program) -> bool:
    in_sql = any(node.key == "order" for query in program.queries for node in query.nodes)
    return in_sql or bool(program.words & {"sort_values", "sort_index", "sorted", "nlargest", "nsmallest"})


def is_same(context: Context, one: Attempt, other: Attempt) -> bool:
    if not other.has_result or one.images != other.images:
        return False
    values = whole_result(one, context), whole_result(other, context)
    if None in values:
        return (one.result, one.parquet) == (other.result, other.parquet)
    if _sorts(program_of(context.asked, one)):  # its order is then a part of the answer
        return bool(values[0] == values[1])
    return confirms(*values) and confirms(*values[::-1])
