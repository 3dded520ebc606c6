"""Concatenates tables that have the same columns."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from agent.messages import Message
from agent.tables.names import unique
from agent.tables.notes import Remark, listed, merge_remarks, note
from agent.tables.profile import Profiler, widened
from agent.tables.spool import in_parallel
from agent.tables.types import Column, Loss, Table


def stack(parts: list[Table], folder: Path) -> Table:
    table = _write(parts, folder / "0.parquet")
    names = {column.name.casefold(): column.name for column in table.columns}
    table.names_guessed = any(part.names_guessed for part in parts)
    table.losses = [
        Loss.of(
            Message("note.in_part", name=part.name, text=loss.translatable),
            column=loss.column and names[loss.column.casefold()],
        )
        for part in parts
        for loss in part.losses
    ]
    points = [(at, point) for at, part in enumerate(parts) for point in part.open_points]
    for number, choice in enumerate(dict.fromkeys(str(point.other.options) for _, point in points)):
        alike = [(at, point) for at, point in points if str(point.other.options) == choice]
        others = list(parts)
        for at, point in alike:
            others[at] = parts[at].model_copy(update={"path": parts[at].path.with_name(point.other_file)})
        columns = dict.fromkeys(names[name.casefold()] for _, point in alike for name in point.columns)
        file = _write(others, folder / f"0-other{number}.parquet").path.name
        change = {"columns": list(columns), "other_file": file}
        table.open_points.append(alike[0][1].model_copy(update=change))
    return table


def _write(parts: list[Table], path: Path) -> Table:
    by_name = [{column.name.casefold(): column for column in part.columns} for part in parts]
    copies = {key: each for part in by_name for key, each in part.items() if each.copy_of}
    # A part in which every cell fits has no copy of the column, and gives the column itself.
    columns = [[each[key] for each in by_name] for key in by_name[0] if key not in copies]
    columns += [
        [each.get(key) or each[str(copy.copy_of).casefold()] for each in by_name]
        for key, copy in copies.items()
    ]
    leads = [next((each for each in versions if each.copy_of), versions[0]) for versions in columns]
    schemas = [pq.read_schema(part.path) for part in parts]
    types = [_types(versions, parts, schemas) for versions in columns]
    common = [pa.float64() if each == {pa.int64(), pa.float64()} else _only(each) for each in types]
    names = unique([*(each.name for each in leads), "source"])

    def batches() -> Iterator[list[pa.Array]]:
        for at, part in enumerate(parts):
            with pq.ParquetFile(part.path) as file:
                for group in range(file.num_row_groups):
                    table = file.read_row_group(group)
                    arrays = [table[versions[at].name].combine_chunks() for versions in columns]
                    yield [*map(_cast, arrays, common), pa.repeat(part.name, len(table))]

    profiler = Profiler(names)
    with TemporaryDirectory(dir=path.parent) as scratch:
        table = profiler.write(in_parallel(profiler.look, batches()), path, Path(scratch))
    remarks = []
    for column, lead, versions, found in zip(table.columns, leads, columns, types, strict=False):
        column.label, column.copy_of = lead.label, lead.copy_of
        column.mixed_units = sorted({unit for version in versions for unit in version.mixed_units})
        if lead.copy_of:
            said = Message("note.as_written", name=lead.copy_of, copy=column.name)
            table.notes.append(note(said, for_model=True))
            continue
        units = {version.unit for version in versions}
        column.unit = versions[0].unit if len(units) == 1 else None
        if len(units - {None}) > 1 or ("%" in units and len(units) > 1):
            remarks.append((column.name, Remark(Message("remark.units_differ"), True)))
        if len(found) > 1 and column.type == "text":
            remarks.append((column.name, Remark(Message("remark.types_differ"), True)))
    table.stacked_from = [part.name for part in parts]
    said = Message("note.stacked", names=listed(table.stacked_from), column=names[-1])
    table.notes = [note(said, for_model=True), *merge_remarks(remarks), *table.notes]
    return table


def _types(versions: list[Column], parts: list[Table], schemas: list[pa.Schema]) -> set[pa.DataType]:
    """A part in which the column is empty has no say."""
    each = zip(versions, parts, schemas, strict=True)
    return {
        widened(schema.field(column.name).type) for column, part, schema in each if column.missing < part.rows
    }


def _only(types: set[pa.DataType]) -> pa.DataType:
    return next(iter(types)) if len(types) == 1 else pa.string()


def _cast(values: pa.Array, kind: pa.DataType) -> pa.Array:
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    values = values.cast(widened(values.type))
    if pa.types.is_timestamp(values.type) and kind == pa.string():
        return pc.replace_substring_regex(values.cast(kind), r"( 00:00:00)?\.000000$", "")
    return values.cast(kind)
