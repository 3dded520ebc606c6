"""LangGraph's checkpoints: one thread for each run."""

import sqlite3
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from agent.store.database import setup_lock, tune_sqlite


class Checkpoints:
    def __init__(
        self,
        home: Path,
        url: str | None = None,
        fence: Callable[[str], None] | None = None,
        *,
        locked: bool = False,
    ) -> None:
        # State is plain JSON, so a checkpoint never needs to name a class to import.
        serde = JsonPlusSerializer(allowed_msgpack_modules=None)
        self._connection: Any
        with nullcontext() if locked else setup_lock(home, url):
            if url:
                from agent.store.postgres_saver import Saver, open_pool

                self._connection = open_pool(url)
                saver: Saver | SqliteSaver = Saver(self._connection, serde, fence)
            else:
                self._connection = sqlite3.connect(home / "checkpoints.sqlite", check_same_thread=False)
                saver = SqliteSaver(self._connection, serde=serde)
                tune_sqlite(self._connection)
            saver.setup()
        self.saver: BaseCheckpointSaver[str] = saver

    def rename_pending_writes(self, old: str, new: str) -> None:
        """What a step wrote before its checkpoint was saved. A saver has no way to change it."""
        if isinstance(self.saver, SqliteSaver):
            with self.saver.cursor() as cursor:
                cursor.execute("UPDATE writes SET channel = ? WHERE channel = ?", (new, old))
        else:
            with self._connection.connection() as connection:
                connection.execute("UPDATE checkpoint_writes SET channel = %s WHERE channel = %s", (new, old))

    def close(self) -> None:
        self._connection.close()
