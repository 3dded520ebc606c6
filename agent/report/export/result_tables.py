"""The whole of a result, as tables with typed cells."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from agent.report.export.parquet import describe, read_rows
from agent.report.results import Section, sections

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.+Z-]*)?")


@dataclass(frozen=True)
class ResultTable:
    title: str
    columns: list[str]
    rows: Iterable[list[Any]]  # to be read once
    count: int


def result_tables(result: JsonValue, table: Path | None) -> list[ResultTable]:
    if table is None:
        return _from_json(result)
    columns, count = describe(table)
    parts = _unstacked(result, table, columns) if isinstance(result, dict) and columns[:1] == ["part"] else []
    return parts or [ResultTable("", columns, read_rows(table), count)]


def as_text(value: object) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    elif isinstance(value, bytes):
        return value.decode(errors="replace")
    elif isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).encode(errors="replace").decode()


def _from_json(result: JsonValue) -> list[ResultTable]:
    """Scalars that follow one another make a table of names and values."""
    tables = []
    for is_table, run in groupby(sections(result), key=lambda part: part.is_table):
        parts = list(run)
        if is_table:
            tables += parts
        elif isinstance(result, dict) and result:
            tables.append(Section(columns=["name", "value"], rows=[[p.title, p.value] for p in parts]))
        else:
            tables.append(Section(columns=["result"], rows=[[parts[0].value]]))
    return [ResultTable(part.title, part.columns, _with_dates(part), len(part.rows)) for part in tables]


def _with_dates(part: Section) -> list[list[Any]]:
    """JSON holds dates as text. A column is given its dates back only if all of it is dates."""
    columns: list[Iterable[Any]] = []
    for values in zip(*part.rows, strict=True):
        try:
            columns.append([None if value is None else _date(value) for value in values])
        except ValueError:
            columns.append(values)
    return [list(row) for row in zip(*columns, strict=True)]


def _date(value: JsonValue) -> datetime:
    if not isinstance(value, str) or not _ISO_DATE.fullmatch(value):
        raise ValueError(value)
    return datetime.fromisoformat(value)


def _unstacked(result: dict[str, JsonValue], table: Path, stacked: list[str]) -> list[ResultTable]:
    """The sandbox stacks a long dict's parts in one table. Empty where they cannot be told apart again."""
    counts = Counter(row[0] for row in read_rows(table))
    found = []
    for key, value in result.items():
        first, *others = sections(value, key)
        if others or first.title != key or (isinstance(value, dict) and "part_2" in stacked):
            return []
        if not first.is_table or counts[key] <= len(first.rows):
            found += _from_json({key: value})
            continue
        columns = ["value"] if first.columns == [key] and key not in stacked else first.columns
        if not set(columns) <= set(stacked[1:]):
            return []
        positions = [stacked.index(name) for name in columns]
        found.append(ResultTable(key, first.columns, _rows_of_part(table, first, positions), counts[key]))
    return found


def _rows_of_part(table: Path, shown: Section, positions: list[int]) -> Iterator[list[Any]]:
    # Stacking widens a column's type to suit every part.
    integers = [all(isinstance(value, int) for value in column) for column in zip(*shown.rows, strict=True)]
    for row in read_rows(table):
        if row[0] == shown.title:
            cells = zip((row[position] for position in positions), integers, strict=True)
            yield [int(v) if whole and isinstance(v, float) and v.is_integer() else v for v, whole in cells]
