"""Opens the database of records, migrates an older format, and refuses a newer one."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Engine, create_engine, event, insert, inspect, select
from sqlalchemy.exc import DatabaseError

from agent import postgres
from agent.errors import SetupError
from agent.store.liveness import SILENCE_S
from agent.store.schema import FORMAT_VERSION, metadata, store_format

_SETUP_LOCK = 0xABAC157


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
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with setup_lock(home, url):
            engine = _postgres_engine(url) if url else _sqlite_engine(path)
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


def _sqlite_engine(path: Path) -> Engine:
    engine = create_engine(URL.create("sqlite", database=str(path)), max_overflow=-1)
    event.listen(engine, "connect", lambda connection, _: tune_sqlite(connection))
    return engine


def _postgres_engine(url: str) -> Engine:
    import psycopg

    def connect() -> psycopg.Connection:
        connection = psycopg.connect(url, **postgres.OPTIONS)
        # A process that is frozen or cut off within a transaction would keep its run's row locked for good.
        connection.execute(f"SET idle_in_transaction_session_timeout = '{SILENCE_S}s'")
        connection.commit()
        return connection

    return create_engine(
        "postgresql+psycopg://",
        creator=connect,
        pool_size=10,
        max_overflow=0,
        pool_pre_ping=True,
        hide_parameters=True,
    )


def _format_of(engine: Engine, place: str) -> int:
    with engine.begin() as connection:
        exists = inspect(connection).has_table(store_format.name)
        version = connection.scalar(select(store_format.c.version)) if exists else None
        if version is None:
            metadata.create_all(connection)
            connection.execute(insert(store_format).values(version=FORMAT_VERSION))
        elif version > FORMAT_VERSION:
            raise SetupError(
                f"The store in {place} has format {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade Abacist; nothing was changed."
            )
    return version or FORMAT_VERSION


def flush_deleted(engine: Engine) -> None:
    """SQLite's log keeps old pages until it is emptied."""
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
