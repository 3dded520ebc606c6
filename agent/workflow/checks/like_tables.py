"""Some of several tables with the same columns, used as if they were all the data."""

import re
from collections.abc import Iterator

from agent.messages import Message, clipped
from agent.tables.types import Table
from agent.workflow.checks.case import Case
from agent.workflow.generation.replies import marked
from agent.workflow.task import CurableFinding

_SHARED = 2 / 3  # of the wider table's columns: an export may gain one from month to month


def check(case: Case) -> Iterator[CurableFinding]:
    tables, read = case.task.dataset.tables, case.program.tables
    covered = {name for table in read for name in (table.name, *table.stacked_from)}
    parts = [table for table in tables if not (table.stacked_from or table.recipe)]
    yield from _beside_a_kept_table(case)
    groups = {
        tuple(part.name for part in parts if _are_alike(part, table)) for table in read if table in parts
    }
    for group in sorted(groups):
        used, others = (
            [name for name in group if name in covered],
            [name for name in group if name not in covered],
        )
        if not others or _was_singled_out(case, used, others):
            continue
        message = Message("check.like_tables", name=", ".join(used), others=clipped(", ".join(others), 200))
        cure = "Combine all the tables that have these columns."
        for whole in (table for table in tables if set(group) <= set(table.stacked_from)):
            table = f'FROM "{whole.name}"' if case.program.queries else f"tables[{whole.name!r}]"
            cure = f"Use {table}, which holds the rows of all the like tables."
        yield case.doubt("like_tables", message, cure)


def _beside_a_kept_table(case: Case) -> Iterator[CurableFinding]:
    """The table as it came, where the user has kept a cleaned form of it."""
    read = case.program.tables
    for kept in case.task.dataset.tables:
        sources = [
            table
            for table in read
            if kept.recipe and kept.recipe.is_cleaning and table.name in kept.recipe.inputs
        ]
        is_passed_over = kept not in read and kept.name != marked(case.program.code, "keep")
        if is_passed_over and (originals := [table.name for table in sources if _are_alike(table, kept)]):
            message = Message("check.not_the_kept_table", name=originals[0], kept=kept.name)
            yield case.doubt(
                "like_tables", message, f"Use tables[{kept.name!r}], which the user kept in its place."
            )


def _are_alike(one: Table, other: Table) -> bool:
    narrow, wide = sorted((t.column_set for t in (one, other)), key=len)
    return narrow <= wide and len(narrow) >= _SHARED * len(wide)


def _was_singled_out(case: Case, used: list[str], others: list[str]) -> bool:
    """Whether the user spelt out what sets each used table apart, and nothing of the kind for the others."""

    def is_named(name: str, among: list[str]) -> bool:
        return any(map(case.was_said, _words(name) - {word for each in among for word in _words(each)}))

    return all(is_named(name, others) for name in used) and not any(is_named(name, used) for name in others)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", name.casefold())) | {name.casefold()}
