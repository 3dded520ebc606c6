"""JSON documents and JSON Lines. Nested objects become columns with dotted names."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from agent.tables import limits
from agent.tables.formats.text import Text
from agent.tables.grid import Grid, Row, batched, cell_text
from agent.tables.header import HEAD_ROWS, find_header
from agent.tables.limits import Unreadable
from agent.tables.names import unique
from agent.tables.notes import Fate, Ledger, listed, plain

_TOO_DEEP = f"is nested more than {limits.NESTING} levels deep, which is the limit"
_SURROGATE = re.compile("[\ud800-\udfff]")

Records = Iterable[tuple[int, dict[str, Any]]]


def looks_like_json(start: str) -> bool:
    return bool(re.match(r'\s*(\{\s*("(\\.|[^"\\])*"\s*:|\})|\[\s*[{\[\]])', start))


def read_json(text: Text, start: str, extension: str) -> Iterator[Grid]:
    start += text.read(2**22)
    first, _, rest = start.lstrip().partition("\n")
    by_line = extension in ("jsonl", "ndjson") and first.strip() not in ("[", "{") and first[0] != "["
    if by_line or (rest.lstrip().startswith("{") and _parse_line(first) is not None):
        ledger = Ledger()
        grids = [_grid(_lines(text, start + text.read_lines(0), ledger), ledger)]
    else:
        grids = _document(text, start)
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


def _lines(text: Text, block: str, ledger: Ledger) -> Records:
    number = 0
    while block:
        for line in block.removesuffix("\n").split("\n"):
            number += 1
            if (record := _parse_line(line)) is not None:
                yield number, record
            else:
                ledger.add(Fate.BROKEN if line.strip() else Fate.BLANK, [number])
        block = text.read_lines(2**22)


def _document(text: Text, start: str) -> list[Grid]:
    parts, size = [start], len(start)
    while part := text.read(2**24):
        parts.append(part)
        size += len(part)
        if size > limits.JSON_BYTES:
            limit = limits.size_in_words(limits.JSON_BYTES)
            raise Unreadable(f"is a JSON document of more than {limit}, the limit; save it as JSON Lines")
    try:
        document = _parse("".join(parts))
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"is not valid JSON (line {error.lineno}: {error.msg.removesuffix(' at')})"
        ) from error
    except ValueError as error:
        raise Unreadable("holds a number that is too long to read") from error
    left_out: list[str] = []
    found = list(_tables(document, "", left_out, 0))
    if not found and not isinstance(document, dict):
        raise Unreadable("holds no records")
    limits.check_tables(len(found))
    grids = [_grid(enumerate(records, 1), Ledger("record")) for _, records in found or [("", [document])]]
    if len(found) > 1:
        for grid, (name, _) in zip(grids, found, strict=True):
            grid.sheet = name
    if found and left_out:
        text_of_note = f"Left out, as it is not part of the records: {listed(left_out)}."
        grids[0].notes.append(plain(text_of_note).model_copy(update={"private": ""}))
    return grids


def _tables(value: Any, name: str, left_out: list[str], depth: int) -> Iterator[tuple[str, list[Any]]]:
    """The lists of records in a document, wherever they are wrapped."""
    if depth > limits.NESTING:
        raise Unreadable(_TOO_DEEP)
    if (records := _records(value, whole=depth == 0)) is not None:
        yield name, records
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _tables(inner, key, left_out, depth + 1)
    else:
        left_out.append(_encodable(name))


def _records(value: Any, whole: bool) -> list[dict[str, Any]] | None:
    """The value as records, if it has one of the layouts in which tables are written as JSON."""
    if isinstance(value, list):
        if value and all(isinstance(each, list) for each in value):
            return _from_arrays(value)
        if any(isinstance(each, dict) for each in value) or (whole and value):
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


def _from_arrays(arrays: list[list[Any]]) -> list[dict[str, Any]]:
    head = [Row(line, [_text(cell, 1) for cell in cells]) for line, cells in enumerate(arrays[:HEAD_ROWS], 1)]
    headed = any(map(str.strip, head[0].cells)) and find_header(head, None).rows[:1] == head[:1]
    return _labelled(head[0].cells, arrays[1:]) if headed else _labelled([], arrays)


def _labelled(names: list[str], rows: Iterable[Any]) -> list[dict[str, Any]]:
    rows = list(rows)
    width = max(map(len, rows), default=0)
    names = unique(names + [f"column_{at + 1}" for at in range(len(names), width)])
    return [dict(zip(names, row, strict=False)) for row in rows]


def _grid(records: Records, ledger: Ledger) -> Grid:
    grid = Grid([], [], ledger)
    places: dict[tuple[str, ...], int] = {}

    def rows() -> Iterator[Row]:
        for line, record in records:
            cells = [""] * len(places)
            for path, value in _flatten(record, ()):
                if path not in places:
                    places[path] = len(cells)
                    cells.append("")
                    grid.names.append(_encodable(".".join(path)))
                    limits.check_columns(len(cells))
                cells[places[path]] = value
            yield Row(line, cells)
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
