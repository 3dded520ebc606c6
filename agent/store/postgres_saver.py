"""LangGraph's saver for PostgreSQL, on a connection that is renewed when it breaks."""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.serde.base import SerializerProtocol
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from agent import postgres
from agent.store.columns import storable


def open_pool(url: str) -> ConnectionPool[Any]:
    options = {"autocommit": True, "row_factory": dict_row, **postgres.OPTIONS}
    # The saver takes one statement at a time, so a second connection would stay idle.
    return ConnectionPool(url, kwargs=options, min_size=1, check=ConnectionPool.check_connection, open=True)


class Saver(PostgresSaver):
    def __init__(
        self, pool: ConnectionPool[Any], serde: SerializerProtocol, fence: Callable[[str], None] | None
    ) -> None:
        """`fence` is given a run's id before each write, and raises if this process has lost that run."""
        super().__init__(pool, serde=serde)
        self._fence = fence

    def put_writes(self, config: RunnableConfig, *more: Any, **named: Any) -> None:
        self._check_held(config)
        super().put_writes(config, *more, **named)

    def put(self, config: RunnableConfig, checkpoint: Checkpoint, *more: Any, **named: Any) -> RunnableConfig:
        """Plain strings of the state go into JSONB, which refuses a NUL. All else is stored as bytes."""
        self._check_held(config)
        kept = checkpoint.copy()
        kept["channel_values"] = {
            name: storable(value) if isinstance(value, str) else value
            for name, value in checkpoint["channel_values"].items()
        }
        return super().put(config, kept, *more, **named)

    def _check_held(self, config: RunnableConfig) -> None:
        """Checkpoint ids rise with time, so a write that races a takeover sorts before the new holder's."""
        if self._fence:
            self._fence(config["configurable"]["thread_id"])
