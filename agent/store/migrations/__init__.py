"""Brings a store up to today's format. A step that is cut short can be run again."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Engine, update

from agent.store.checkpoints import Checkpoints
from agent.store.migrations import from_1
from agent.store.schema import store_format

# The first takes format 1 to 2, the second 2 to 3, and so on.
MIGRATIONS: list[Callable[[Engine, Checkpoints], None]] = [from_1.migrate]


def migrate(engine: Engine, home: Path, url: str | None, version: int) -> None:
    """The caller holds the setup lock."""
    with closing(Checkpoints(home, url, locked=True)) as checkpoints:
        for new, step in enumerate(MIGRATIONS[version - 1 :], version + 1):
            step(engine, checkpoints)
            with engine.begin() as connection:
                connection.execute(update(store_format).values(version=new))
