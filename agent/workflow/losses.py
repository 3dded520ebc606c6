"""What the reader lost, as far as it touches a result."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from agent.messages import Message
from agent.tables.types import Table
from agent.workflow.context import Context
from agent.workflow.other_readings import is_same, program_of, run_on_file
from agent.workflow.task import Attempt


def losses(context: Context, attempt: Attempt) -> list[Message]:
    """Those of the tables that the code reads, in whole rows or in a column that it uses."""
    program = program_of(context.asked, attempt)
    labels = json.dumps(attempt.result.value if attempt.result else None, ensure_ascii=False)
    found = []
    for table in program.tables:
        unnamed = {
            name
            for name in (loss.column for loss in table.losses)
            if name and name not in program.columns and json.dumps(name, ensure_ascii=False) not in labels
        }
        # Code can reach a column without its name, as `df.dropna()` and `df.iloc[:, 2]` do.
        is_reached = unnamed and (not program.columns or _gaps_matter(context, attempt, table, unnamed))
        unused = set() if is_reached else unnamed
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
        return not is_same(context, attempt, run_on_file(context, attempt, table, filled))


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
