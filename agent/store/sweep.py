"""Deletes the files and records that no conversation uses, including those left by a crash."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from sqlalchemy import Engine, column, delete, inspect, select, table

from agent.store.conversations import ConversationStore
from agent.store.database import checkpoint_engine, erase_deleted
from agent.store.disk import naming_full_disk
from agent.store.files import FileStore
from agent.store.leases import Lease, clear_ended, named, remove
from agent.store.schema import runs

_ID = "[0-9a-f]{12}"
_BY_CONTENT = r"([0-9a-f]{32}){1,2}(\.(draft|lock|hash))?"
_CHECKPOINT_TABLES = {"checkpoints", "writes", "checkpoint_writes", "checkpoint_blobs"}
_ABANDONED_S = 24 * 3600


@dataclass(frozen=True)
class Sweeper:
    files: FileStore
    engine: Engine
    log: logging.Logger

    @contextmanager
    def reading(self) -> Iterator[Path]:
        """Gives a scratch folder. Uploads and tables are shared by content, and a reading may use any of
        them before it holds them, so none is swept until the last reading has ended."""
        with naming_full_disk(self.files.home):
            with self.files.lock():
                lease = Lease(self.files.root / "scratch")
            try:
                lease.folder.mkdir()
                yield lease.folder
            finally:
                lease.end()
                with self._logging_failure():
                    self._sweep_files()

    def sandbox_lease(self) -> Lease:
        with self.files.lock():
            return Lease(self.files.home / "sandbox")

    def sweep(self) -> None:
        """A routine sweep. Nobody asked for a deletion, so its failure must stop no other work."""
        with self._logging_failure():
            self._sweep_files()
            self._sweep_records(rewrite=False)

    def delete(self, conversation_id: str) -> None:
        files, store = self.files, ConversationStore(self.engine)
        with naming_full_disk(files.home):
            paths = store.delete(conversation_id)
            with files.lock():
                remove(files.conversation_folder(conversation_id))
                for path in (files.home / name for name in paths - store.held()):
                    if not path.is_relative_to(files.root):  # from format 1, where no sweep of ours looks
                        remove(path)
            self._sweep_files()
            self._sweep_records(rewrite=True)

    def _sweep_files(self) -> None:
        files, store = self.files, ConversationStore(self.engine)
        with files.lock():
            # Listed before the store is asked, because a record is made before its folder.
            folders, known = named(files.conversations, _ID), store.ids()
            unheld = [folder for folder in folders if folder.name not in known]
            if clear_ended(files.root / "scratch"):
                held = {files.home / name for name in store.held()}
                shared = [*named(files.uploads, _BY_CONTENT), *named(files.tables, _BY_CONTENT)]
                unheld += [path for path in shared if self._subject(path) not in held]
            for path in [*unheld, *self._unleased()]:
                remove(path)
            clear_ended(files.home / "sandbox")

    def _subject(self, path: Path) -> Path:
        """A large file's remembered hash stays as long as the copy of that file."""
        return self.files.uploads / path.read_text("ascii") if path.suffix == ".hash" else path

    def _unleased(self) -> Iterator[Path]:
        """Working folders that were made without a lease, and look abandoned."""
        for folder in named(self.files.home / "sandbox", r"\d{1,9}-\w{8}"):
            if not psutil.pid_exists(int(folder.name.partition("-")[0])):
                yield folder
        for folder in named(self.files.uploads, r"tmp\w{8}"):
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _ABANDONED_S:
                    yield folder

    def _sweep_records(self, *, rewrite: bool) -> None:
        with checkpoint_engine(self.files.home, self.engine) as checkpoints:
            rewrite |= self._delete_checkpoints(checkpoints)
            for engine in {self.engine, checkpoints}:
                erase_deleted(engine, rewrite=rewrite)

    def _delete_checkpoints(self, checkpoints: Engine) -> bool:
        """Those of runs that are gone. In plain SQL, as LangGraph takes a second to import."""
        names = _CHECKPOINT_TABLES.intersection(inspect(checkpoints).get_table_names())
        tables = [table(name, column("thread_id")) for name in names]
        with checkpoints.connect() as connection:
            threads = {
                thread
                for each in tables
                for thread in connection.scalars(select(each.c.thread_id).distinct())
                if re.fullmatch(_ID, thread)
            }
        with self.engine.connect() as connection:
            threads -= set(connection.scalars(select(runs.c.id)))
        for thread in threads:
            with checkpoints.begin() as connection:
                for each in tables:
                    connection.execute(delete(each).where(each.c.thread_id == thread))
        return bool(threads)

    @contextmanager
    def _logging_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self.log.exception("sweep_failed")
