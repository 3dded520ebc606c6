"""Opens the database of records, migrates an older format, and refuses a newer one."""

import os
import secrets
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, insert, inspect, select
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DatabaseError, IntegrityError

from agent import postgres
from agent.errors import SetupError
from agent.store.disk import DiskFullError, full_disk, naming_full_disk
from agent.store.liveness import SILENCE_S
from agent.store.schema import FORMAT_VERSION, documents, metadata, store_format

_SETUP_LOCK = 0xABAC157
_IDENTITY = {"owner": "", "kind": "store", "name": "identity"}


def tune_sqlite(connection: sqlite3.Connection) -> None:
    # secure_delete: a deleted conversation must not linger in free pages.
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=NORMAL", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    connection.execute("PRAGMA foreign_keys=ON")


@contextmanager
def setup_lock(home: Path, url: str | None) -> Iterator[None]:
    """Held while tables are made, so that processes can start at once on an empty store."""
    if url is None:
        with FileLock(home / "setup.lock"):
            yield
        return
    with postgres.connect(url, "The database at ABACIST_DATABASE_URL", autocommit=True) as connection:
        # Asked again and again: a statement that waited would deadlock with CREATE INDEX CONCURRENTLY.
        while connection.execute("SELECT pg_try_advisory_lock(%s)", [_SETUP_LOCK]).fetchone() != (True,):
            time.sleep(0.05)
        yield


def open_database(home: Path, url: str | None = None) -> Engine:
    """PostgreSQL at `url`, or else SQLite in `home`."""
    path = home / "abacist.sqlite"
    try:
        _make_private(home)
        with naming_full_disk(home), setup_lock(home, url):
            engine = _postgres_engine(url, home) if url else _sqlite_engine(path)
            if (version := _format_of(engine, "PostgreSQL" if url else str(home))) < FORMAT_VERSION:
                from agent.store.migrations import migrate

                migrate(engine, home, url, version)
    except OSError as error:
        raise SetupError(f"ABACIST_HOME is {home}, which cannot be written: {error.strerror}.") from error
    except DatabaseError as error:
        raise SetupError(
            f"{'The store in PostgreSQL' if url else path} cannot be opened: {error.orig}."
        ) from error
    return engine


def _make_private(home: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = home.stat()
    if os.name != "posix" or not status.st_mode & 0o077:
        return
    if not status.st_mode & stat.S_ISVTX:  # such a folder, like /tmp, is meant for everyone
        with suppress(PermissionError):
            home.chmod(stat.S_IMODE(status.st_mode) & ~0o077)
            return
        # A file system without modes, or a volume that is lent to a group and closed to the rest.
        if status.st_uid == os.getuid() or not status.st_mode & 0o007:
            return
    raise SetupError(
        f"ABACIST_HOME is {home}, which other accounts can read and Abacist cannot make private. "
        "Use a folder of your own."
    )


def identity(engine: Engine) -> tuple[str, bool]:
    """The store's id, and whether the store is older than its id."""
    while True:
        with suppress(IntegrityError), engine.begin() as connection:
            if found := connection.scalar(select(documents.c.document).filter_by(**_IDENTITY)):
                return found["id"], found["older"]
            _give_identity(connection, older=True)


def _give_identity(connection: Connection, *, older: bool) -> None:
    document = {"id": secrets.token_hex(6), "older": older}
    connection.execute(insert(documents).values(document=document, **_IDENTITY))


@contextmanager
def checkpoint_engine(home: Path, records: Engine) -> Iterator[Engine]:
    """The database that holds the checkpoints, if there are any."""
    path = home / "checkpoints.sqlite"
    if records.dialect.name != "sqlite" or not path.exists():
        yield records
        return
    engine = _sqlite_engine(path)
    try:
        with setup_lock(home, None):  # two that turn on WAL at once do not wait for each other
            engine.connect().close()
        yield engine
    finally:
        engine.dispose()


def _sqlite_engine(path: Path) -> Engine:
    engine = create_engine(URL.create("sqlite", database=str(path)), max_overflow=-1)
    event.listen(engine, "connect", lambda connection, _: tune_sqlite(connection))
    _name_full_disk(engine, path.parent)
    return engine


def _postgres_engine(url: str, home: Path) -> Engine:
    import psycopg

    def connect() -> psycopg.Connection:
        connection = psycopg.connect(url, **postgres.OPTIONS)
        # A process that is frozen or cut off within a transaction would keep its run's row locked for good.
        connection.execute(f"SET idle_in_transaction_session_timeout = '{SILENCE_S}s'")
        connection.commit()
        return connection

    engine = create_engine(
        "postgresql+psycopg://",
        creator=connect,
        pool_size=10,
        max_overflow=0,
        pool_pre_ping=True,
        hide_parameters=True,
    )
    _name_full_disk(engine, home)
    return engine


def _name_full_disk(engine: Engine, home: Path) -> None:
    def translate(context: ExceptionContext) -> None:
        if named := full_disk(context.original_exception, home):
            raise named

    event.listen(engine, "handle_error", translate)


def _format_of(engine: Engine, place: str) -> int:
    with engine.begin() as connection:
        exists = inspect(connection).has_table(store_format.name)
        version = connection.scalar(select(store_format.c.version)) if exists else None
        if version is None:
            metadata.create_all(connection)
            connection.execute(insert(store_format).values(version=FORMAT_VERSION))
            _give_identity(connection, older=False)
        elif version > FORMAT_VERSION:
            raise SetupError(
                f"The store in {place} has format {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade Abacist; nothing was changed."
            )
    return version or FORMAT_VERSION


def erase_deleted(engine: Engine, *, rewrite: bool) -> None:
    """SQLite's log keeps old pages until it is emptied. `secure_delete` misses the copies that a row leaves
    when it moves between pages, and only rewriting the file removes those."""
    if engine.dialect.name != "sqlite":
        return
    with engine.connect() as connection:
        if rewrite:
            with suppress(DiskFullError):  # it needs room for a copy, and deleting is the way to make room
                connection.exec_driver_sql("VACUUM")
        deadline = time.monotonic() + 5  # it does not wait for another that is emptying the log
        while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            if time.monotonic() > deadline:
                return
            time.sleep(0.05)
