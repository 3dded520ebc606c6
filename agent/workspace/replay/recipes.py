"""The kept tables that an analysis stands on, and the values that their cleaning has met."""

import hashlib
from collections.abc import Iterator

from agent.messages import Message
from agent.tables.notes import cited, listed
from agent.tables.query import distinct_values
from agent.tables.types import Dataset, Table
from agent.workflow.explain.syntax import Program

_MOST_VALUES = 2_000

Met = dict[str, dict[str, list[str]]]  # digests of values, by table and column


def needed_tables(code: str, dataset: Dataset) -> list[Table]:
    """All that were read from files, then the made ones that the code needs, each after its own inputs."""
    made = {table.name: table for table in dataset.tables if table.recipe}
    needed: dict[str, Table] = {}

    def add(name: str, waiting: tuple[str, ...]) -> None:
        if name not in waiting and (table := made.get(name)) and table.recipe:
            for each in table.recipe.inputs:
                add(each, (*waiting, name))
            needed.setdefault(name, table)

    for table in Program(code, dataset).tables:
        add(table.name, ())
    return [*(table for table in dataset.tables if not table.recipe), *needed.values()]


def values_met(tables: list[Table], code: str, cleaned: list[str] | None) -> Met:
    """In the columns of labels that a cleaning names or changes. Names and identifiers are new every time.

    `cleaned` is set where `code` is itself a cleaning.
    """
    met: Met = {}
    cleanings = [(table.recipe.code, table.recipe.cleaned) for table in tables if table.recipe]
    for cleaning, changed in cleanings + ([] if cleaned is None else [(code, cleaned)]):
        program = Program(cleaning, Dataset(tables=tables))
        for table in program.tables:
            for column in table.columns:
                recurs = column.type == "text" and column.distinct * 4 <= table.rows
                if (
                    recurs
                    and column.name in (*program.columns, *changed)
                    and (values := distinct_values(table, column.name, _MOST_VALUES))
                ):
                    met.setdefault(table.name, {})[column.name] = sorted(map(_digest, values))
    return met


def values_not_met(met: Met, dataset: Dataset) -> Iterator[Message]:
    for table in dataset.tables:
        for column in table.columns:
            if known := set(met.get(table.name, {}).get(column.name, [])):
                values = distinct_values(table, column.name, 10 * _MOST_VALUES) or []
                if new := [cited(value) for value in values if _digest(value) not in known]:
                    yield Message("replay.new_values", name=column.name, count=len(new), values=listed(new))


def _digest(value: str) -> str:
    return hashlib.blake2s(value.encode(), digest_size=6).hexdigest()
