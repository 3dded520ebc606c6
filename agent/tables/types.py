"""Tables as they were read: where the Parquet lies, what was decided, and a profile."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue
from pydantic.json_schema import SkipJsonSchema

from agent.messages import Message, Text
from agent.types import Redactable

ColumnType = Literal["integer", "number", "text", "date", "datetime", "boolean"]
LABEL = "model_label"  # the column of a table of labels, beside the text that was read


class RowMark(BaseModel):
    """Finds a row again, in its own file and in next month's, without holding its values."""

    model_config = ConfigDict(frozen=True)

    line: int
    cells: str  # a digest
    words: str  # another, of the cells without their figures
    alone: bool  # no other row had these words


class SheetChoices(BaseModel):
    """What the user picked in the preview of one sheet."""

    model_config = ConfigDict(extra="forbid")

    header_row: int | None = None
    dropped: list[RowMark] = []
    restored: list[RowMark] = []


class ReadOptions(BaseModel):
    """The user's word on how to read a file. What is left unset is worked out."""

    model_config = ConfigDict(extra="forbid")

    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None  # a line number from 1; 0 for a file with no header
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    column_types: dict[str, ColumnType] = {}
    times: Literal["local", "utc"] | None = None  # for times with an offset or a zone
    # These apply only to rows that the file leaves in doubt.
    first_row: Literal["header", "record"] | None = None
    total_rows: Literal["keep", "drop"] | None = None
    heading_rows: Literal["keep", "drop"] | None = None
    blank_labels: Literal["keep", "fill"] | None = None
    summary_rows: Literal["keep", "drop"] | None = None
    hidden_rows: Literal["keep", "drop"] | None = None
    sheets: SkipJsonSchema[dict[str, SheetChoices]] = {}  # by `Table.sheet`, or "" where it has none
    renamed: SkipJsonSchema[dict[str, str]] = {}  # a column's name in this file, by the one that it goes by
    # In `Table.decisions`: which of the values above came from a file, not from the user. On another file
    # they settle only what that file leaves open. A value that was changed since is the user's word again.
    worked_out: SkipJsonSchema[dict[str, JsonValue]] = {}


class Recipe(BaseModel):
    """How a table was made from others of its conversation: by code, or by the model reading a column."""

    question: str
    inputs: list[str]  # the tables
    files: dict[str, str] = {}  # the version of each file behind them, however far, by its name
    code: str = ""
    doubts: list[str] = []  # of the answer that was kept
    inherited: list[Message] = []  # what it rests on: a model's labels, and the values of params
    replaced: list[str] = []  # the defaults of params that were set, in its code or its inputs'
    is_cleaning: bool = False  # it stands for its input, and is no mere part or summary of it
    cleaned: list[str] = []  # the columns whose values it changed
    functions: dict[str, str] = {}  # the sources of the team's functions that the code called, by file
    functions_version: str = ""
    names_are_data: bool = False  # as after a pivot
    column: str = ""  # that the model read
    task: str = ""  # what it was to tell of each value
    corrected: int = 0  # labels that the user changed

    def on_labels(self, name: str) -> list[Message]:
        return [self.told(name)] if self.column else self.inherited

    def told(self, name: str) -> Message:
        if self.column:
            return Message(
                "made.labelled", name=name, column=self.column, task=self.task, count=self.corrected
            )
        return Message("made.kept", name=name, inputs=", ".join(self.inputs), question=self.question)


class Source(BaseModel):
    """A file to read."""

    path: Path
    name: str  # the file's name as the user knows it; never used as a path
    options: ReadOptions = ReadOptions()
    recipe: SkipJsonSchema[Recipe | None] = None


class Statement(BaseModel):
    """What reading a file has to tell. It is told before any question, so its language is not yet known."""

    text: str  # in English
    message: Message | None = None  # the same, for any language; format 1 did not store it

    @classmethod
    def of(cls, message: Message, **fields: Any) -> Self:
        return cls(text=str(message), message=message, **fields)

    @property
    def translatable(self) -> Text:
        return self.message or self.text


class Note(Statement, Redactable):
    """A reading decision in a plain line."""

    column: str | None = None
    for_model: bool = False  # code would go wrong without it: a percentage's scale, duplicate rows


class Column(BaseModel):
    name: str
    type: ColumnType
    missing: int
    distinct: int  # exact up to the length of `values`; may be an estimate above
    minimum: JsonValue = None  # numbers, and dates in ISO 8601
    maximum: JsonValue = None
    values: list[JsonValue] = []  # all of them, commonest first, when there are at most 50; else a few
    unit: str | None = None  # "%" or a currency that was taken off the values, or that their format shows
    mixed_units: list[str] = []  # of figures that were kept as text, since they cannot be added up
    label: str | None = None  # what the file says that it holds
    copy_of: str | None = (
        None  # the column whose cells it holds as text, since some do not fit that one's type
    )

    @property
    def is_prose(self) -> bool:
        texts = [value for value in self.values if isinstance(value, str)]
        return self.type == "text" and sum(
            len(text.split()) + len(text.encode()) // 40 for text in texts
        ) > 6 * len(texts)


class Loss(Statement):
    """Rows or values that the file holds and the table does not, with their count and the cause."""

    column: str | None = None  # none for whole rows


class Reading(Statement):
    """One way to read an open point. Its text follows "with": "a decimal comma"."""

    options: dict[str, JsonValue]  # the fields of `ReadOptions` that settle the point this way


class OpenPoint(BaseModel):
    """Something that the file cannot settle."""

    columns: list[str]  # whose values depend on it; empty where it decides which rows there are
    used: Reading
    other: Reading
    other_file: str  # the table under the other reading, beside `Table.path`


class Table(BaseModel):
    name: str  # its key in `tables`, and its name in `sql()`
    file: str
    sheet: str | None = None
    path: Path
    rows: int
    rows_set_aside: int = 0
    rows_rejected: int = 0
    duplicate_rows: int = 0
    columns: list[Column]
    sample: list[dict[str, JsonValue]] = []  # the first five rows
    notes: list[Note] = []
    decisions: ReadOptions = ReadOptions()  # what was worked out or given
    guessed: list[Literal["date_order", "decimal"]] = []  # decisions that the file could not settle
    losses: list[Loss] = []
    open_points: list[OpenPoint] = []
    names_guessed: bool = False  # its own name or its columns' may be data, and the user has not said
    stacked_from: list[str] = []  # the tables that this one stacks
    recipe: Recipe | None = None

    @property
    def column_set(self) -> frozenset[str]:
        """What it has in common with next month's file."""
        return frozenset(column.name.casefold() for column in self.columns if not column.copy_of)


class JoinKey(BaseModel):
    left_table: str
    left_column: str
    right_table: str
    right_column: str


class Dataset(BaseModel):
    """All the tables of a conversation. The first is `df`."""

    tables: list[Table] = []
    joins: list[JoinKey] = []


FilePath = str | os.PathLike[str]
Files = FilePath | Sequence[FilePath]


def sources_at(files: Files, options: ReadOptions | None = None) -> list[Source]:
    paths = [Path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    return [Source(path=path, name=path.name, options=options or ReadOptions()) for path in paths]
