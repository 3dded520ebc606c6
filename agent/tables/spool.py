"""Buffers batches between the pass that decides types and the pass that applies them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import numpy as np
import pyarrow as pa

from agent.tables.grid import Batch, Row

MEMORY_BYTES = 128 * 2**20
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Like `map`, with only a few items in hand at once. Arrow and numpy release the interpreter's lock."""
    workers = min(os.cpu_count() or 1, 4)
    pending: deque[Future[_Result]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@dataclass
class _Part:
    first_line: int
    last_line: int
    held: Batch | Path


class Spool:
    """In memory while it is small, and on disk past that."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.width = 0
        self.rows = 0
        self._parts: list[_Part] = []
        self._bytes = 0

    def add(self, batch: Batch, held: Batch | Path | None = None) -> None:
        """In order. `held` is what `hold` gave for it."""
        if len(batch.lines):
            self.width = max(self.width, len(batch.columns))
            self.rows += len(batch.lines)
            self._parts.append(_Part(int(batch.lines[0]), int(batch.lines[-1]), held or self.hold(batch)))

    def hold(self, batch: Batch) -> Batch | Path:
        """The slow part of adding, for any thread. A miscount would only keep a batch more in memory."""
        self._bytes += sum(column.nbytes for column in batch.columns)
        if self._bytes <= MEMORY_BYTES:
            return batch
        path = self.folder / f"{uuid4().hex}.arrow"
        arrays = [pa.array(batch.lines), *batch.columns]
        record = pa.record_batch(arrays, [str(at) for at in range(len(arrays))])
        with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, record.schema) as writer:
            writer.write(record)
        return path

    def map(self, work: Callable[[Batch], _Result], without: np.ndarray) -> Iterator[_Result]:
        """The work done on every batch, in order, less the rows on the given lines."""

        def on_part(part: _Part) -> _Result:
            batch = self._load(part)
            return work(batch.where(~np.isin(batch.lines, without)) if _touches(part, without) else batch)

        return in_parallel(on_part, self._parts)

    def pick(self, lines: np.ndarray) -> Batch:
        """The rows on these lines, of which there is at least one."""
        batches = (self._load(part) for part in self._parts if _touches(part, lines))
        return Batch.joined([batch.where(np.isin(batch.lines, lines)) for batch in batches])

    def among(self, lines: np.ndarray) -> np.ndarray:
        """Those of the lines that hold a row."""
        held = (self._load(part).lines for part in self._parts if _touches(part, lines))
        return np.concatenate([lines[:0], *(each[np.isin(each, lines)] for each in held)])

    def whole(self, without: np.ndarray) -> Batch:
        return Batch.joined(list(self.map(lambda batch: batch, without)))

    def head(self, count: int) -> list[Row]:
        batch = self._load(self._parts[0])
        return batch.where(np.arange(len(batch.lines)) < count).rows()

    def replace(self, whole: Batch) -> None:
        """With other cells for the same rows."""
        self._parts, self.rows, self._bytes = [], 0, 0
        self.add(whole)

    def tail(self, count: int) -> list[Row]:
        rows: list[Row] = []
        for part in reversed(self._parts):
            batch = self._load(part)
            rows = batch.where(np.arange(len(batch.lines))[::-1] < count - len(rows)).rows() + rows
            if len(rows) >= count:
                break
        return rows

    def _load(self, part: _Part) -> Batch:
        if isinstance(part.held, Batch):
            return part.held.widened(self.width)
        # Mapped, so that only the columns that are looked at are read.
        with pa.memory_map(str(part.held)) as file:
            lines, *columns = pa.ipc.open_file(file).get_batch(0).columns
        return Batch(columns, lines.to_numpy()).widened(self.width)


def _touches(part: _Part, lines: np.ndarray) -> bool:
    return bool(((lines >= part.first_line) & (lines <= part.last_line)).any())
