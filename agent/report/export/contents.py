"""`Contents`: one answer with its prose and tables. `Document`: one or several of them, to be exported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import islice
from pathlib import Path

from pydantic import JsonValue

from agent.errors import InputError
from agent.messages import Language
from agent.report.compose import assemble
from agent.report.export.parquet import describe
from agent.report.export.result_tables import ResultTable, as_text, result_tables
from agent.report.results import Section, is_number
from agent.report.styles import CellStyles, formatted
from agent.types import Answer
from sandbox.contract import Highlight, TableStyle


@dataclass(frozen=True)
class ShownTable:
    """The first rows of a table, as text."""

    title: str
    columns: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    remark: str  # that rows are left out
    highlights: Mapping[tuple[int, str], Highlight]  # by row and column


@dataclass(frozen=True)
class Contents:
    answer: Answer
    prose: str
    table: Path | None
    inputs: Mapping[str, Path]
    language: Language
    # The code and the column types of each kept table, in the order to make them.
    recipes: Mapping[str, tuple[str, Mapping[str, str]]] = field(default_factory=dict)
    functions: Mapping[str, str] = field(default_factory=dict)  # the team's that it called: sources by file
    title: str = ""
    files: Sequence[str] = ()  # that it was computed from, as the user named them
    styles: Sequence[TableStyle] = ()
    chart_parts: Sequence[str] = ()  # for an investigation: the key in the result of each chart's finding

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

    def as_sections(self, most_rows: int) -> list[Section] | None:
        """The whole result, unless it is longer."""
        grids = [] if self._is_partial else self.whole_tables()
        if not grids or sum(grid.count for grid in grids) > most_rows:
            return None
        return [_section(grid, most_rows) for grid in grids]

    def shown_tables(self, limit: int) -> list[ShownTable]:
        """A scalar has none, as the lead states it. Printed lines are a table of one column."""
        result = self.answer.result
        if isinstance(result, str) and "\n" in result.strip():
            result = list(result.splitlines())
        if not isinstance(result, list | dict) or not (result or self.table):
            return []
        return [self._shown(grid, limit) for grid in result_tables(result, self.table)]

    def _shown(self, grid: ResultTable, limit: int) -> ShownTable:
        language, part, style = self.language, _section(grid, limit), CellStyles.of(self.styles, grid.title)
        texts = part.formatted(language)
        for place, name in enumerate(grid.columns):
            for row, text in zip(part.rows, texts, strict=True) if name in style.formats else ():
                if is_number(value := row[place]):
                    text[place] = formatted(value, style.formats[name], language)
        remark = (
            language.say("result.first_rows", shown=limit, count=grid.count) if grid.count > limit else ""
        )
        return ShownTable(
            grid.title,
            grid.columns,
            [part.is_numeric(column) for column in range(len(grid.columns))],
            texts,
            language.say("result.partial") if self._is_partial else remark,
            style.highlights,
        )


@dataclass(frozen=True)
class Item:
    """An answer in a document, or a note, which has no contents."""

    title: str
    text: str  # Markdown that is already safe
    contents: Contents | None = None
    moved: Sequence[str] = ()  # since the last edition


@dataclass(frozen=True)
class Document:
    title: str
    day: date
    language: Language
    items: Sequence[Item]
    is_report: bool = False  # else it is its one answer
    summary: str = ""  # Markdown that is already safe
    doubts: Sequence[str] = ()  # about the whole
    appendix: bool = True

    @classmethod
    def of(cls, contents: Contents, day: date) -> "Document":
        title = contents.title or contents.answer.question or contents.language.say("heading.result")
        return cls(title, day, contents.language, [Item(title, contents.lead, contents)])

    @property
    def answers(self) -> list[tuple[Item, Contents]]:
        return [(item, item.contents) for item in self.items if item.contents]

    def whole_tables(self) -> list[tuple[str, ResultTable, CellStyles]]:
        """Each with a title, which in a report falls back on its answer's."""
        return [
            (grid.title or item.title * self.is_report, grid, CellStyles.of(contents.styles, grid.title))
            for item, contents in self.answers
            for grid in contents.whole_tables()
        ]

    @property
    def byline(self) -> str:
        files = list(dict.fromkeys(name for _, contents in self.answers for name in contents.files))
        sources = [self.language.say("report.sources", names=files)] * bool(files)
        return " · ".join([self.language.date(self.day), *sources])


def _section(grid: ResultTable, limit: int) -> Section:
    rows = [list(map(_as_json, row)) for row in islice(grid.rows, limit)]
    return Section(grid.title, columns=grid.columns, rows=rows)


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
