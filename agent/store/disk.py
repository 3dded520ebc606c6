"""One clear error for a full disk, whichever library met it."""

import errno
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent.errors import AbacistError, SetupError

# SQLite and DuckDB pass on words, but no errno.
_FULL = re.compile("database or disk is full|No space left on device|Disk quota exceeded")
_LITTLE = 1 << 20


class DiskFullError(SetupError):
    def __init__(self, place: str) -> None:
        super().__init__(f"The disk that holds {place} is full. Free some space, then try again or resume.")


def full_disk(error: BaseException, home: Path) -> DiskFullError | None:
    """The error to show in its place, if a full disk caused it."""
    if isinstance(error, AbacistError):  # its words may quote a file or a model's server
        return full_disk(error.__cause__, home) if error.__cause__ else None
    if getattr(error, "sqlstate", None) == "53100":
        return DiskFullError("the PostgreSQL database")
    full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or bool(_FULL.search(str(error)))
    if not full and isinstance(error, sqlite3.OperationalError):
        with suppress(OSError):  # where SQLite cannot grow its index, it says only "disk I/O error"
            full = shutil.disk_usage(home).free < _LITTLE
    return DiskFullError("ABACIST_HOME") if full else None


@contextmanager
def naming_full_disk(home: Path) -> Iterator[None]:
    try:
        yield
    except DiskFullError:
        raise
    except Exception as error:
        if named := full_disk(error, home):
            raise named from error
        raise
