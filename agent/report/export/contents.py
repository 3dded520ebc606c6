"""`Contents`: the answer, prose and tables that every export format is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from pathlib import Path

from pydantic import JsonValue

from agent.errors import InputError
from agent.messages import Language
from agent.report.compose import assemble
from agent.report.export.parquet import describe
from agent.report.export.result_tables import ResultTable, as_text, result_tables
from agent.report.results import Section
from agent.types import Answer


@dataclass(frozen=True)
class ShownTable:
    """The first rows of a table, as text."""

    title: str
    columns: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    remark: str  # that rows are left out


@dataclass(frozen=True)
class Contents:
    answer: Answer
    prose: str
    table: Path | None
    inputs: Mapping[str, Path]
    language: Language
    recipes: Mapping[str, str] = field(
        default_factory=dict
    )  # the code of kept tables, in the order to run it

    @property
    def lead(self) -> str:
        """The prose, or the assembled lead for a run that has none."""
        answer = self.answer
        rows = describe(self.table)[1] if self.table and isinstance(answer.result, list) else None
        return self.prose or assemble(self.language, answer.result, answer.truncated, rows)

    @property
    def _is_partial(self) -> bool:
        return self.answer.truncated and not self.table

    def charts(self) -> list[bytes]:
        return [read_stored(Path(chart)) for chart in self.answer.charts]

    def whole_tables(self) -> list[ResultTable]:
        if self._is_partial:
            raise InputError("Only the first rows of this result were kept, so it cannot be exported whole.")
        return result_tables(self.answer.result, self.table)

    def shown_tables(self, limit: int) -> list[ShownTable]:
        """A scalar has none, as the lead states it. Printed lines are a table of one column."""
        result = self.answer.result
        if isinstance(result, str) and "\n" in result.strip():
            result = list(result.splitlines())
        if not isinstance(result, list | dict) or not (result or self.table):
            return []
        return [self._shown(grid, limit) for grid in result_tables(result, self.table)]

    def _shown(self, grid: ResultTable, limit: int) -> ShownTable:
        language = self.language
        part = Section(
            columns=grid.columns, rows=[list(map(_as_json, row)) for row in islice(grid.rows, limit)]
        )
        remark = (
            language.say("result.first_rows", shown=limit, count=grid.count) if grid.count > limit else ""
        )
        return ShownTable(
            grid.title,
            grid.columns,
            [part.is_numeric(column) for column in range(len(grid.columns))],
            part.formatted(language),
            language.say("result.partial") if self._is_partial else remark,
        )


def read_stored(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"The stored file {path} cannot be read: {error.strerror}.") from error


def companion(out: Path, name: str) -> Path:
    """A file in the folder that goes beside `out`."""
    folder = out.with_name(f"{out.stem}_files")
    folder.mkdir(exist_ok=True)
    return folder / name


def _as_json(value: object) -> JsonValue:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value if value is None or isinstance(value, int | float | list | dict) else as_text(value)
