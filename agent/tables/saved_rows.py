"""Keeps some of a table's rows as they were saved, with what became of each, for the preview."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from agent.tables.types import RowMark, Table

Role = Literal["header", "record", "aside", "rejected"]


class SavedRow(BaseModel):
    line: int
    cells: list[str]
    role: Role
    why: str | None = None  # the name of its `RowOutcome`
    mark: RowMark | None = None  # none where it can be neither dropped nor restored


_ROWS = TypeAdapter(list[SavedRow])


def write_saved_rows(table_path: Path, rows: list[SavedRow]) -> None:
    _path(table_path).write_bytes(_ROWS.dump_json(rows, exclude_defaults=True))


def saved_rows(table: Table) -> list[SavedRow]:
    """None for a format that has no layout, such as Parquet."""
    return _ROWS.validate_json(path.read_bytes()) if (path := _path(table.path)).exists() else []


def _path(table_path: Path) -> Path:
    return table_path.with_suffix(".saved.json")
