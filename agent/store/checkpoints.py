"""LangGraph's checkpoints: one thread for each run."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from agent.store.database import tune_sqlite


class Checkpoints:
    def __init__(self, home: Path) -> None:
        self._connection = sqlite3.connect(home / "checkpoints.sqlite", check_same_thread=False)
        # State is plain JSON, so a checkpoint never needs to name a class to import.
        self.saver = SqliteSaver(self._connection, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
        with FileLock(home / "setup.lock"):
            tune_sqlite(self._connection)
            self.saver.setup()

    def delete(self, run_ids: Iterable[str]) -> None:
        for run_id in run_ids:
            self.saver.delete_thread(run_id)
        with self.saver.lock:
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()
