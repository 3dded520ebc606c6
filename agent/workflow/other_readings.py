"""What the reader lost or could not settle, as far as it touches a result."""

import json
from dataclasses import replace

from agent.errors import Cancelled
from agent.messages import Message
from agent.tables.types import OpenPoint, Table
from agent.workflow.attempts import run_attempt, whole_result
from agent.workflow.checks.comparison import confirms
from agent.workflow.context import Context
from agent.workflow.explain.syntax import Program
from agent.workflow.task import Ambiguity, Attempt, Task


def losses(task: Task, attempt: Attempt) -> list[Message]:
    """Those of the tables that the code reads, in whole rows or in a column that it uses."""
    program = _program(task, attempt)
    labels = json.dumps(attempt.result.value if attempt.result else None, ensure_ascii=False)

    def is_used(column: str) -> bool:
        # Code that names no column, as `df.sum()` does, may use any.
        return (
            not program.columns
            or column in program.columns
            or json.dumps(column, ensure_ascii=False) in labels
        )

    return [
        Message("list.named", name=table.file, text=loss.text)
        for table in program.tables
        for loss in table.losses
        if loss.column is None or is_used(loss.column)
    ]


def ambiguities(context: Context, attempt: Attempt) -> list[Ambiguity]:
    """Runs the code under each other reading of its tables, and keeps those that change what it gives."""
    found = []
    for table in _program(context.asked, attempt).tables:
        for point in table.open_points:
            other = _run_under(context, attempt, table, point)
            if not _same(context, attempt, other):
                result = other.result.value if other.result else None
                found.append(Ambiguity(table=table.name, point=point, ran=other.has_result, result=result))
    return found


def _program(task: Task, attempt: Attempt) -> Program:
    return Program(attempt.code, task.dataset, attempt.execution.queries if attempt.execution else ())


def _run_under(context: Context, attempt: Attempt, table: Table, point: OpenPoint) -> Attempt:
    other = {table.name: table.path.with_name(point.other_file)}
    try:
        return run_attempt(replace(context, run_code=lambda code: context.run_on(other, code)), attempt)
    except Cancelled:
        if attempt.calculation == "first":
            raise
        return Attempt(code=attempt.code)  # a result is shown, and Stop must not clear it of this doubt


def _same(context: Context, one: Attempt, other: Attempt) -> bool:
    if not other.has_result or one.images != other.images:
        return False
    values = whole_result(one, context), whole_result(other, context)
    if None in values:
        return (one.result, one.parquet) == (other.result, other.parquet)
    return confirms(*values) and confirms(*values[::-1])
