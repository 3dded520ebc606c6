"""Reads one file into its tables, and writes each again under any other reading that it allows."""

import filecmp
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from agent.messages import Message
from agent.tables import options
from agent.tables.building import Builder
from agent.tables.formats.opening import open_grids
from agent.tables.limits import Unreadable
from agent.tables.names import extension
from agent.tables.notes import listed, note
from agent.tables.sound_parquet import take_as_it_is
from agent.tables.types import Source, Table

_FIRST_PASS = 0.55  # its share of the time
_COVER_ROWS = 20
_COVER_NAMES = {"about", "contents", "cover", "info", "metadata", "notes", "read me", "readme", "说明"}


@dataclass
class _Built:
    table: Table
    names: dict[int, str]  # its columns, by their place in the file


def load(source: Source, folder: Path, progress: Callable[[float], None]) -> list[Table]:
    given, _ = options.split(source.options)
    if table := take_as_it_is(source.path, given, folder / "0.parquet", lambda share: progress(share * 0.9)):
        return [table]
    bar = _Bar(progress)
    built, empty = _build(source, folder, "", bar)
    _write_other_readings(source, built, folder, bar)
    tables = [each.table for each in built.values()]
    if not tables:
        raise Unreadable(_why_empty(empty))
    tables.sort(key=_is_cover)
    if sheets := [builder.grid.sheet for builder in empty if builder.grid.sheet]:
        tables[0].notes.append(note(Message("note.empty_sheets", names=listed(sheets))))
    names = list(dict.fromkeys(column.name for table in tables for column in table.columns))
    if unknown := [f"'{name}'" for name in given.column_types if name not in names]:
        raise Unreadable(f"has no column {listed(unknown)} to give a type to; it has {listed(names)}")
    return tables


def _build(
    source: Source, folder: Path, suffix: str, bar: "_Bar", like: dict[int, _Built] | None = None
) -> tuple[dict[int, _Built], list[Builder]]:
    """The tables by their place in the file, and those with no rows. With `like`, only those tables."""
    given, _ = options.split(source.options)
    built: dict[int, _Built] = {}
    empty: list[Builder] = []
    with closing(open_grids(source.path, extension(source.name), given, bar.read, folder)) as grids:
        for at, grid in enumerate(grids):
            if like and at not in like:
                continue
            with TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
                builder = Builder(grid, source.options, Path(scratch))
                if builder.spool.rows and builder.names:
                    names = like[at].names if like else None
                    table = builder.build(folder / f"{at}{suffix}.parquet", bar.written, names)
                    built[at] = _Built(table, builder.names)
                else:
                    empty.append(builder)
    return built, empty


def _write_other_readings(source: Source, built: dict[int, _Built], folder: Path, bar: "_Bar") -> None:
    """By reading the file again, so that each is what settling its point that way would give."""
    points = [(at, point) for at, each in built.items() for point in each.table.open_points]
    for number, choice in enumerate(dict.fromkeys(str(point.other.options) for _, point in points)):
        alike = [(at, point) for at, point in points if str(point.other.options) == choice]
        chosen = source.model_copy(
            update={"options": options.with_reading(source.options, alike[0][1].other)}
        )
        others, _ = _build(chosen, folder, f"-other{number}", bar, {at: built[at] for at, _ in alike})
        for at, other in others.items():
            if filecmp.cmp(other.table.path, built[at].table.path, shallow=False):
                other.table.path.unlink()  # as with 01/01 and 02/02
        for at, point in alike:
            if at in others and others[at].table.path.exists():
                point.other_file = others[at].table.path.name
            else:
                built[at].table.open_points.remove(point)


def _is_cover(table: Table) -> bool:
    """A sheet with a few lines about the others, which should not become `df`."""
    named = (table.sheet or "").strip().casefold() in _COVER_NAMES
    return table.rows < _COVER_ROWS and len(table.columns) <= (2 if named else 1)


def _why_empty(builders: list[Builder]) -> str:
    if any(builder.grid.row_log.total("rejected") for builder in builders):
        return "has no row that can be read"
    return "has a header but no rows" if any(builder.names for builder in builders) else "holds no table"


class _Bar:
    """One fraction that only grows, from the two passes over each table."""

    def __init__(self, progress: Callable[[float], None]) -> None:
        self.progress = progress
        self.read_share = self.written_share = 0.0

    def read(self, share: float) -> None:
        self.read_share = max(self.read_share, share)
        self.written(0)

    def written(self, share: float) -> None:
        self.written_share = max(self.written_share, share * self.read_share)
        self.progress(self.read_share * _FIRST_PASS + self.written_share * (0.95 - _FIRST_PASS))
