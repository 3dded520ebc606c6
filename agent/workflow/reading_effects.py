"""Finds which of the file reader's guesses and losses affect a result, by running the code on other data."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from agent.errors import Cancelled
from agent.messages import Message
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
            other = _run_on_file(context, attempt, table, table.path.with_name(point.other_file))
            if not _is_same(context, attempt, other):
                result = other.result.value if other.result else None
                found.append(Ambiguity(table=table.name, point=point, ran=other.has_result, result=result))
    return found


def program_of(task: Task, attempt: Attempt) -> Program:
    return Program(attempt.code, task.dataset, attempt.execution.queries if attempt.execution else ())


def _run_on_file(context: Context, attempt: Attempt, table: Table, file: Path) -> Attempt:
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


def _is_same(context: Context, one: Attempt, other: Attempt) -> bool:
    if not other.has_result or one.images != other.images:
        return False
    values = whole_result(one, context), whole_result(other, context)
    if None in values:
        return (one.result, one.parquet) == (other.result, other.parquet)
    if _sorts(program_of(context.asked, one)):  # its order is then a part of the answer
        return bool(values[0] == values[1])
    return confirms(*values) and confirms(*values[::-1])


def losses(context: Context, attempt: Attempt) -> list[Message]:
    """Data lost in reading the tables that the code uses: whole rows, or values of a column that it uses."""
    program = program_of(context.asked, attempt)
    labels = json.dumps(attempt.result.value if attempt.result else None, ensure_ascii=False)
    found = []
    for table in program.tables:
        as_written = {each.copy_of for each in table.columns if each.copy_of and each.name in program.columns}
        unnamed = {
            name
            for name in (loss.column for loss in table.losses if loss.column not in as_written)
            if name and name not in program.columns and json.dumps(name, ensure_ascii=False) not in labels
        }
        # Code can reach a column without its name, as `df.dropna()` and `df.iloc[:, 2]` do.
        is_reached = unnamed and (not program.columns or _gaps_matter(context, attempt, table, unnamed))
        unused = as_written if is_reached else as_written | unnamed
        found += [
            Message("list.named", name=table.file, text=loss.translatable)
            for loss in table.losses
            if loss.column not in unused
        ]
    return found


def _gaps_matter(context: Context, attempt: Attempt, table: Table, columns: set[str]) -> bool:
    if not (attempt.has_result or attempt.images):
        return False
    context.folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=context.folder) as folder:
        filled = Path(folder, table.path.name)
        _fill_gaps(table.path, filled, columns)
        return not _is_same(context, attempt, _run_on_file(context, attempt, table, filled))


def _fill_gaps(source: Path, target: Path, columns: set[str]) -> None:
    """Each missing value of these columns becomes one that the column holds, and not 0 if it has another."""
    with pq.ParquetFile(source) as file, pq.ParquetWriter(target, file.schema_arrow) as writer:
        for group in range(file.num_row_groups):
            rows = file.read_row_group(group)
            for name in columns:
                if held := rows[name].drop_null().unique()[:2].to_pylist():
                    filled = rows[name].fill_null(held[0] or held[-1])
                    rows = rows.set_column(rows.column_names.index(name), rows.field(name), filled)
            writer.write_table(rows)
