"""Splits a result into titled scalars and tables, and formats their values as plain text."""

import re
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import TypeGuard

from pydantic import JsonValue

from agent.messages import Language

_MOST_LOOSE_SCALARS = 4
_IDENTIFIER = re.compile(
    r"(?:^| )(?:id|ids|code|zip|zipcode|postcode|sku|ean|isbn|phone|key|no|nr|index"
    r"|(?:order|invoice|account|serial|phone|part|card|ticket) number)$|(?:号|码)$"
)
_YEAR = re.compile(r"\b(?:year|yr|fy|jahr|año|ano|année)\b|年")
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[T ]00:00:00(?:\.0+)?")
_DURATION = re.compile(r"P(-?\d+)DT(\d+)H(\d+)M(\d+(?:\.\d+)?)S")
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d[\d:.+Z-]*)")


@dataclass(frozen=True)
class Section:
    """A table where it has `columns`, else the scalar `value`."""

    title: str = ""
    value: JsonValue = None
    columns: list[str] = field(default_factory=list)
    rows: list[list[JsonValue]] = field(default_factory=list)

    @property
    def is_table(self) -> bool:
        return bool(self.columns)

    @property
    def is_named_values(self) -> bool:
        """Made from a dict, whose values may be of different kinds: a mean, a count, a name."""
        return self.columns == ["name", "value"]

    def is_numeric(self, column: int) -> bool:
        values = [row[column] for row in self.rows if row[column] is not None]
        return bool(values) and all(map(is_number, values))

    def is_measure(self, column: int) -> bool:
        """Holds amounts, as opposed to names, years or identifiers."""
        name = self.columns[column]
        return self.is_numeric(column) and not all(
            row[column] is None or is_identifier(row[column], name) for row in self.rows
        )

    def formatted(self, language: Language = Language.EN) -> list[list[str]]:
        """The rows as text. Amounts of one kind get the same decimals."""
        columns = []
        for index, name in enumerate(self.columns):
            values = [row[index] for row in self.rows]
            keyed = index == 1 and self.is_named_values
            fractional = not keyed and any(isinstance(value, float) and value % 1 for value in values)
            labels = [str(row[0]) if keyed else name for row in self.rows]
            columns.append(
                [
                    format_value(value, label, language=language, decimals=2 if fractional else None)
                    for value, label in zip(values, labels, strict=True)
                ]
            )
        return [list(row) for row in zip(*columns, strict=True)]


def sections(result: JsonValue, title: str = "") -> list[Section]:
    if isinstance(result, list) and result:
        return [_list_table(result, title)]
    if not isinstance(result, dict) or not result:
        return [Section(title, None if isinstance(result, list | dict) else result)]
    if _is_flat(result) and len(result) > (1 if title else _MOST_LOOSE_SCALARS):
        return [Section(title, columns=["name", "value"], rows=[list(item) for item in result.items()])]
    records = [value for value in result.values() if isinstance(value, dict) and value and _is_flat(value)]
    if len(records) == len(result) > 1 and all(record.keys() == records[0].keys() for record in records):
        rows = [
            [key, *(record[name] for name in records[0])] for key, record in zip(result, records, strict=True)
        ]
        return [Section(title, columns=["name", *records[0]], rows=rows)]
    return [
        part
        for key, value in result.items()
        for part in sections(value, f"{title} › {key}" if title else key)
    ]


def lone_value(result: JsonValue, truncated: bool) -> Section | None:
    """The result as a scalar if it holds one value, as a query's table of one cell does."""
    part, *others = sections(result)
    if others or not part.is_table:
        return None if others else part
    if truncated or len(part.rows) > 1 or len(part.columns) > 1:
        return None
    name = part.columns[0]
    return Section(part.title if name in ("value", "0") else name, part.rows[0][0])


def is_cut(part: Section, parts: list[Section], truncated: bool) -> bool:
    """Tables are all cut at one length, so in a truncated result the shorter ones are whole."""
    return truncated and len(part.rows) == max(len(other.rows) for other in parts)


def format_value(
    value: JsonValue, label: str = "", *, language: Language = Language.EN, decimals: int | None = None
) -> str:
    """`label` is the value's column or key: it tells years and identifiers, which take no separators."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, str):
        if moment := _MIDNIGHT.fullmatch(value) or _TIMESTAMP.fullmatch(value):
            return " ".join(moment.groups())
        duration = _DURATION.fullmatch(value)
        return _duration(*map(float, duration.groups())) if duration else value
    if isinstance(value, list):
        return "; ".join(format_value(item, label, language=language) for item in value)
    if isinstance(value, dict):
        pairs = (f"{key}: {format_value(item, key, language=language)}" for key, item in value.items())
        return "; ".join(pairs)
    text = str(int(value)) if is_identifier(value, label) else _amount(value, decimals)
    return language.number(text)


def is_number(value: JsonValue) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_identifier(value: JsonValue, label: str) -> bool:
    if not is_number(value) or value % 1:
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", label).strip().casefold()
    is_year = 1000 <= value <= 2200 and _YEAR.search(words) if words else 1900 <= value <= 2100
    return bool(is_year or _IDENTIFIER.search(words)) or (isinstance(value, int) and value >= 10**15)


def _amount(value: int | float, decimals: int | None) -> str:
    exact = Decimal(repr(value + 0))  # adding 0 takes the sign off -0.0
    if not exact.is_finite():
        return str(value)
    if isinstance(value, int) and not decimals:
        return f"{value:,}"
    if exact and not -7 < exact.adjusted() < 15:
        return f"{exact:.3e}"
    own = max(0, -int(exact.normalize(Context(prec=15)).as_tuple().exponent))
    if 0 < abs(exact) < 1:
        places = max(min(own, 3 - exact.adjusted()), decimals or 0)
    elif decimals is not None:
        places = decimals
    elif abs(exact) >= 1000:
        places = 2 if own else 0
    else:
        places = own if own <= 4 else 2  # few decimals are the code's own rounding, perhaps asked for
    return f"{exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, Context(prec=40)):,f}"


def _duration(days: float, hours: float, minutes: float, seconds: float) -> str:
    total = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    left = abs(total) if abs(total) < 60 else round(abs(total))
    parts = []
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        count, left = divmod(left, length)
        parts += [f"{count:.0f} {unit}"] if count else []
    parts += [f"{left:g} s"] if left or not parts else []
    return "-" * (total < 0) + " ".join(parts)


def _is_flat(mapping: dict[str, JsonValue]) -> bool:
    return not any(isinstance(value, list | dict) for value in mapping.values())


def _list_table(items: list[JsonValue], title: str) -> Section:
    records = [item for item in items if isinstance(item, dict)]
    if len(records) == len(items) and any(records):
        columns = list(dict.fromkeys(key for record in records for key in record))
        return Section(
            title, columns=columns, rows=[[record.get(key) for key in columns] for record in records]
        )
    lists = [item for item in items if isinstance(item, list)]
    if len(lists) == len(items) and any(lists):
        width = max(map(len, lists))
        rows = [[*row, *[None] * (width - len(row))] for row in lists]
        return Section(title, columns=[str(number + 1) for number in range(width)], rows=rows)
    return Section(title, columns=[title or "value"], rows=[[item] for item in items])
