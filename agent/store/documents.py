"""Small named records of a user's: saved analyses, reports, confirmed answers and the like."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Engine, delete, select
from sqlalchemy.dialects import postgresql, sqlite

from agent.store.database import erase_deleted
from agent.store.schema import documents


@dataclass(frozen=True)
class DocumentStore:
    engine: Engine
    owner: str
    kind: Literal["analysis", "report", "confirmed", "definitions", "preferences"]

    def put(self, name: str, document: dict[str, Any]) -> None:
        insert = sqlite.insert if self.engine.dialect.name == "sqlite" else postgresql.insert
        row = insert(documents).values(owner=self.owner, kind=self.kind, name=name, document=document)
        replace = row.on_conflict_do_update(index_elements=documents.primary_key, set_={"document": document})
        with self.engine.begin() as connection:
            connection.execute(replace)

    def get(self, name: str) -> dict[str, Any] | None:
        query = select(documents.c.document).filter_by(owner=self.owner, kind=self.kind, name=name)
        with self.engine.connect() as connection:
            return connection.scalar(query)

    def erase_replaced(self) -> None:
        """So that what `put` wrote over is not left in the file."""
        erase_deleted(self.engine, rewrite=True)

    def all(self) -> dict[str, dict[str, Any]]:
        query = select(documents.c.name, documents.c.document).filter_by(owner=self.owner, kind=self.kind)
        with self.engine.connect() as connection:
            return dict(connection.execute(query.order_by("name")).all())

    def delete(self, name: str) -> bool:
        with self.engine.begin() as connection:
            removal = delete(documents).filter_by(owner=self.owner, kind=self.kind, name=name)
            found = bool(connection.execute(removal).rowcount)
        erase_deleted(self.engine, rewrite=found)
        return found
