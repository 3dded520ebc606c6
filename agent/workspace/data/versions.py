"""Which versions of its files an answer used, and whether they have changed since."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from agent.errors import InputError
from agent.messages import Message, Text
from agent.store.run_record import RunRecord
from agent.tables.options import split
from agent.tables.types import Dataset, ReadOptions, Source, Table
from agent.workflow.task import Ambiguity
from agent.workspace.types import Conversation

Stored = dict[str, Any]


def describe_files(sources: list[Stored]) -> dict[str, Text]:
    """For each stored source, by its name: which version of it this is, and what the user said of it."""
    described: dict[str, Text] = {}
    for source in sources:
        name, path = source["name"], Path(source["path"])
        version = (
            Message("data.in_place") if path.is_absolute() else Message("data.version", version=path.name[:8])
        )
        given = split(ReadOptions.model_validate(source["options"]))[0].model_dump(exclude_defaults=True)
        picked = ["rows picked in the preview"] * bool(given.pop("sheets", None))
        given.pop("renamed", None)  # a note tells of it
        said = [*(f"{key.replace('_', ' ')} {value!r}" for key, value in given.items()), *picked]
        described[name] = Message("list.plain", items=[name, version, *said])
    return described


def files_used(run: RunRecord) -> list[str]:
    """The user's own files behind the tables that its code reads."""
    from agent.workflow.explain.syntax import Program

    tables = run.task.dataset.tables
    used = Program(run.answer.code, run.task.dataset).tables or tables
    names = {run.task.stand_ins.get(table.name, table.name) for table in used}
    names |= {name for table in used for name in table.stacked_from}
    files = {name for table in used for name in (table.recipe.files if table.recipe else [table.file])}
    return list(
        dict.fromkeys(
            table.file
            for table in tables
            if (table.file in files or table.name in names) and not (table.recipe or table.stacked_from)
        )
    ) or sorted(files)


def function_sources(run: RunRecord, folder: Path) -> dict[str, str]:
    """Of the team's functions that it called, as they were then. `folder` is the run's."""
    file = folder / f"functions-{run.functions_version}.json"
    return dict(json.loads(file.read_text())) if run.functions_version else {}


def has_changed(used: list[Table], now: list[Stored], files: Collection[str]) -> bool:
    """`files` are those that the conversation had then. A replay may use only some of their tables."""
    then = {*files, *(table.file for table in used)}
    is_added = any(
        table["file"] not in then and not (table["stacked_from"] or table.get("recipe")) for table in now
    )
    return is_added or bool(withdrawn(used, now))


def withdrawn(used: list[Table], now: list[Stored]) -> list[str]:
    """The files that were replaced, removed or read anew since these tables were made from them."""
    paths = {table["path"] for table in now}
    gone = (table.file for table in used if not table.stacked_from and str(table.path) not in paths)
    return list(dict.fromkeys(gone))


def files_behind(ambiguity: Ambiguity, used: Dataset, conversation: Conversation) -> list[tuple[int, Source]]:
    """The files, with their places, that leave this point open."""
    path = next(table.path for table in used.tables if table.name == ambiguity.table)
    tables = conversation.dataset.tables
    table = next((each for each in tables if each.path == path), None)
    if table is None:
        raise InputError("The data has changed since this answer. Run it again first.")
    parts = [each for each in tables if each.name in table.stacked_from] or [table]
    names = {
        part.file
        for part in parts
        if any(point.other.options == ambiguity.point.other.options for point in part.open_points)
    }
    return [(place, source) for place, source in enumerate(conversation.sources) if source.name in names]
