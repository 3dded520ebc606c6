"""The report's Markdown, built with no model."""

import re
from collections.abc import Sequence

from pydantic import JsonValue

from agent.report.language import Language, language_of
from agent.report.shapes import Section, format_value, is_cut, is_number, sections
from agent.report.text import escape

_LISTED_ROWS = 6
_LISTED_NAMES = 12
_LISTED_SECTIONS = 12
_LISTED_COLUMNS = 6
_NARROW_COLUMNS = 4
_LONGEST_TEXT = 600
_ASKS_FOR_A_NAME = re.compile(r"^\W*(?:in )?(?:which|who|what year)\b|哪|谁", re.IGNORECASE)


def assemble(question: str, result: JsonValue, truncated: bool, rows: int | None) -> str:
    """An answer-first lead from the result alone. `rows` counts the whole of a truncated result."""
    language = language_of(question)
    parts = sections(result)
    if len(parts) == 1 and not parts[0].is_table and not parts[0].title:
        return _bare_scalar(question, parts[0].value, language)
    if len(parts) == 1 and parts[0].is_table:
        return _table(parts[0], language, truncated, rows)
    blocks = [
        _table(part, language, is_cut(part, parts, truncated), None)
        if part.is_table
        else f"- {_titled_scalar(part, language)}"
        for part in parts[:_LISTED_SECTIONS]
    ]
    if len(parts) > _LISTED_SECTIONS:
        blocks.append(language.more.format(count=len(parts) - _LISTED_SECTIONS))
    if len(blocks) == 1:
        return blocks[0].removeprefix("- ")
    return re.sub(r"(?m)^(- .*)\n\n(?=- )", r"\1\n", "\n\n".join(blocks))


def compose(
    question: str, prose: str, *, doubts: Sequence[str], assumptions: Sequence[str], notes: Sequence[str]
) -> str:
    """The whole report. `prose` is Markdown that is already safe; the rest is plain text."""
    language = language_of(question)
    blocks = [prose.strip()]
    if doubts:
        blocks.append(
            "\n".join([f"> **⚠ {language.doubts}**", ">", *(f"> {line}" for line in _items(doubts))])
        )
    blocks += [headed_list(language.assumptions, assumptions), headed_list(language.notes, notes)]
    return "\n\n".join(filter(None, blocks))


def headed_list(heading: str, lines: Sequence[str], repeats: bool = False) -> str:
    return "\n".join([f"### {heading}", "", *_items(lines, repeats)]) if lines else ""


def _items(lines: Sequence[str], repeats: bool = False) -> list[str]:
    return [f"- {escape(line)}" for line in (lines if repeats else dict.fromkeys(lines))]


def _clipped(text: str) -> str:
    return (
        escape(text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT].rsplit(" ", 1)[0] + " …") or "–"
    )


def _shown(value: JsonValue, label: str, language: Language) -> str:
    if isinstance(value, bool):
        return language.yes if value else language.no
    return _clipped(format_value(value, label, decimal_comma=language.decimal_comma))


def _name(label: str) -> str:
    return _clipped(label.replace("_", " "))


def _bare_scalar(question: str, value: JsonValue, language: Language) -> str:
    if value is None or (isinstance(value, str) and not value.strip()):
        return language.empty
    if isinstance(value, bool):
        return f"**{_shown(value, '', language)}**{language.stop}"
    if isinstance(value, str) and (len(value) > 80 or "\n" in value.strip()):
        lines = [_clipped(line) for line in value.splitlines() if line.strip()]
        return _bullets(lines[:_LISTED_NAMES], len(lines), language) if len(lines) > 1 else lines[0]
    label = "id" if _ASKS_FOR_A_NAME.search(question) else ""
    return language.answer.format(value=f"**{_shown(value, label, language)}**")


def _titled_scalar(part: Section, language: Language) -> str:
    return f"{_name(part.title)}{language.colon}**{_shown(part.value, part.title, language)}**"


def _bullets(lines: list[str], total: int, language: Language) -> str:
    listed = "\n".join(f"- {line}" for line in lines)
    if total <= len(lines):
        return listed
    return f"{listed}\n\n{language.more.format(count=_shown(total - len(lines), 'rows', language))}"


def _table(table: Section, language: Language, truncated: bool, rows: int | None) -> str:
    total = max(rows or 0, len(table.rows))
    title = f"**{_name(table.title[0].upper() + table.title[1:])}**\n\n" if table.title else ""
    if len(table.columns) == 1:
        names = [_shown(row[0], table.columns[0], language) for row in table.rows[:_LISTED_NAMES]]
        if total > len(names):
            unknown = truncated and rows is None
            listed = _bullets(names, 0 if unknown else total, language)
            return title + listed + (f"\n\n{language.partial}" if unknown else "")
        listed = ("; " if table.is_numeric(0) else language.comma).join(f"**{name}**" for name in names)
        return title + language.answer.format(value=listed)
    listing = _Listing(table, language)
    if total == 1:
        return title + _bullets(listing.fields(), len(table.columns), language)
    lines = [listing.line(row) for row in range(min(len(table.rows), _LISTED_ROWS))]
    if total <= _LISTED_ROWS:
        return title + _bullets(lines, total, language)
    if len(table.columns) > _NARROW_COLUMNS:
        del lines[1:]  # long lines read badly, and the table stands beside them
    # The extremes of the first rows are not the extremes of the whole.
    extremes = [] if truncated else listing.extremes()
    if truncated and rows is None:
        return f"{title}{_bullets(lines, 0, language)}\n\n{language.partial}"
    count = language.rows.format(count=_shown(total, "rows", language))
    if extremes:
        return f"{title}{_bullets(extremes, 0, language)}\n\n{count}"
    return f"{title}{count}\n\n{_bullets(lines, total, language)}"


class _Listing:
    """A table's rows as lines: what names the row, then its amounts."""

    def __init__(self, table: Section, language: Language) -> None:
        self.table, self.language = table, language
        self.cells = table.formatted(decimal_comma=language.decimal_comma)
        columns = range(len(table.columns))
        self.names = [column for column in columns if not table.is_measure(column)][:3] or [0]
        self.others = [column for column in columns if column not in self.names][:_LISTED_COLUMNS]

    def fields(self) -> list[str]:
        pairs = list(zip(self.table.columns, self.table.rows[0], strict=True))[:_LISTED_NAMES]
        return [_titled_scalar(Section(name, value), self.language) for name, value in pairs]

    def line(self, row: int) -> str:
        amounts = self.language.comma.join(self._cell(row, column) for column in self.others)
        return f"**{self._label(row)}**{self.language.colon if amounts else ''}{amounts}"

    def extremes(self) -> list[str]:
        lines = []
        # Named values may be a mean, a count and a sum, among which "highest" means nothing.
        measures = [column for column in self.others if self.table.is_measure(column)]
        for column in [] if self.table.is_named_values and not self.table.title else measures[:2]:
            values = {
                row: value for row, cells in enumerate(self.table.rows) if is_number(value := cells[column])
            }
            for words, pick in ((self.language.highest, max), (self.language.lowest, min)):
                extreme = pick(values.values())
                tied = [row for row, value in values.items() if value == extreme]
                names = "; ".join(f"**{self._label(row)}**" for row in tied[:3]) + (" …" if tied[3:] else "")
                heading = words.format(column=_name(self.table.columns[column]))
                lines.append(f"{heading}{self.language.colon}{names} ({self.cells[tied[0]][column]})")
        return lines

    def _is_in_title(self, column: int) -> bool:
        return (
            self.others == [column]
            and self.table.columns[column].casefold() in self.table.title.casefold().split()
        )

    def _label(self, row: int) -> str:
        return self.language.comma.join(self._cell(row, column) for column in self.names)

    def _cell(self, row: int, column: int) -> str:
        name, value = self.table.columns[column], self.table.rows[row][column]
        speaks_for_itself = name in ("name", "value") or name.isdigit() or self._is_in_title(column)
        if speaks_for_itself or (column in self.names and isinstance(value, str)):
            return _clipped(self.cells[row][column])
        return f"{_name(name)} {_clipped(self.cells[row][column])}"
