"""LangGraph's saver for PostgreSQL, on a connection that is renewed when it breaks."""

from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from agent import postgres
from agent.store.columns import storable


def open_pool(url: str) -> ConnectionPool[Any]:
    options = {"autocommit": True, "row_factory": dict_row, **postgres.OPTIONS}
    # The saver takes one statement at a time, so a second connection would stay idle.
    return ConnectionPool(url, kwargs=options, min_size=1, check=ConnectionPool.check_connection, open=True)


class Saver(PostgresSaver):
    def put(self, config: RunnableConfig, checkpoint: Checkpoint, *more: Any, **named: Any) -> RunnableConfig:
        """Plain strings of the state go into JSONB, which refuses a NUL. All else is stored as bytes."""
        kept = checkpoint.copy()
        kept["channel_values"] = {
            name: storable(value) if isinstance(value, str) else value
            for name, value in checkpoint["channel_values"].items()
        }
        return super().put(config, kept, *more, **named)
