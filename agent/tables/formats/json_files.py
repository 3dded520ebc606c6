"""Reads JSON documents and JSON Lines. Nested objects become columns with dotted names."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from agent.messages import Message
from agent.tables import limits
from agent.tables.formats.text import TextFile
from agent.tables.grid import Grid, Row, batched, cell_text
from agent.tables.layout.first_row import FirstRow, names_a_field
from agent.tables.layout.header import HEAD_ROWS, find_header
from agent.tables.limits import Unreadable
from agent.tables.names import unique
from agent.tables.notes import RowLog, RowOutcome, listed, open_point
from agent.tables.types import Note

_TOO_DEEP = f"is nested more than {limits.NESTING} levels deep, which is the limit"
_SURROGATE = re.compile("[\ud800-\udfff]")

Records = Iterable[tuple[int, dict[str, Any]]]


@dataclass
class _Found:
    records: list[dict[str, Any]]
    names_guessed: bool = False
    first_row: FirstRow | None = None  # what it was taken for, if that is in doubt


def looks_like_json(start: str) -> bool:
    return bool(re.match(r'\s*(\{\s*("(\\.|[^"\\])*"\s*:|\})|\[\s*[{\[\]])', start))


def read_json(text: TextFile, start: str, extension: str, first_row: FirstRow | None) -> Iterator[Grid]:
    start += text.read(2**22)
    first, _, rest = start.lstrip().partition("\n")
    by_line = extension in ("jsonl", "ndjson") and first.strip() not in ("[", "{") and first[0] != "["
    if by_line or (rest.lstrip().startswith("{") and _parse_line(first) is not None):
        row_log = RowLog()
        grids = [_grid(_lines(text, start + text.read_lines(0), row_log), row_log)]
    else:
        grids = _document(text, start, first_row)
    for grid in grids:
        grid.layout["encoding"] = text.encoding
        grid.notes += text.notes()
        yield grid


def _parse(source: str) -> Any:
    try:
        return json.loads(source, strict=False)
    except RecursionError as error:
        raise Unreadable(_TOO_DEEP) from error


def _parse_line(line: str) -> dict[str, Any] | None:
    try:
        value = _parse(line.strip().removesuffix(","))
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _lines(text: TextFile, block: str, row_log: RowLog) -> Records:
    number = 0
    while block:
        for line in block.removesuffix("\n").split("\n"):
            number += 1
            if (record := _parse_line(line)) is not None:
                yield number, record
            else:
                row_log.add(RowOutcome.BROKEN if line.strip() else RowOutcome.BLANK, [number])
        block = text.read_lines(2**22)


def _document(text: TextFile, start: str, first_row: FirstRow | None) -> list[Grid]:
    source = text.read_rest(start, "a JSON document", "save it as JSON Lines")
    try:
        document = _parse(source)
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"is not valid JSON (line {error.lineno}: {error.msg.removesuffix(' at')})"
        ) from error
    except ValueError as error:
        raise Unreadable("holds a number that is too long to read") from error
    left_out: list[str] = []
    found = list(_tables(document, "", left_out, 0, first_row))
    if not found and not isinstance(document, dict):
        raise Unreadable("holds no records")
    limits.check_tables(len(found))
    # Lists of like records under different keys are filed by something, such as a person.
    filed = len({tuple(key for record in each.records[:1] for key in record) for _, each in found}) < len(
        found
    )
    grids = []
    for name, each in found or [("", _Found([document], names_guessed=True))]:
        grids.append(grid := _grid(enumerate(each.records, 1), RowLog("record")))
        grid.sheet = name if len(found) > 1 else None
        grid.names_guessed = each.names_guessed or filed
        if each.first_row:
            other = "record" if each.first_row == "header" else "header"
            grid.open_points.append(open_point("first_row", each.first_row, other))
    for name, records in _inner_lists(found[0][1].records) if len(found) == 1 else []:
        inner = _grid(enumerate(records, 1), RowLog("record"))
        inner.sheet, inner.names_guessed = name, grids[-1].names_guessed
        # A single record around a list is only its wrapping.
        grids.insert(len(grids) if len(found[0][1].records) > 1 else len(grids) - 1, inner)
    limits.check_tables(len(grids))
    if found and left_out:
        grids[0].notes.append(Note.of(Message("note.outside_records", names=listed(left_out)), private=""))
    return grids


def _tables(
    value: Any, name: str, left_out: list[str], depth: int, first_row: FirstRow | None
) -> Iterator[tuple[str, _Found]]:
    """The lists of records in a document, wherever they are wrapped."""
    if depth > limits.NESTING:
        raise Unreadable(_TOO_DEEP)
    value = _pages(value) if isinstance(value, list) else value
    if isinstance(value, list) and any(map(_holds_records, value)):  # pages, or [about the page, its records]
        left_out += [
            f"{_encodable(name)}[{at}]" for at, each in enumerate(value) if each and not _holds_records(each)
        ]
        yield name, _Found([record for each in value if _holds_records(each) for record in each])
    elif isinstance(value, list) and value and all(isinstance(each, list) for each in value):
        yield name, _from_arrays(value, first_row)
    elif (records := _records(value, whole=depth == 0)) is not None:
        by_column = isinstance(value, dict) and list(value) == [key for each in records[:1] for key in each]
        yield name, _Found(records, names_guessed=by_column and _may_be_values(records[0]))
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _tables(inner, key, left_out, depth + 1, first_row)
    else:
        left_out.append(_encodable(name))


def _pages(value: list[Any]) -> list[Any]:
    """With any list that holds a list of records opened up."""
    opened = (each if isinstance(each, list) and any(map(_holds_records, each)) else [each] for each in value)
    return [inner for each in opened for inner in each]


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _inner_lists(records: list[dict[str, Any]]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Such as the items of each order, as a table of their own, with the first field of their order."""
    keys = dict.fromkeys(key for record in records for key, value in record.items() if _holds_records(value))
    link = (
        next((key for key, value in records[0].items() if not isinstance(value, list | dict)), None)
        if keys
        else None
    )
    for key in keys:
        holders = [record for record in records if _holds_records(record.get(key))]
        if len(holders) * 10 >= len(records):  # a rarer key may be a value, such as a person's name
            yield (
                _encodable(key),
                [
                    inner | ({f"parent.{link}": record.get(link)} if link and len(records) > 1 else {})
                    for record in holders
                    for inner in record[key]
                ],
            )


def _records(value: Any, whole: bool) -> list[dict[str, Any]] | None:
    """The value as records, if it has one of the layouts in which tables are written as JSON."""
    if isinstance(value, list) and (any(isinstance(each, dict) for each in value) or (whole and value)):
        return [each if isinstance(each, dict) else {"value": each} for each in value]
    if not isinstance(value, dict) or not value:
        return None
    names, rows = value.get("columns"), value.get("data", value.get("rows"))
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return _labelled([str(n.get("name", n) if isinstance(n, dict) else n) for n in names], rows)
    if all(_is_flat(each, list) for each in value.values()) and len(set(map(len, value.values()))) == 1:
        return _labelled(list(value), zip(*value.values(), strict=True)) if whole or len(value) > 1 else None
    if len(value) > 1 and all(_is_flat(each, dict) for each in value.values()):
        keys = list(next(iter(value.values())))
        if all(key.isdigit() for key in keys) and keys[0] == "0":  # pandas' default: column, then row number
            keys = list(dict.fromkeys(key for column in value.values() for key in column))
            return [{name: column.get(key) for name, column in value.items()} for key in keys]
        if all(each.keys() & keys for each in value.values()):
            label = unique([*keys, "key"])[-1]
            return [{label: key, **record} for key, record in value.items()]
    return None


def _may_be_values(record: dict[str, Any]) -> bool:
    """Whether the keys may be people or the like: all hold one kind of thing, and none is a field's name."""
    kinds = {isinstance(value, str) for value in record.values() if value is not None}
    return len(kinds) < 2 and not any(map(names_a_field, record))


def _inner_objects(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for value in record.values():
        if isinstance(value, dict) and value:
            yield value
            yield from _inner_objects(value)


def _is_flat(value: Any, kind: type) -> bool:
    items = value.values() if isinstance(value, dict) else value
    nested = (dict, list) if kind is list else ()
    return (
        isinstance(value, kind)
        and bool(value)
        and not any(
            isinstance(each, nested) or (isinstance(each, list) and any(isinstance(e, dict) for e in each))
            for each in items
        )
    )


def _from_arrays(arrays: list[list[Any]], first_row: FirstRow | None) -> _Found:
    head = [Row(line, [_text(cell, 1) for cell in cells]) for line, cells in enumerate(arrays[:HEAD_ROWS], 1)]
    if not any(map(str.strip, head[0].cells)):
        return _Found(_labelled([], arrays))
    header = find_header(head, None, first_row=first_row)
    if header.rows[:1] != head[:1]:
        return _Found(_labelled([], arrays), first_row="record" if header.in_doubt else None)
    guessed = header.in_doubt or header.like_title
    return _Found(_labelled(head[0].cells, arrays[1:]), guessed, "header" if header.in_doubt else None)


def _labelled(names: list[str], rows: Iterable[Any]) -> list[dict[str, Any]]:
    rows = list(rows)
    width = max(map(len, rows), default=0)
    names = unique(names + [f"column_{at + 1}" for at in range(len(names), width)])
    return [dict(zip(names, row, strict=False)) for row in rows]


def _grid(records: Records, row_log: RowLog) -> Grid:
    grid = Grid([], [], row_log)
    places: dict[tuple[str, ...], int] = {}
    uses: Counter[int] = Counter()  # of each key, in the first records

    def rows() -> Iterator[Row]:
        count = 0
        first: dict[str, Any] = {}
        for count, (line, record) in enumerate(records, 1):
            first = first or record
            cells = [""] * (known := len(places))
            for path, value in _flatten(record, ()):
                if path not in places:
                    places[path] = len(cells)
                    cells.append("")
                    grid.names.append(_encodable(".".join(path)))
                    limits.check_columns(len(cells))
                cells[places[path]] = value
                if count <= HEAD_ROWS:
                    uses[places[path]] += 1
            if len(places) > known:
                grid.names_guessed |= any(map(_may_be_values, _inner_objects(record)))
            yield Row(line, cells)
        # A field's name recurs from record to record. A person's does not.
        once = sum(used == 1 for used in uses.values())
        grid.names_guessed |= (
            once * 2 >= max(min(count, HEAD_ROWS), 4) if count > 1 else _may_be_values(first)
        )
        # A key that is null in one record and an object in another needs no column of its own.
        grid.spare = {places[path[:n]] for path in places for n in range(1, len(path)) if path[:n] in places}

    grid.batches = batched(rows())
    return grid


def _flatten(record: dict[str, Any], path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if len(path) >= limits.NESTING:
        raise Unreadable(_TOO_DEEP)
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, (*path, key))
        else:
            yield (*path, key), _text(value, len(path))


def _text(value: Any, depth: int) -> str:
    if isinstance(value, list | dict):
        _check_depth(value, depth)
        value = json.dumps(value, ensure_ascii=False)
    return _encodable(cell_text(value))


def _check_depth(value: Any, depth: int) -> None:
    if depth >= limits.NESTING:
        raise Unreadable(_TOO_DEEP)
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, list | dict):
            _check_depth(inner, depth + 1)


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
