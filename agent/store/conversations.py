"""Conversations, and the stored files that each holds."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Engine, delete, insert, select, update

from agent.errors import NotFoundError
from agent.store.schema import conversations, holdings


@dataclass(frozen=True)
class ConversationRow:
    id: str
    owner: str
    title: str
    updated: float
    revision: int
    sources: list[Any]
    dataset: dict[str, Any]
    opened_from: list[str | None]


@dataclass(frozen=True)
class ConversationStore:
    engine: Engine

    def create(self, owner: str) -> str:
        conversation_id = secrets.token_hex(6)
        empty = {"title": "", "revision": 0, "sources": [], "dataset": {}, "opened_from": []}
        with self.engine.begin() as connection:
            connection.execute(
                insert(conversations).values(id=conversation_id, owner=owner, updated=time.time(), **empty)
            )
        return conversation_id

    def get(self, owner: str, conversation_id: str) -> ConversationRow:
        query = select(conversations).filter_by(id=conversation_id, owner=owner)
        with self.engine.connect() as connection:
            row = connection.execute(query).first()
        if row is None:
            raise NotFoundError(f"There is no conversation {conversation_id!r}.")
        return ConversationRow(*row)

    def of(self, owner: str) -> list[tuple[str, str, float, list[Any]]]:
        """Id, title, time and sources, the latest first. One with no file read yet is left out."""
        columns = conversations.c
        query = select(columns.id, columns.title, columns.updated, columns.sources).filter_by(owner=owner)
        query = query.where(columns.revision > 0).order_by(columns.updated.desc())
        with self.engine.connect() as connection:
            return [tuple(row) for row in connection.execute(query)]

    def touch(self, conversation_id: str, title: str) -> None:
        with self.engine.begin() as connection:
            connection.execute(
                update(conversations).filter_by(id=conversation_id).values(title=title, updated=time.time())
            )

    def set_files(
        self, seen: ConversationRow, sources: list[Any], dataset: dict[str, Any], paths: Iterable[str]
    ) -> bool:
        """False if the files have changed since `seen` was read. Its `opened_from` is stored too."""
        change = update(conversations).filter_by(id=seen.id, revision=seen.revision)
        with self.engine.begin() as connection:
            values = {"sources": sources, "dataset": dataset, "revision": seen.revision + 1}
            if not connection.execute(
                change.values(updated=time.time(), opened_from=seen.opened_from, **values)
            ).rowcount:
                return False
            held = connection.scalars(select(holdings.c.path).filter_by(conversation=seen.id))
            for path in set(paths) - set(held):
                connection.execute(insert(holdings).values(conversation=seen.id, path=path))
        return True

    def ids(self) -> set[str]:
        with self.engine.connect() as connection:
            return set(connection.scalars(select(conversations.c.id)))

    def held(self) -> set[str]:
        with self.engine.connect() as connection:
            return set(connection.scalars(select(holdings.c.path)))

    def delete(self, conversation_id: str) -> set[str]:
        """With its runs. Returns the paths that it held."""
        with self.engine.begin() as connection:
            paths = set(connection.scalars(select(holdings.c.path).filter_by(conversation=conversation_id)))
            connection.execute(delete(conversations).filter_by(id=conversation_id))
        return paths
