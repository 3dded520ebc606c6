"""Reads the Parquet of a whole result. It came out of the sandbox, and may unpack to any size."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from agent.errors import InputError

_MOST_CELLS = 100_000_000
_MOST_BYTES = 2 * 2**30
_BATCH_CELLS = 50_000
_BATCH_BYTES = 256 * 2**20
_TOO_LARGE = "The result is too large to export. Ask for fewer rows or columns."


def describe(path: Path) -> tuple[list[str], int]:
    """The names of the columns, and the number of rows."""
    with _opened(path) as file:
        return file.schema_arrow.names, file.metadata.num_rows


def read_rows(path: Path) -> Iterator[list[Any]]:
    cells = unpacked = 0
    with _opened(path) as file:
        for batch in file.iter_batches(max(1, _BATCH_CELLS // max(1, file.metadata.num_columns))):
            size = sum(map(_unpacked_size, batch.columns))
            cells, unpacked = cells + batch.num_rows * batch.num_columns, unpacked + size
            if size > _BATCH_BYTES or unpacked > _MOST_BYTES or cells > _MOST_CELLS:
                raise InputError(_TOO_LARGE)
            yield from map(list, zip(*map(_values, batch.columns), strict=True))


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        metadata = pq.read_metadata(path)
        declared = sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
        if declared > _MOST_BYTES or metadata.num_rows * metadata.num_columns > _MOST_CELLS:
            raise InputError(_TOO_LARGE)
        columns = [metadata.schema.column(n) for n in range(metadata.num_columns)]
        if any(column.max_repetition_level or column.length > 32 for column in columns):
            raise InputError("The result has cells that hold lists or binary data, which cannot be exported.")
        # Repeated text stays packed until its size is known.
        with pq.ParquetFile(path, metadata=metadata, read_dictionary=range(len(columns))) as file:
            yield file
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"The stored result cannot be read: {error}") from error


def _unpacked_size(column: pa.Array) -> int:
    if pa.types.is_struct(column.type):
        return sum(map(_unpacked_size, column.flatten()))
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.nbytes)


def _values(column: pa.Array) -> list[Any]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # 0.1, not 0.10000000149
    return [None if value != value else value for value in column.to_pylist()]
