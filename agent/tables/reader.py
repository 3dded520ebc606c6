"""Reads files into typed Parquet with notes and a profile, through the cache.

The modules that do the reading are slow to load, so they are imported only when the cache cannot answer.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from agent.errors import InputError
from agent.messages import Message
from agent.tables import limits
from agent.tables.cache import content_hash, key, tables_in, write_atomically
from agent.tables.joins import find_joins
from agent.tables.limits import Unreadable
from agent.tables.names import extension, stem, tidy, unique
from agent.tables.options import carried, version_of
from agent.tables.types import Dataset, JoinKey, Loss, Note, Recipe, Source, Table
from agent.types import Progress


def read_dataset(sources: Sequence[Source], cache: Path, progress: Progress | None = None) -> Dataset:
    """Raises InputError with a sentence that names the file and the cause."""
    progress = progress or (lambda _label, _share: None)
    cache = cache.absolute()
    cache.mkdir(parents=True, exist_ok=True)
    files = [_read(source, cache, progress) for source in sources]
    siblings = _by_columns([table for file in files for table in file])
    for at, source in enumerate(sources):
        if (informed := _learn_from_siblings(source, files[at], siblings)) != source:
            files[at] = _read(informed, cache, progress)
    tables = [table for file in files for table in file]
    for table, name in zip(tables, unique(_table_names(files)), strict=True):
        table.name = name
    for source, file in zip(sources, files, strict=True):
        if source.recipe:
            _mark_as_made(file[0], source.recipe, sources)
    for parts in _with_same_columns([table for table in tables if not table.recipe]):
        name = unique([*(table.name for table in tables), _stack_name(parts)])[-1]
        tables.append(_stack(parts, name, cache, progress))
    return Dataset(tables=tables, joins=_joins(tables))


def _read(source: Source, cache: Path, progress: Progress) -> list[Table]:
    label = f"Reading {source.name}"

    def make(folder: Path) -> list[Table]:
        progress(label, 0)
        from agent.tables.loading import load

        tables = load(source, folder, lambda share: progress(label, share))
        progress(label, 1)
        return tables

    try:
        _check(source.path)
        folder = cache / key(
            content_hash(source.path, cache), extension(source.name), source.options.model_dump()
        )
        tables = tables_in(folder, make)
    except Unreadable as error:
        raise InputError(f"{source.name} {error}.") from error
    except OSError as error:
        raise InputError(f"{source.name} could not be read: {error.strerror or error}.") from error
    for table in tables:
        table.file = source.name
    return tables


def _mark_as_made(table: Table, recipe: Recipe, sources: Sequence[Source]) -> None:
    table.recipe, inputs = recipe, ", ".join(recipe.inputs)
    table.names_guessed = recipe.names_are_data
    if recipe.column:
        said = Message("made.labels_note", column=recipe.column, inputs=inputs, task=recipe.task)
    else:
        said = Message("made.kept_note", inputs=inputs, question=recipe.question)
    table.notes.insert(
        0, Note.of(said, private=str(Message("made.private_note", inputs=inputs)), for_model=True)
    )
    versions = {source.name: version_of(source) for source in sources}
    if changed := [name for name, version in recipe.files.items() if versions.get(name, version) != version]:
        table.losses.append(Loss.of(Message("made.outdated", names=", ".join(changed))))


def _check(path: Path) -> None:
    if not path.exists():
        raise Unreadable("does not exist")
    if not path.is_file():
        raise Unreadable("is a folder, not a file" if path.is_dir() else "is not a regular file")
    if path.stat().st_size > limits.FILE_BYTES:
        raise Unreadable(f"is larger than {limits.size_in_words(limits.FILE_BYTES)}, which is the limit")


def _by_columns(tables: list[Table]) -> dict[frozenset[str], list[Table]]:
    groups: dict[frozenset[str], list[Table]] = {}
    for table in tables:
        groups.setdefault(table.column_set, []).append(table)
    return groups


def _learn_from_siblings(
    source: Source, own: list[Table], alike: dict[frozenset[str], list[Table]]
) -> Source:
    """What April's file had to guess, March's file with the same columns may have proved."""
    options = source.options
    for table in own:
        for point in table.guessed:
            siblings = alike[table.column_set]
            proven = [
                other for other in siblings if point not in other.guessed and getattr(other.decisions, point)
            ]
            values = {getattr(other.decisions, point) for other in proven or siblings[:1]} - {None}
            if len(values) == 1 and (proven or values != {getattr(table.decisions, point)}):
                options = carried(options, point, values.pop(), bool(proven))
    return source.model_copy(update={"options": options})


def _table_names(files: list[list[Table]]) -> list[str]:
    """A sheet's name, unless another file has a sheet of that name too: every workbook has a Sheet1."""
    sheets = [sheet for file in files for sheet in {(table.sheet or "").casefold() for table in file}]
    names = []
    for file in files:
        several = len({table.sheet for table in file}) > 1
        for table in file:
            sheet = tidy(table.sheet or "")
            if sheet and sheets.count((table.sheet or "").casefold()) == 1:
                names.append(sheet)
            else:
                names.append(stem(table.file) + (f"_{sheet}" if sheet and several else ""))
    return names


def _with_same_columns(tables: list[Table]) -> list[list[Table]]:
    groups: dict[frozenset[str], dict[Path, Table]] = {}
    for table in tables:
        # The same file twice is one part.
        groups.setdefault(table.column_set, {}).setdefault(table.path, table)
    return [list(group.values()) for group in groups.values() if len(group) > 1]


def _stack_name(parts: list[Table]) -> str:
    """`sales_all` for sales_jan and sales_jun."""
    openings = {re.split(r"[\W\d_]", part.name)[0] for part in parts}
    opening = openings.pop() if len(openings) == 1 else ""
    return f"{opening}_all" if len(opening) > 1 else "all_rows"


def _stack(parts: list[Table], name: str, cache: Path, progress: Progress) -> Table:
    def make(folder: Path) -> list[Table]:
        progress(f"Stacking {len(parts)} tables", None)
        from agent.tables.stacking import stack

        return [stack(parts, folder)]

    [table] = tables_in(cache / key("stack", _identity(parts)), make)
    table.name, table.file = name, ", ".join(dict.fromkeys(part.file for part in parts))
    return table


def _identity(tables: list[Table]) -> list[tuple[str, str, str]]:
    return [(table.name, table.path.parent.name, table.path.name) for table in tables]


def _joins(tables: list[Table]) -> list[JoinKey]:
    if len(tables) < 2:
        return []
    memo = tables[0].path.with_name(f"joins-{key(_identity(tables))}.json")
    if not memo.exists():
        write_atomically(memo, Dataset(joins=find_joins(tables)).model_dump_json())
    return Dataset.model_validate_json(memo.read_bytes()).joins
