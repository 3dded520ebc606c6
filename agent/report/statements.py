"""Says in sentences, with no model, what a result holds and what has moved since an earlier one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from agent.messages import Language, Message, clipped
from agent.report.charts.vega import is_time
from agent.report.compose import assemble
from agent.report.results import Section, format_value, is_cut, is_number, lone_value, sections
from agent.report.styles import CellStyles
from agent.report.text import escape
from sandbox.contract import TableStyle

_MOST_SENTENCES = 4
_MOST_MEASURES = 4  # past that a table is a grid, and no column stands for it
_NAMED = 3


def in_sentences(
    language: Language,
    result: JsonValue,
    truncated: bool,
    rows: int | None,
    styles: Sequence[TableStyle] = (),
) -> str:
    """Markdown. A result that no plain sentence is true to gets the one line that leads to its table."""
    parts, said = [] if lone_value(result, truncated) else sections(result), []
    for part in (part for part in parts if not is_cut(part, parts, truncated)):
        for line in _about(part, CellStyles.of(styles, part.title), language):
            is_titled = part.is_table and part.title
            said.append(Message("list.named", name=_name(part.title), text=line) if is_titled else line)
    worded = " ".join(map(language.word, said[:_MOST_SENTENCES]))
    return escape(worded) or assemble(language, result, truncated, rows)


def _name(column: str) -> str:
    return clipped(column.replace("_", " "), 80)


def _about(part: Section, styles: CellStyles, language: Language) -> Iterator[Message]:
    if not part.is_table:
        if is_number(part.value):
            yield Message(
                "result.named", name=_name(part.title), value=styles.text(part.value, part.title, language)
            )
        return
    measures = [at for at in range(1, len(part.columns)) if part.is_measure(at)]
    is_plain = len(measures) == len(part.columns) - 1 and 0 < len(measures) <= _MOST_MEASURES
    if not is_plain or part.is_named_values or not any(map(str.isalpha, column := part.columns[1])):
        return
    rows = [
        (value, clipped(format_value(label, part.columns[0], language=language), 80))
        for label, value, *_ in part.rows
        if is_number(value)
    ]
    total = sum(value for value, _ in rows)
    if len(rows) > 2 and any(
        math.isclose(2 * value, total, rel_tol=1e-6) for value, _ in (rows[0], rows[-1])
    ):
        return  # a row may be the total of the others
    if len({label for _, label in rows}) < max(len(rows), 2):
        return
    by_time = is_time([label for _, label in rows])
    rows.sort(key=lambda row: row[1] if by_time else row[0])
    texts = [(styles.text(value, column, language), label) for value, label in rows]
    if by_time:
        (before, previous), (value, last) = texts[-2:]
        yield Message(
            "result.latest", name=_name(column), last=last, value=value, previous=previous, before=before
        )
    elif rows[0][0] != rows[1][0] and rows[-1][0] != rows[-2][0]:  # a tie has no one highest
        (low, bottom), (high, top) = texts[0], texts[-1]
        yield Message("result.range", name=_name(column), top=top, high=high, bottom=bottom, low=low)


@dataclass(frozen=True)
class _Cell:
    table: str
    row: str
    column: str


def what_moved(
    before: Sequence[Section], after: Sequence[Section], language: Language, styles: Sequence[TableStyle] = ()
) -> list[str]:
    """Plain text. The tables must be whole."""
    labels = {
        part.title: _label_columns([each for each in (*after, *before) if each.title == part.title])
        for part in after
    }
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
    said += [
        _change(cell, old[cell], new[cell], CellStyles.of(styles, cell.table), language)
        for cell in changed[:_NAMED]
    ]
    if len(changed) > _NAMED:
        said.append(Message("moved.more", count=len(changed) - _NAMED))
    elif not changed and (not said or old.keys() & new.keys()):
        said.append(Message("moved.rest_same" if said else "moved.nothing"))
    return list(map(language.word, said))


def _label_columns(versions: Sequence[Section]) -> list[str]:
    """Those that tell a table's rows apart. One row of figures needs none."""
    part = max(versions, key=lambda each: len(each.rows))
    named = [name for at, name in enumerate(part.columns) if not part.is_measure(at)]
    if len(part.rows) == 1 and (not named or len(part.columns) == 1):
        return []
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


def _change(cell: _Cell, old: JsonValue, new: JsonValue, styles: CellStyles, language: Language) -> Message:
    column = "" if cell.column in ("value", "result") else _name(cell.column)
    name = ", ".join(filter(None, [_name(cell.table), clipped(cell.row, 80), column]))
    before, after = (clipped(styles.text(each, cell.column, language), 80) for each in (old, new))
    return Message("moved.changed", name=name or Message("heading.result"), old=before, new=after)
