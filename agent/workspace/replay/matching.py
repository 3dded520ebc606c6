"""Fits new files to the tables that a saved analysis was written for."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from agent.messages import Message
from agent.tables.types import ColumnType, Dataset, ReadOptions, Recipe, Table

_SAME_KIND = {"integer": "number", "datetime": "date"}


class TableShape(BaseModel):
    """Part of the stored format."""

    name: str
    file: str
    sheet: str | None
    stacked: bool
    columns: dict[str, ColumnType]
    units: dict[str, str | None]
    decisions: ReadOptions
    recipe: Recipe | None = None

    @classmethod
    def of(cls, table: Table) -> "TableShape":
        return cls(
            name=table.name,
            file=table.file,
            sheet=table.sheet,
            stacked=bool(table.stacked_from),
            columns={column.name: column.type for column in table.columns},
            units={column.name: column.unit for column in table.columns},
            decisions=table.decisions,
            recipe=table.recipe,
        )


@dataclass(frozen=True)
class Fit:
    dataset: Dataset  # under the old names, in the old order
    changes: list[Message]
    doubts: list[Message]  # the changes that can touch the result
    stand_ins: dict[str, str]  # each new table's own name, by the old one
    missing: dict[str, list[str]]  # each column that the code needs, with the new ones that it may be


def pair_tables(old: list[TableShape], new: list[Table]) -> dict[str, Table]:
    """By shared columns, then by name, then by place."""

    def likeness(pair: tuple[int, int]) -> tuple[float, bool, bool, int]:
        was, now = old[pair[0]], new[pair[1]]
        names, before = (
            {column.name.casefold() for column in now.columns},
            set(map(str.casefold, was.columns)),
        )
        shared = len(names & before) / len(names | before)
        return shared, was.name == now.name, was.file == now.file, -abs(pair[0] - pair[1])

    pairs = [
        (i, j)
        for i, was in enumerate(old)
        for j, now in enumerate(new)
        if was.stacked == bool(now.stacked_from) and (was.recipe and was.name) == (now.recipe and now.name)
    ]
    paired: dict[str, Table] = {}
    taken = set()
    for i, j in sorted(pairs, key=likeness, reverse=True):
        if old[i].name not in paired and j not in taken:
            paired[old[i].name] = new[j]
            taken.add(j)
    return {was.name: paired[was.name] for was in old if was.name in paired}


def kept_options(
    old: list[TableShape], file: str, given: ReadOptions, columns: Collection[str]
) -> ReadOptions:
    """The decisions that the tables of an old file agree on, under what the user says now.

    Of the column types that the user chose then, only those of `columns` are kept.
    """
    decisions = [
        table.decisions.model_dump(exclude_none=True)
        for table in old
        if table.file == file and not table.stacked
    ]
    kept, worked_out = _agreed(decisions), _agreed([each["worked_out"] for each in decisions])
    types = _agreed([each["column_types"] for each in decisions])
    found_types = _agreed([each["worked_out"].get("column_types", {}) for each in decisions])
    types = {name: kind for name, kind in types.items() if found_types.get(name) == kind or name in columns}
    said = given.model_dump(exclude_defaults=True)
    worked_out = {point: value for point, value in worked_out.items() if point not in said}
    worked_out["column_types"] = {n: kind for n, kind in found_types.items() if n not in given.column_types}
    merged: dict[str, Any] = kept | said | {"worked_out": worked_out}
    merged["column_types"] = types | given.column_types
    return ReadOptions(**merged)


def _agreed(opinions: list[dict[str, Any]]) -> dict[str, Any]:
    merged = {key: value for opinion in opinions for key, value in opinion.items()}
    return {key: value for key, value in merged.items() if all(o.get(key, value) == value for o in opinions)}


def new_names(was: TableShape, now: Table, chosen: Mapping[str, str]) -> dict[str, str]:
    """For the columns that are gone: what the user chose, or the same name in other capitals."""
    names = [column.name for column in now.columns]
    new = {name.casefold(): name for name in names if name not in was.columns}
    found = {
        old: new.get(chosen.get(old, old).casefold()) or new.get(old.casefold())
        for old in was.columns
        if old not in names
    }
    return {old: name for old, name in found.items() if name}


def fit_tables(old: list[TableShape], dataset: Dataset, code: str, of_others: Collection[str] = ()) -> Fit:
    """The tables `of_others`, which other analyses of a report use, are no news."""
    missing: dict[str, list[str]] = {}
    paired = pair_tables(old, dataset.tables)
    told: list[tuple[Message, bool]] = []
    for place, was in enumerate(old):
        used = _mentions(code, was.name) or (place == 0 and _mentions(code, "df")) or len(old) == 1
        if was.name in paired:
            names = [column.name for column in paired[was.name].columns]
            gone = (name for name in was.columns if used and name not in names and _mentions(code, name))
            missing |= {name: [each for each in names if each not in was.columns] for name in gone}
            told += [
                (line, used and matters) for line, matters in _column_changes(was, paired[was.name], code)
            ]
        else:
            told.append((Message("replay.table_missing", table=was.name), used))
    tables = [table.model_copy(update={"name": name}) for name, table in paired.items()]
    stacked = {name for table in paired.values() for name in table.stacked_from}
    for extra in (table for table in dataset.tables if not any(table is kept for kept in paired.values())):
        if not (extra.stacked_from or extra.recipe) and extra.name not in {*stacked, *of_others}:
            told.append((Message("replay.table_new", table=extra.name), True))
    changes, doubts = [line for line, _ in told], [line for line, matters in told if matters]
    return Fit(
        Dataset(tables=tables), changes, doubts, {was: now.name for was, now in paired.items()}, missing
    )


def _column_changes(was: TableShape, now: Table, code: str) -> list[tuple[Message, bool]]:
    columns = {column.name: column for column in now.columns}
    changes = []
    for name, old_type in was.columns.items():
        column, place = columns.get(name), {"name": name, "table": was.name}
        if column is None:
            change = Message("replay.column_missing", **place)
        elif _SAME_KIND.get(column.type, column.type) != _SAME_KIND.get(old_type, old_type):
            old, new = (Message(f"column_type.{each}") for each in (old_type, column.type))
            change = Message("replay.type_changed", **place, old=old, new=new)
        elif column.unit != was.units[name] and (was.units[name] or column.unit == "%" or not now.sheet):
            # Not where a workbook's format only names the unit of the same numbers.
            units = [unit or Message("replay.no_unit") for unit in (was.units[name], column.unit)]
            change = Message("replay.unit_changed", **place, old=units[0], new=units[1])
        else:
            continue
        changes.append((change, _mentions(code, name)))
    added = [name for name in columns if name not in was.columns]
    return changes + [(Message("replay.column_new", name=name, table=was.name), False) for name in added]


def _mentions(code: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) is not None
