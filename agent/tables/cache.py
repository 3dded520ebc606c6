"""Caches read tables in folders named by a hash of the file and its options."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from pydantic import ValidationError

from agent.tables.types import Dataset, Table

VERSION = 5  # raise it when the same file would now be read differently
_MANIFEST = "tables.json"
_REMEMBERED_BYTES = 64 * 2**20
_CLOCK_TICK_NS = 2 * 10**9  # the coarsest clock of a file system


def key(*parts: object) -> str:
    return hashlib.sha256(json.dumps([VERSION, *parts], sort_keys=True).encode()).hexdigest()[:32]


def content_hash(path: Path, cache: Path) -> str:
    """A large file is hashed again only if the file system shows a change."""
    status = path.stat()
    stamp = key(str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    memo = cache / f"{stamp}.hash"
    with suppress(FileNotFoundError):
        return memo.read_text("ascii")
    is_old = time.time_ns() - status.st_mtime_ns > _CLOCK_TICK_NS
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if is_old and status.st_size >= _REMEMBERED_BYTES:
        write_atomically(memo, digest)
    return digest


def write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(f"{uuid4().hex}.draft")
    draft.write_text(text, "utf-8")
    draft.replace(path)


def tables_in(folder: Path, make: Callable[[Path], list[Table]]) -> list[Table]:
    """The folder's tables. If it has none, one thread or process makes them while the others wait."""
    if tables := _stored(folder):
        return tables
    with FileLock(folder.with_suffix(".lock")):
        if not _stored(folder):
            draft = folder.with_suffix(".draft")
            for stale in (draft, folder):
                shutil.rmtree(stale, ignore_errors=True)
            draft.mkdir()
            try:
                (draft / _MANIFEST).write_text(Dataset(tables=make(draft)).model_dump_json(), "utf-8")
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        return _stored(folder)


def _stored(folder: Path) -> list[Table]:
    try:
        tables = Dataset.model_validate_json((folder / _MANIFEST).read_bytes()).tables
    except (FileNotFoundError, ValidationError):
        return []
    for table in tables:
        table.path = folder / table.path.name
    files = [table.path for table in tables]
    files += [folder / point.other_file for table in tables for point in table.open_points]
    return tables if all(file.exists() for file in files) else []
