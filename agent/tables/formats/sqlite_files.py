"""Reads every table of an SQLite file. A column can hold anything, so types are decided as for text."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from agent.messages import Message
from agent.tables import limits
from agent.tables.grid import Advance, Batch, Grid, Row, batched, cell_text
from agent.tables.limits import Unreadable
from agent.tables.notes import RowLog, listed, note
from agent.tables.query import quoted

_DAMAGED = "is an SQLite database that is damaged or cut short"


def read_sqlite(path: Path, advance: Advance) -> Iterator[Grid]:
    if (log := path.with_name(path.name + "-wal")).exists() and log.stat().st_size:
        raise Unreadable("has changes that are still in its -wal file; close the program that is using it")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            db.execute("PRAGMA trusted_schema = OFF")
            found = db.execute(
                "SELECT name, rootpage > 0 FROM sqlite_master "
                "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY rowid"
            ).fetchall()
            # A view or virtual table is a program, and need never end.
            views = [name for name, stored in found if not stored]
            tables = [name for name, stored in found if stored]
            limits.check_tables(len(tables))
            for done, name in enumerate(tables):
                advance(done / len(tables))
                cursor = db.execute(f"SELECT * FROM {quoted(name)}")
                grid = Grid([each[0] for each in cursor.description], _batches(cursor), RowLog("row"), name)
                if views and not done:
                    grid.notes.append(note(Message("note.views", names=listed(views))))
                yield grid
    except sqlite3.Error as error:
        raise Unreadable(_DAMAGED) from error


def _batches(cursor: sqlite3.Cursor) -> Iterator[Batch]:
    try:
        yield from batched(Row(line, list(map(cell_text, row))) for line, row in enumerate(cursor, 1))
    except sqlite3.Error as error:
        raise Unreadable(_DAMAGED) from error
