"""A user's terms and descriptions of columns, remembered for tables with the same columns."""

import hashlib
import json

from agent.errors import InputError
from agent.store.documents import DocumentStore
from agent.tables.types import Dataset, Table
from agent.workspace.inputs import check_text
from agent.workspace.types import Definitions, Remembered


def _signature(table: Table) -> str:
    names = sorted(table.column_set)
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()


def _column_line(name: str, text: str) -> str:
    return f"Column {name!r}: {text}"


def _lines(definitions: Definitions) -> list[str]:
    return [*definitions.terms, *(_column_line(name, text) for name, text in definitions.columns.items())]


def _id(signature: str, line: str) -> str:
    return hashlib.sha256(f"{signature}{line}".encode()).hexdigest()[:12]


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
        self._store.put(_signature(table), kept.model_dump() | {"table": table.name})

    def add_term(self, tables: list[Table], term: str) -> None:
        for table in tables:
            kept = self.get(table)
            self.set(table, Definitions(terms=list(dict.fromkeys([*kept.terms, term])), columns=kept.columns))

    def all(self) -> list[Remembered]:
        return [
            Remembered(
                id=_id(signature, line),
                kind="definition",
                text=line,
                tables=[*filter(None, [stored.get("table")])],
            )
            for signature, stored in self._store.all().items()
            for line in _lines(Definitions(**stored))
        ]

    def forget(self, id: str) -> bool:
        for signature, stored in self._store.all().items():
            kept = Definitions(**stored)
            for line in (line for line in _lines(kept) if _id(signature, line) == id):
                terms = [term for term in kept.terms if term != line]
                columns = {
                    name: text for name, text in kept.columns.items() if _column_line(name, text) != line
                }
                self._store.put(signature, stored | {"terms": terms, "columns": columns})
                self._store.erase_replaced()
                return True
        return False

    def lines(self, dataset: Dataset) -> list[str]:
        stored, lines = self._store.all(), []
        for table in dataset.tables:
            lines += _lines(Definitions(**stored.get(_signature(table), {})))
        return list(dict.fromkeys(lines))
