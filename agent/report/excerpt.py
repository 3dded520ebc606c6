"""Shortens a result for a model to read, and rounds its numbers."""

from dataclasses import dataclass, replace

from pydantic import JsonValue

from agent.report.results import Section, format_value, is_cut, is_number, lone_value, sections

_SECTIONS = 20
_CELL = 80


@dataclass(frozen=True)
class Size:
    characters: int  # for the first rows of all the tables together
    most_characters: int  # no further part is begun after this
    rows: int
    columns: int


SHORT = Size(characters=800, most_characters=3000, rows=30, columns=10)
LONG = Size(characters=5000, most_characters=10_000, rows=60, columns=16)


@dataclass(frozen=True)
class Excerpt:
    parts: list[Section]
    row_counts: list[int]  # of each whole table, where known
    partial: list[Section]  # the tables that have rows left out
    text: str

    @property
    def has_findings(self) -> bool:
        """Whether it has a figure or a name to check prose by. A bare yes has none."""
        return any(
            part.is_table or not (part.value in (None, "") or isinstance(part.value, bool))
            for part in self.parts
        )


def excerpt(result: JsonValue, truncated: bool, rows: int | None, size: Size = SHORT) -> Excerpt:
    lone = lone_value(result, truncated)
    whole = [lone] if lone else sections(result)
    kept = whole[:_SECTIONS]
    budget = size.characters // max(1, sum(part.is_table for part in kept))
    parts: list[Section] = []
    partial: list[Section] = []
    counts: list[int] = []
    blocks: list[str] = []
    for part in kept:
        if sum(map(len, blocks)) > size.most_characters:
            break
        if part.is_table:
            cut = is_cut(part, whole, truncated)
            count = (rows if len(whole) == 1 else None) if cut else len(part.rows)
            counts += [count] if count else []
            parts.append(_fewer_rows(part, budget, cut, size))
            partial += parts[-1:] if count != len(parts[-1].rows) else []
            blocks.append(_table_text(parts[-1], part, count, cut))
        else:
            value = _clip(part.value, size.characters if len(whole) == 1 else 2 * _CELL)
            parts.append(Section(_short(part.title), value))
            text = "no value" if value is None else format_value(value, part.title)
            blocks.append(f"{parts[-1].title}: {text}" if part.title else text)
    if len(whole) > len(parts):
        blocks.append(f"({len(whole) - len(parts)} more parts are not shown)")
    return Excerpt(parts, counts, partial, "\n".join(blocks))


def _clip(value: JsonValue, length: int) -> JsonValue:
    text = format_value(value) if isinstance(value, list | dict) else value
    # Half of a number would read as another number.
    return (
        text[:length].rstrip("0123456789.,") + "…" if isinstance(text, str) and len(text) > length else text
    )


def _short(text: str) -> str:
    return " ".join(str(_clip(text, _CELL)).split())


def _fewer_rows(table: Section, budget: int, truncated: bool, size: Size) -> Section:
    """The first rows, the last one, and the rows that hold each column's extremes."""
    rows = [[_clip(value, _CELL) for value in row[: size.columns]] for row in table.rows]
    narrow = Section(
        _short(table.title), columns=[_short(name) for name in table.columns[: size.columns]], rows=rows
    )
    chosen = set()
    for number, line in enumerate(replace(narrow, rows=rows[: size.rows]).formatted()):
        budget -= len(" | ".join(line)) + 1
        if budget >= 0 or number == 0:
            chosen.add(number)
    if not truncated:
        chosen.add(len(rows) - 1)
        for column in filter(narrow.is_measure, range(len(narrow.columns))):
            values = {row: value for row, cells in enumerate(rows) if is_number(value := cells[column])}
            chosen |= {max(values, key=values.__getitem__), min(values, key=values.__getitem__)}
    return replace(narrow, rows=[rows[number] for number in sorted(chosen)])


def _table_text(shown: Section, whole: Section, count: int | None, truncated: bool) -> str:
    lines = [f"{shown.title}:"] if shown.title else []
    if shown.columns not in (["name", "value"], ["value"], [shown.title]):
        lines.append(" | ".join(shown.columns))
    lines += [" | ".join(" ".join(cell.split()) for cell in row) for row in shown.formatted()]
    if not truncated:
        lines += _highest(shown)
    if count is None:
        lines.append("(only the first rows are shown)")
    elif count > len(shown.rows):
        which = "the first ones" if truncated else "the first ones, the highest, the lowest and the last"
        lines.append(f"({len(shown.rows)} of {count:,} rows are shown: {which})")
    if len(whole.columns) > len(shown.columns):
        lines.append(f"({len(whole.columns) - len(shown.columns)} more columns are not shown)")
    return "\n".join(lines)


def _highest(table: Section) -> list[str]:
    """Small models misjudge which of two long numbers is larger."""
    measures = list(filter(table.is_measure, range(len(table.columns))))
    if len(table.rows) < 2 or table.is_named_values or measures != [1]:
        return []
    values = {row: value for row, cells in enumerate(table.rows) if is_number(value := cells[1])}
    if len(set(values.values())) < len(table.rows):
        return []
    highest = table.rows[max(values, key=values.__getitem__)][0]
    return [f"(highest: {_short(format_value(highest, table.columns[0]))})"]
