"""Profiles a Parquet file that needs no mending, and takes it for the table as it is."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from agent.tables import limits, options
from agent.tables.formats.parquet_files import PARQUET, is_ordered, parquet_tables
from agent.tables.grid import Advance
from agent.tables.names import tidy, unique
from agent.tables.notes import merge_remarks
from agent.tables.profile import Chunk, Profiler, widened
from agent.tables.spool import in_parallel
from agent.tables.types import ReadOptions, Table
from agent.tables.values.dates import is_iso
from agent.tables.values.remarks import remarks_on_values
from agent.tables.values.shapes import shape_of

_SOUND_TYPES = (pa.int64(), pa.float64(), pa.bool_(), pa.string(), pa.timestamp("us"))


class _NeedsMending(Exception):
    pass


def take_as_it_is(path: Path, given: ReadOptions, out: Path, advance: Advance) -> Table | None:
    """None for any other file, a damaged one too: the ordinary way mends it, or says what is wrong."""
    with path.open("rb") as start:
        if start.read(len(PARQUET)) != PARQUET or given.column_types or given.renamed:
            return None
    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            if not _has_sound_columns(file):
                return None
            profiler = Profiler(file.schema_arrow.names)
            with TemporaryDirectory(dir=out.parent) as scratch:
                table = profiler.describe(_chunks(file, profiler, advance), path, Path(scratch))
    except (_NeedsMending, pa.ArrowException, OSError):
        return None
    table.path = shutil.copyfile(path, out)
    types = {column.name: column.type for column in table.columns if column.missing < table.rows}
    table.notes[:0] = merge_remarks(
        (each.name, said) for each in table.columns for said in remarks_on_values(each)
    )
    table.decisions = options.record(given, {}, types)
    return table


def _has_sound_columns(file: pq.ParquetFile) -> bool:
    names = file.schema_arrow.names
    is_named = all(names) and names == unique(map(tidy, names))
    is_typed = all(widened(kind) in _SOUND_TYPES and not is_ordered(kind) for kind in file.schema_arrow.types)
    return is_named and is_typed and file.metadata.num_rows > 0 and 0 < len(names) <= limits.COLUMNS


def _chunks(file: pq.ParquetFile, profiler: Profiler, advance: Advance) -> Iterator[Chunk]:
    def look(table: pa.Table) -> Chunk:
        arrays = [column.combine_chunks().cast(widened(column.type)) for column in table.columns]
        if any(map(_needs_mending, arrays)):
            raise _NeedsMending
        return profiler.look(arrays)

    done = 0
    for chunk in in_parallel(look, parquet_tables(file)):
        yield chunk
        done += len(chunk.arrays[0])
        advance(done / file.metadata.num_rows)


def _needs_mending(values: pa.Array) -> bool:
    """NaN for a missing value, whole numbers too long for a float, or what may be dates as text."""
    if values.type == pa.float64():
        return bool(pc.is_nan(values).true_count)
    if values.type == pa.int64():
        return any(abs(end or 0) > 2**53 for end in pc.min_max(values).as_py().values())
    return values.type == pa.string() and is_iso(shape_of((pc.first(values).as_py() or "")[:100]))
