"""All that the prose may state: the numbers, labels and periods of the result, the question and the notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from agent.report.figures.numbers import blank, read_figures
from agent.report.figures.periods import Period, as_period, read_periods
from agent.report.shapes import Section, format_value, is_number

# Letters, then digits: PS4, SKU-12. "top-3" and "FY2024" hold a figure.
CODE = re.compile(
    r"(?<![A-Za-z0-9])(?!(?:top|mid|fy|no|under|over|pre|post|early|late)-?\d)[A-Za-z]+[-_#]?\d(?:-?[A-Za-z0-9])*",
    re.IGNORECASE,
)
_LONGEST_LABEL = 80
_CALENDAR_COLUMNS = {
    "year": (r"year|jahr|año|année|年", range(1000, 2200)),
    "quarter": (r"quarter|qtr|季度", range(1, 5)),
    "month": (r"month|monat|mois|\bmes\b|月", range(1, 13)),
}


@dataclass(frozen=True)
class Cell:
    table: int
    row: int
    column: int


@dataclass(frozen=True)
class Fact:
    value: float
    in_result: bool
    cell: Cell | None = None


class Evidence:
    def __init__(self, question: str, parts: Sequence[Section], notes: Sequence[str]) -> None:
        self.question = question
        self.tables = [part for part in parts if part.is_table]
        self.facts: list[Fact] = []
        self.labels: dict[str, list[Cell]] = {}  # in lower case; a scalar's text has no cell
        self.row_periods: dict[Cell, Period] = {}
        self.result_periods: list[Period] = []
        self.periods: list[Period] = []
        self.text = ""
        named = [[part.title, part.value] for part in parts if not part.is_table]
        if len(named) > 1:
            self.tables.append(Section(columns=["name", "value"], rows=named))
        elif named:
            self._add_value(named[0][1], None)
            if period := _calendar_part(f"{question} {named[0][0]}", named[0][1]):
                self.result_periods.append(Period.of(**period))
        for number, table in enumerate(self.tables):
            self._add_table(number, table)
        headings = [name.replace("_", " ") for part in parts for name in (part.title, *part.columns)]
        for text in (question, *notes, *(name for name in headings if not name.isdigit())):
            self._add_text(text, in_result=False)
        self.periods += [period for written in read_periods(question.title()) for period in written.readings]
        self.periods += self.result_periods
        self.names = {*self.labels, *(name.casefold() for name in headings if name)}

    @property
    def has_findings(self) -> bool:
        """False for a bare yes or no, which has nothing that a sentence could be held to."""
        return any(fact.in_result for fact in self.facts) or bool(self.labels or self.result_periods)

    def identifies_row(self, cell: Cell) -> bool:
        """In {"product": "Widget", "revenue": 5} the first pair describes the second: it is no rival row."""
        table = self.tables[cell.table]
        return not table.is_named_values or is_number(table.rows[cell.row][1])

    def _add_table(self, number: int, table: Section) -> None:
        measures = [table.is_measure(column) for column in range(len(table.columns))]
        for row, values in enumerate(table.rows):
            calendar: dict[str, int] = {}
            for column, (name, value) in enumerate(zip(table.columns, values, strict=True)):
                self._add_value(value, Cell(number, row, column))
                if column < max(1, len(values) - 1) and (part := _calendar_part(name, value)):
                    calendar |= part
                elif is_number(value) and not measures[column] and name != "value":
                    self.labels.setdefault(format_value(value, name), []).append(Cell(number, row, column))
            if calendar:
                first = next(n for n, name in enumerate(table.columns) if _calendar_part(name, values[n]))
                self.row_periods.setdefault(Cell(number, row, first), Period.of(**calendar))
                self.result_periods.append(Period.of(**calendar))

    def _add_value(self, value: JsonValue, cell: Cell | None) -> None:
        if is_number(value):
            self.facts.append(Fact(value, True, cell))
        elif isinstance(value, list | dict):
            self._add_text(format_value(value), in_result=True, cell=cell)
        elif isinstance(value, str) and (text := " ".join(format_value(value).split())):
            period = as_period(text)
            has_words = re.search(r"[^\W\d]{2}|^[^\W\d]", text)
            if period and cell:
                self.row_periods[cell] = period
            elif not period and len(text) <= _LONGEST_LABEL and re.search(r"\w", text):
                for spelling in {text.lower(), text.lower().replace("_", " ")}:
                    self.labels.setdefault(spelling, []).extend([cell] if cell else [])
            # The 15 of "iPhone 15" is no finding, but "18-25", "12.5%" and printed lines hold numbers.
            if period or not has_words or not cell or len(text) > _LONGEST_LABEL or text[0].isdigit():
                self._add_text(text, in_result=True, cell=cell)
            else:
                self.text += f"{text.casefold()}\n"
                self.periods += [period for written in read_periods(text) for period in written.readings]
                self.periods += [
                    Period(int(year)) for year in re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", text)
                ]

    def _add_text(self, text: str, *, in_result: bool, cell: Cell | None = None) -> None:
        self.text += f"{text.casefold()}\n"
        for written in read_periods(text):
            (self.result_periods if in_result else self.periods).extend(written.readings)
            text = blank(text, written.start, written.end)
        text = CODE.sub("\0", text)
        for figure in read_figures(text, decimal_comma=False if in_result else None):
            sign = -1 if figure.negative else 1
            self.facts += [Fact(sign * reading.size, in_result, cell) for reading in figure.readings]
            if figure.whole and 1900 <= figure.whole <= 2100:
                self.periods.append(Period(figure.whole))


def _calendar_part(name: str, value: JsonValue) -> dict[str, int]:
    """`{"month": 3}` for a 3 under the heading "month"."""
    for part, (words, values) in _CALENDAR_COLUMNS.items():
        if isinstance(value, int) and value in values and re.search(rf"(?:{words})(?!s|ly)", name.casefold()):
            return {part: value}
    return {}
