"""What the reader lost or could not settle, as far as it touches a result."""

import json
from dataclasses import replace

from agent.errors import Cancelled
from agent.tables.types import OpenPoint, Table
from agent.workflow.attempts import run_trial, whole_result
from agent.workflow.checks.comparison import confirms
from agent.workflow.context import Context
from agent.workflow.explain.syntax import Program
from agent.workflow.task import Fork, Task, Trial


def losses(task: Task, trial: Trial) -> list[str]:
    """Those of the tables that the code reads, in whole rows or in a column that it uses."""
    program = _program(task, trial)
    labels = json.dumps(trial.result.value if trial.result else None, ensure_ascii=False)

    def is_used(column: str) -> bool:
        # Code that names no column, as `df.sum()` does, may use any.
        return (
            not program.columns
            or column in program.columns
            or json.dumps(column, ensure_ascii=False) in labels
        )

    return [
        f"{table.file}: {loss.text}"
        for table in program.tables
        for loss in table.losses
        if loss.column is None or is_used(loss.column)
    ]


def forks(context: Context, trial: Trial) -> list[Fork]:
    """Runs the code under each other reading of its tables, and keeps those that change what it gives."""
    found = []
    for table in _program(context.asked, trial).tables:
        for point in table.open_points:
            other = _run_under(context, trial, table, point)
            if not _same(context, trial, other):
                result = other.result.value if other.result else None
                found.append(Fork(table=table.name, point=point, ran=other.has_result, result=result))
    return found


def _program(task: Task, trial: Trial) -> Program:
    return Program(trial.code, task.dataset, trial.execution.queries if trial.execution else ())


def _run_under(context: Context, trial: Trial, table: Table, point: OpenPoint) -> Trial:
    other = {table.name: table.path.with_name(point.other_file)}
    try:
        return run_trial(replace(context, run_code=lambda code: context.run_on(other, code)), trial)
    except Cancelled:
        if trial.calculation == "first":
            raise
        return Trial(code=trial.code)  # a result is shown, and Stop must not clear it of this doubt


def _same(context: Context, one: Trial, other: Trial) -> bool:
    if not other.has_result or one.images != other.images:
        return False
    values = whole_result(one, context), whole_result(other, context)
    if None in values:
        return (one.result, one.parquet) == (other.result, other.parquet)
    return confirms(*values) and confirms(*values[::-1])
