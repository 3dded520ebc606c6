"""Opens the database of records, and refuses a format that this release does not know."""

import sqlite3
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Engine, create_engine, event, insert, inspect, select
from sqlalchemy.exc import DatabaseError

from agent.errors import SetupError
from agent.store.schema import FORMAT_VERSION, metadata, store_format


def tune_sqlite(connection: sqlite3.Connection) -> None:
    # secure_delete: a deleted conversation must not linger in free pages.
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=NORMAL", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    connection.execute("PRAGMA foreign_keys=ON")


def open_database(home: Path) -> Engine:
    path = home / "abacist.sqlite"
    engine = create_engine(URL.create("sqlite", database=str(path)), max_overflow=-1)
    event.listen(engine, "connect", lambda connection, _: tune_sqlite(connection))
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home / "setup.lock"):
            _check_format(engine, str(home))
    except OSError as error:
        raise SetupError(f"ABACIST_HOME is {home}, which cannot be written: {error.strerror}.") from error
    except DatabaseError as error:
        raise SetupError(f"{path} cannot be opened: {error.orig}.") from error
    return engine


def _check_format(engine: Engine, place: str) -> None:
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


def flush_deleted(engine: Engine) -> None:
    """SQLite's log keeps old pages until it is emptied."""
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
