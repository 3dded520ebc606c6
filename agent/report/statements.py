"""Says in sentences, with no model, what a result holds and what has moved since an earlier one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from agent.messages import Language, Message, clipped
from agent.report.charts.vega import is_time
from agent.report.compose import assemble
from agent.report.results import Section, format_value, is_cut, is_number, lone_value, sections
from agent.report.text import escape

_MOST_SENTENCES = 4
_MOST_MEASURES = 4  # past that a table is a grid, and no column stands for it
_NAMED = 3


def in_sentences(language: Language, result: JsonValue, truncated: bool, rows: int | None) -> str:
    """Markdown. A result that no plain sentence is true to gets the one line that leads to its table."""
    parts = [] if lone_value(result, truncated) else sections(result)
    said = [line for part in parts if not is_cut(part, parts, truncated) for line in _about(part, language)]
    worded = " ".join(map(language.word, said[:_MOST_SENTENCES]))
    return escape(worded) or assemble(language, result, truncated, rows)


def _name(column: str) -> str:
    return clipped(column.replace("_", " "), 80)


def _about(part: Section, language: Language) -> Iterator[Message]:
    if not part.is_table:
        if is_number(part.value):
            value = format_value(part.value, part.title, language=language)
            yield Message("result.named", name=_name(part.title), value=value)
        return
    measures = [at for at in range(1, len(part.columns)) if part.is_measure(at)]
    is_plain = len(measures) == len(part.columns) - 1 and 0 < len(measures) <= _MOST_MEASURES
    if not is_plain or part.is_named_values or not any(map(str.isalpha, part.columns[1])):
        return
    rows = [(row[1], row[0], text) for row, text in zip(part.rows, part.formatted(language), strict=True)]
    rows = [row for row in rows if row[0] is not None]
    if len({text[0] for *_, text in rows}) < max(len(rows), 2):
        return
    if is_time([label for _, label, _ in rows]):
        *_, (*_, before), (*_, last) = sorted(rows, key=lambda row: str(row[1]))
        told = {"last": last[0], "value": last[1], "previous": before[0], "before": before[1]}
        yield Message("result.latest", name=_name(part.columns[1]), **told)
        return
    rows.sort(key=lambda row: float(str(row[0])))
    if rows[0][0] != rows[1][0] and rows[-1][0] != rows[-2][0]:  # a tie has no one highest
        low, high = rows[0][2], rows[-1][2]
        told = {"top": clipped(high[0], 80), "high": high[1], "bottom": clipped(low[0], 80), "low": low[1]}
        yield Message("result.range", name=_name(part.columns[1]), **told)


@dataclass(frozen=True)
class _Cell:
    table: str
    row: str
    column: str


def what_moved(before: Sequence[Section], after: Sequence[Section], language: Language) -> list[str]:
    """Plain text. The tables must be whole."""
    labels = {part.title: _label_columns(part, before) for part in after}
    old, new = _cells(before, labels, language), _cells(after, labels, language)
    if old is None or new is None:
        counts = {"before": sum(len(part.rows) for part in before), "count": sum(len(p.rows) for p in after)}
        is_same = list(before) == list(after)
        return [language.word(Message("moved.nothing") if is_same else Message("moved.rows", **counts))]
    said = []
    for key, cells, others in (("moved.new", new, old), ("moved.gone", old, new)):
        rows, columns = {(each.table, each.row) for each in others}, {each.column for each in others}
        only = [
            c.row if (c.table, c.row) not in rows else c.column
            for c in cells
            if (c.table, c.row) not in rows or c.column not in columns
        ]
        if only := list(dict.fromkeys(filter(None, only))):
            more = [Message("list.more", count=len(only) - 5)] * (len(only) > 5)
            said.append(Message(key, names=[*only[:5], *more]))
    changed = [cell for cell in new if cell in old and not _is_same(old[cell], new[cell])]
    changed.sort(key=lambda cell: -_size_of_change(old[cell], new[cell]))
    said += [_change(cell, old[cell], new[cell], language) for cell in changed[:_NAMED]]
    if len(changed) > _NAMED:
        said.append(Message("moved.more", count=len(changed) - _NAMED))
    elif not changed:
        said.append(Message("moved.rest_same" if said else "moved.nothing"))
    return list(map(language.word, said))


def _label_columns(part: Section, before: Sequence[Section]) -> list[str]:
    """Those that tell its rows apart. A table of one row needs none."""
    if all(len(each.rows) == 1 for each in (part, *before) if each.title == part.title):
        return []
    named = [name for at, name in enumerate(part.columns) if not part.is_measure(at)]
    return part.columns[:1] if part.is_named_values or not named else named


def _cells(
    parts: Sequence[Section], labels: dict[str, list[str]], language: Language
) -> dict[_Cell, JsonValue] | None:
    """None where the rows cannot be told apart."""
    cells: dict[_Cell, JsonValue] = {}
    for part in parts:
        keys = [
            at for at, name in enumerate(part.columns) if name in labels.get(part.title, part.columns[:1])
        ]
        rows = [
            ", ".join(format_value(r[at], part.columns[at], language=language) for at in keys)
            for r in part.rows
        ]
        if len(set(rows)) < len(rows):
            return None
        for label, row in zip(rows, part.rows, strict=True):
            values = {name: row[at] for at, name in enumerate(part.columns) if at not in keys} or {"": None}
            cells |= {_Cell(part.title, label, name): value for name, value in values.items()}
    return cells


def _is_same(old: JsonValue, new: JsonValue) -> bool:
    return format_value(old) == format_value(new)


def _size_of_change(old: JsonValue, new: JsonValue) -> float:
    return abs(new - old) if is_number(old) and is_number(new) else 0


def _change(cell: _Cell, old: JsonValue, new: JsonValue, language: Language) -> Message:
    column = "" if cell.column in ("value", "result") else _name(cell.column)
    name = ", ".join(filter(None, [clipped(cell.row, 80), column])) or Message("heading.result")
    texts = (clipped(format_value(each, cell.column, language=language), 80) for each in (old, new))
    key = "moved.changed"
    if is_number(old) and is_number(new):
        key = "moved.rose" if new > old else "moved.fell"
    return Message(key, name=name, **dict(zip(("old", "new"), texts, strict=True)))
