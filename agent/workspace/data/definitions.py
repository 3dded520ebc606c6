"""A user's terms and descriptions of columns, remembered for tables with the same columns."""

import hashlib
import json

from agent.errors import InputError
from agent.store.documents import DocumentStore
from agent.tables.types import Dataset, Table
from agent.workspace.inputs import check_text
from agent.workspace.types import Definitions


def _signature(table: Table) -> str:
    names = sorted(table.column_set)
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()


class Glossary:
    def __init__(self, store: DocumentStore) -> None:
        self._store = store

    def get(self, table: Table) -> Definitions:
        return Definitions(**self._store.all().get(_signature(table), {}))

    def set(self, table: Table, definitions: Definitions) -> None:
        names = {column.name.casefold(): column.name for column in table.columns}
        if unknown := [name for name in definitions.columns if name.casefold() not in names]:
            raise InputError(f"{table.name} has no column {unknown[0]!r}.")
        kept = Definitions(
            terms=[check_text(term, "definition", 500) for term in definitions.terms if term.strip()],
            columns={
                names[name.casefold()]: check_text(text, "description", 500)
                for name, text in definitions.columns.items()
                if text.strip()
            },
        )
        self._store.put(_signature(table), kept.model_dump())

    def lines(self, dataset: Dataset) -> list[str]:
        stored, lines = self._store.all(), []
        for table in dataset.tables:
            found = Definitions(**stored.get(_signature(table), {}))
            lines += [*found.terms, *(f"Column {name!r}: {text}" for name, text in found.columns.items())]
        return list(dict.fromkeys(lines))
