"""All that the prose may state: the numbers, labels and periods of the result, the question and the notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from agent.report.figures.numbers import Figure, blank, read_figures
from agent.report.figures.periods import Period, as_period, read_periods
from agent.report.shapes import Section, format_value, is_number

# Letters, then digits: PS4, SKU-12. "top-3" and "FY2024" hold a figure.
CODE = re.compile(
    r"(?<![A-Za-z0-9])(?!(?:top|mid|fy|no|under|over|pre|post|early|late)-?\d)[A-Za-z]+[-_#]?\d(?:-?[A-Za-z0-9])*",
    re.IGNORECASE,
)
_LONGEST_LABEL = 80
_OTHER_NAMES = [
    ("mean", "avg", "average"),
    ("median", "50%"),
    ("max", "maximum"),
    ("min", "minimum"),
    ("std", "standard deviation"),
    ("male", "men"),
    ("female", "women"),
    ("united states", "us", "u.s.", "usa"),
    ("united kingdom", "uk"),
]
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
    heading: str = ""  # what the result calls it
    written: Figure | None = None  # where it comes from a text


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
            self._add_value(named[0][1], None, str(named[0][0]))
            if period := _calendar_part(f"{question} {named[0][0]}", named[0][1]):
                self.result_periods.append(Period.of(**period))
        for number, table in enumerate(self.tables):
            self._add_table(number, table)
        self.listings = {number for number in range(len(self.tables)) if self._is_listing(number)}
        self._add_other_names()
        self._asked = " ".join([question, *notes])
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

    def describes(self, fact: Fact, pattern: re.Pattern[str]) -> bool:
        """Its heading says so, or the question does and no other heading has taken that up."""
        if pattern.search(fact.heading):
            return True
        return bool(pattern.search(self._asked)) and not any(pattern.search(f.heading) for f in self.facts)

    def column_of(self, fact: Fact) -> list[float | None]:
        """The amounts of the same kind, where it is one of several."""
        if not fact.cell or self.tables[fact.cell.table].is_named_values:
            return []
        values = (row[fact.cell.column] for row in self.tables[fact.cell.table].rows)
        return [value if is_number(value) else None for value in values]

    def periods_of(self, table: int) -> dict[int, Period]:
        """Each row's place in time."""
        return {cell.row: period for cell, period in self.row_periods.items() if cell.table == table}

    def is_timeless(self, cells: frozenset[Cell]) -> bool:
        """As the change in {"2024": 5, "2025": 7, "change": 2}, which may be told with either year."""
        return all(
            self.tables[cell.table].is_named_values
            and (dated := self.periods_of(cell.table))
            and cell.row not in dated
            for cell in cells
        )

    def _is_listing(self, number: int) -> bool:
        """Each row has a name or date of its own, which a sentence can give. "Y" or 0 would be reworded."""
        table = self.tables[number]
        names: list[set[str | Period]] = [set() for _ in table.rows]
        for label, cells in self.labels.items():
            if re.search(r"[^\W\d]\S\S|[^\x00-\u2e7f]", label) and label not in ("yes", "true", "false"):
                for cell in (cell for cell in cells if cell.table == number):
                    names[cell.row].add(label)
        for row, period in self.periods_of(number).items():
            names[row].add(period)
        return not table.is_named_values and all(names) and len(set(map(frozenset, names))) == len(names) > 1

    def _add_other_names(self) -> None:
        """A model writes "Korea" for "Korea, Rep.", and "House Blend" for "House Blend Coffee"."""
        others: dict[str, list[Cell]] = {}
        for label, cells in self.labels.items():
            spellings = {re.split(r", | \(|（", label)[0], *next((n for n in _OTHER_NAMES if label in n), ())}
            spellings.add(re.sub(r"\b(?:avg|mean)\b", "average", label))
            if start := re.match(r"[a-z]{4,} [a-z]{4,}(?= [a-z]+$)", label):
                spellings.add(start[0])
            for spelling in spellings - self.labels.keys() - {""}:
                others.setdefault(spelling, []).extend(cells)
        self.labels |= others

    def _add_table(self, number: int, table: Section) -> None:
        measures = [table.is_measure(column) for column in range(len(table.columns))]
        for row, values in enumerate(table.rows):
            calendar: dict[str, int] = {}
            for column, (name, value) in enumerate(zip(table.columns, values, strict=True)):
                said = (
                    [str(each) for each in values[:column] if isinstance(each, str)]
                    if name == "value"
                    else []
                )
                self._add_value(value, Cell(number, row, column), " ".join([table.title, name, *said]))
                if column < max(1, len(values) - 1) and (part := _calendar_part(name, value)):
                    calendar |= part
                elif name.casefold() in ("hour", "小时") and isinstance(value, int) and 0 <= value < 24:
                    for spelling in _times_of_day(value):
                        self.labels.setdefault(spelling, []).append(Cell(number, row, column))
                elif is_number(value) and not measures[column] and name != "value":
                    self.labels.setdefault(format_value(value, name), []).append(Cell(number, row, column))
            if table.is_named_values and (year := re.search(r"[ _](20\d\d)$", str(values[0]))):
                self.row_periods.setdefault(Cell(number, row, 0), Period(int(year[1])))  # "revenue_2024"
            if calendar:
                first = next(n for n, name in enumerate(table.columns) if _calendar_part(name, values[n]))
                self.row_periods.setdefault(Cell(number, row, first), Period.of(**calendar))
                self.result_periods.append(Period.of(**calendar))

    def _add_value(self, value: JsonValue, cell: Cell | None, heading: str) -> None:
        heading = heading.replace("_", " ")
        if is_number(value):
            self.facts.append(Fact(value, True, cell, heading))
        elif isinstance(value, list | dict):
            self._add_text(format_value(value), in_result=True, cell=cell, heading=heading)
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
                self._add_text(text, in_result=True, cell=cell, heading=heading)
            else:
                self.text += f"{text.casefold()}\n"
                self.periods += [period for written in read_periods(text) for period in written.readings]
                self.periods += [
                    Period(int(year)) for year in re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", text)
                ]

    def _add_text(self, text: str, *, in_result: bool, cell: Cell | None = None, heading: str = "") -> None:
        self.text += f"{text.casefold()}\n"
        for written in read_periods(text):
            (self.result_periods if in_result else self.periods).extend(written.readings)
            text = blank(text, written.start, written.end)
        text = CODE.sub("\0", text)
        for figure in read_figures(text, decimal_comma=False if in_result else None):
            if figure.whole and 1900 <= figure.whole <= 2100 and figure.end - figure.start == 4:
                self.periods.append(Period(figure.whole))
                if not (in_result or figure.hedge):
                    continue
            # Printed text names a number in the words before it.
            own = (
                heading + " " + re.split(r"\d", figure.before)[-1] + "%" * figure.percent if in_result else ""
            )
            sign = -1 if figure.negative else 1
            self.facts += [Fact(sign * each.size, in_result, cell, own, figure) for each in figure.readings]


def _times_of_day(hour: int) -> set[str]:
    clock, half = hour % 12 or 12, "am" if hour < 12 else "pm"
    return {f"{hour}:00", f"{hour:02}:00", f"{clock} {half}", f"{clock}{half}", f"hour {hour}", f"{hour}点"}


def _calendar_part(name: str, value: JsonValue) -> dict[str, int]:
    """`{"month": 3}` for a 3 under the heading "month"."""
    for part, (words, values) in _CALENDAR_COLUMNS.items():
        if isinstance(value, int) and value in values and re.search(rf"(?:{words})(?!s|ly)", name.casefold()):
            return {part: value}
    return {}
