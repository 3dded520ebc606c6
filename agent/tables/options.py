"""Keeps the user's read options, which always apply, apart from those inferred from another file."""

import hashlib
from typing import Any

from agent.tables.types import ColumnType, Reading, ReadOptions, SheetChoices, Source


def split(options: ReadOptions) -> tuple[ReadOptions, ReadOptions]:
    """What the user gave, and what was worked out on another file."""
    values = options.model_dump(exclude_none=True)
    worked_out = values.pop("worked_out")
    given_types, kept_types = _part(values.pop("column_types"), worked_out.get("column_types") or {})
    given, kept = _part(values, worked_out)
    return ReadOptions(**given, column_types=given_types), ReadOptions(**kept, column_types=kept_types)


def version_of(source: Source) -> str:
    """Of a file in the home, which is named by its content, and of how the user said to read it."""
    said = split(source.options)[0].model_dump_json(exclude_defaults=True)
    return hashlib.sha256(f"{source.path.name}{said}".encode()).hexdigest()[:16]


def choices_for(given: ReadOptions, sheet: str | None, alone: bool) -> SheetChoices:
    """A file's only sheet may have another name each month."""
    if alone and len(given.sheets) == 1:
        return next(iter(given.sheets.values()))
    return given.sheets.get(sheet or "", SheetChoices())


def with_reading(options: ReadOptions, reading: Reading) -> ReadOptions:
    """The options with one reading of an open point, as if the user had set it."""
    worked_out = {key: value for key, value in options.worked_out.items() if key not in reading.options}
    chosen: dict[str, Any] = dict(reading.options)
    if types := chosen.get("column_types"):  # the other columns stay as they are
        found = split(options)[1].column_types
        worked_out["column_types"] = {name: kind for name, kind in found.items() if name not in types}
        chosen["column_types"] = options.column_types | types
    return options.model_copy(update={**chosen, "worked_out": worked_out})


def carried(options: ReadOptions, point: str, value: str, proven: bool) -> ReadOptions:
    """The options with what another file showed, or only guessed."""
    worked_out = options.worked_out | {point: value} | ({f"proven_{point}": value} if proven else {})
    return options.model_copy(update={point: value, "worked_out": worked_out})


def is_proven(options: ReadOptions, point: str) -> bool:
    value = getattr(options, point)
    return value is not None and options.worked_out.get(f"proven_{point}") == value


def record(given: ReadOptions, found: dict[str, Any], types: dict[str, ColumnType]) -> ReadOptions:
    """The decisions on a table: the reverse of `split`."""
    said = given.model_dump(exclude_none=True, exclude={"worked_out", "column_types"})
    found = {key: value for key, value in found.items() if value is not None and key not in said}
    found_types = {name: kind for name, kind in types.items() if given.column_types.get(name) != kind}
    worked_out: dict[str, Any] = {**found, "column_types": found_types}
    return ReadOptions(**said, **found, column_types=types, worked_out=worked_out)


def _part(values: dict[str, Any], worked_out: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    kept = {key: value for key, value in values.items() if worked_out.get(key) == value}
    return {key: value for key, value in values.items() if key not in kept}, kept
