"""A Styler's highlights and number formats, looked up by cell."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from agent.messages import Language
from agent.report.results import format_value, is_number
from sandbox.contract import Highlight, NumberFormat, TableStyle


@dataclass(frozen=True)
class CellStyles:
    highlights: dict[tuple[int, str], Highlight] = field(default_factory=dict)  # by row and column
    formats: dict[str, NumberFormat] = field(default_factory=dict)

    @classmethod
    def of(cls, styles: Sequence[TableStyle], title: str) -> "CellStyles":
        style = next((each for each in styles if each.part == title), TableStyle())
        cells = {(row, each.column): each for each in style.highlights for row in each.rows}
        return cls(cells, style.formats)

    def text(self, value: JsonValue, column: str, language: Language) -> str:
        if column in self.formats and is_number(value):
            return formatted(value, self.formats[column], language)
        return format_value(value, column, language=language)


def formatted(number: float, pattern: NumberFormat, language: Language = Language.EN) -> str:
    digits = f"{abs(number) * 100**pattern.percent:{',' * pattern.grouped}.{pattern.decimals}f}"
    return f"{'-' * (number < 0)}{pattern.prefix}{language.number(digits)}{pattern.suffix}"


def for_excel(pattern: NumberFormat) -> str:
    def literal(text: str) -> str:
        return "".join(f"\\{char}" for char in text if char.isprintable())

    digits = ("#,##0" if pattern.grouped else "0") + ("." + "0" * pattern.decimals).rstrip(".")
    return literal(pattern.prefix) + digits + ("%" if pattern.percent else literal(pattern.suffix))
