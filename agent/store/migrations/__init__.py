"""Brings a store up to today's format. A step that is cut short can be run again."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Engine, update

from agent.store.checkpoints import Checkpoints
from agent.store.migrations import from_1
from agent.store.schema import FORMAT_VERSION, store_format

_STEPS: dict[int, Callable[[Engine, Checkpoints], None]] = {1: from_1.migrate}


def migrate(engine: Engine, home: Path, url: str | None, version: int) -> None:
    """The caller holds the setup lock."""
    with closing(Checkpoints(home, url, locked=True)) as checkpoints:
        for old in range(version, FORMAT_VERSION):
            _STEPS[old](engine, checkpoints)
            with engine.begin() as connection:
                connection.execute(update(store_format).values(version=old + 1))
