"""Copies each input into the home, so that what happens to the original later changes nothing."""

import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from agent.errors import InputError
from agent.store.files import FileStore
from agent.tables.cache import content_hash
from agent.tables.limits import FILE_BYTES
from agent.tables.types import Dataset, Source
from agent.workspace.types import Upload


@dataclass(frozen=True)
class Originals:
    files: FileStore
    scratch: Path

    def keep(self, file: Source | Upload) -> Source:
        if isinstance(file, Upload):
            path = self.files.keep_upload(file.content, self.scratch)
            return Source(path=path, name=file.name, options=file.options)
        try:
            return file.model_copy(update={"path": self._copy(self.whole(file).path)})
        except (FileNotFoundError, NotADirectoryError) as error:
            raise InputError(f"{file.name} does not exist.") from error
        except OSError as error:
            raise InputError(f"{file.name} could not be read: {error.strerror or error}.") from error

    def whole(self, source: Source) -> Source:
        """An SQLite database that is in use is more than one file, which only SQLite can put together."""
        path = source.path.expanduser().absolute()
        with suppress(
            OSError, RuntimeError, ValueError
        ):  # what is wrong with the path is for the reader to say
            real = path.resolve()
            if real.is_file() and any(Path(f"{real}-{side}").exists() for side in ("wal", "journal")):
                path = self._backup(real, source.name)
        return source.model_copy(update={"path": path})

    def as_read(self, source: Source, dataset: Dataset) -> list[Source]:
        """Format 1 left a large file where it lay. If that has changed or moved, its tables stand for it."""
        if source.path.parent in (self.files.uploads, self.files.home / "uploads"):
            return [source]
        tables = [table for table in dataset.tables if table.file == source.name and not table.stacked_from]
        with suppress(OSError):
            status = source.path.stat()
            changed = max(status.st_mtime_ns, status.st_ctime_ns)
            if all(changed <= table.path.stat().st_mtime_ns for table in tables):
                return [self.keep(source)]
        names = [f"{table.name}.parquet" if table.sheet else source.name for table in tables]
        return [self.keep(Source(path=t.path, name=name)) for t, name in zip(tables, names, strict=True)]

    def _copy(self, path: Path) -> Path:
        if path.stat().st_size > FILE_BYTES or not (path.is_file() or path.is_fifo()):
            return path  # for the reader to refuse
        if path.is_file():
            self.files.tables.mkdir(exist_ok=True)
            if (kept := self.files.uploads / content_hash(path, self.files.tables)).exists():
                return kept
        with path.open("rb") as content:
            return self.files.keep_upload(content, self.scratch)

    def _backup(self, path: Path, name: str) -> Path:
        copy = self.scratch / f"{len(list(self.scratch.iterdir()))}.sqlite"
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
                # The lock is taken first, as a backup would wait for it without end.
                database.execute("BEGIN")
                database.execute("PRAGMA schema_version").fetchall()
                with closing(sqlite3.connect(copy)) as target:
                    database.backup(target)
        except sqlite3.Error as error:
            with path.open("rb") as file:  # not sooner: closing a file drops this process's locks on it
                if file.read(16) != b"SQLite format 3\0":
                    return path
            raise InputError(
                f"{name} could not be read whole ({error}); close the program that is using it."
            ) from error
        return copy
