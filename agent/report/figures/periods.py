"""Reads dates, months and quarters, so that "October 2024" can be held against "2024-10-01"."""

import re
from dataclasses import dataclass, replace

from agent.report.figures.numbers import blank, han_integer

_MONTH_NAMES = [
    "January Jan Januar janvier enero janeiro",
    "February Feb Februar février febrero fevereiro",
    "March Mar März mars marzo março",
    "April Apr avril abril",
    "May Mai mai mayo maio",
    "June Jun Juni juin junio junho",
    "July Jul Juli juillet julio julho",
    "August Aug août agosto",
    "September Sept Sep septembre septiembre setembro",
    "October Oct Oktober octobre octubre outubro",
    "November Nov novembre noviembre novembro",
    "December Dec Dezember décembre diciembre dezembro",
]
_NAMED = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_NUMBERS = {name.casefold(): month for name, month in _NAMED.items()}
_NUMBERS |= {"first": 1, "second": 2, "third": 3, "fourth": 4}

_YEAR = r"(?P<year>(?:1[6-9]|2[01])\d\d)(?![.,]?\d)"
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])"
# Only the short names, and "may", are words of their own in lower case.
_NAME = "|".join(name if len(name) <= 4 else f"(?i:{name})" for name in _NAMED)
_NAMED_MONTH = rf"(?<![A-Za-zÀ-ÿ])(?P<month>{_NAME})(?![A-Za-zÀ-ÿ])"
_OF_YEAR = rf"(?:\.?,?[ -](?:of |de |in )?{_YEAR})?"
_IN_YEAR = rf"(?:{_YEAR} ?年的? ?)?"
_HAN = "[一二三四五六七八九十]"
_DAY_FIRST = rf"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}"
_MONTH_FIRST = rf"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}"
_FORMS = [
    rf"(?P<year>\d{{4}})[-/.]{_MONTH}[-/.]{_DAY}(?:[T ]00:00:00(?:\.0+)?|T)?",
    _DAY_FIRST,
    _MONTH_FIRST,
    rf"{_YEAR}[-/](?P<month>1[0-2]|0[1-9])",
    rf"{_MONTH}/{_YEAR}",
    rf"{_YEAR}[- 年]?Q(?P<quarter>[1-4])",
    rf"(?<![A-Za-z])[Qq](?P<quarter>[1-4]){_OF_YEAR}",
    rf"(?i:(?P<quarter>first|second|third|fourth|[1-4])(?:st|nd|rd|th|\.)? quart(?:er|al)\b){_OF_YEAR}",
    rf"{_IN_YEAR}第? ?(?P<quarter>[1-4一二三四]) ?(?:季度|四半期)",
    rf"{_IN_YEAR}(?P<month>1[0-2]|0?[1-9]|{_HAN}{{1,2}}) ?月份?(?: ?(?P<day>\d\d?|{_HAN}{{1,3}}) ?[日号])?",
    rf"{_DAY}(?:st|nd|rd|th|er|\.)? (?:of |de )?{_NAMED_MONTH}{_OF_YEAR}",
    rf"{_NAMED_MONTH}(?:\.? {_DAY}(?:st|nd|rd|th)?(?![.,]?\d|%))?{_OF_YEAR}",
]


@dataclass(frozen=True)
class Period:
    year: int | None = None
    quarter: int | None = None
    month: int | None = None
    day: int | None = None

    @classmethod
    def of(cls, **parts: int) -> "Period":
        period = cls(**parts)
        return replace(period, quarter=(period.month + 2) // 3) if period.month else period

    def names(self, other: "Period") -> bool:
        """Whether `other` has every part that this one states. A missing year is no conflict."""
        parts = [(self.quarter, other.quarter), (self.month, other.month), (self.day, other.day)]
        if other.year or not self.quarter:
            parts.append((self.year, other.year))
        return all(mine in (None, theirs) for mine, theirs in parts)

    @property
    def order(self) -> tuple[int, int, int, int]:
        return (self.year or 0, self.quarter or 0, self.month or 0, self.day or 0)


@dataclass(frozen=True)
class WrittenPeriod:
    start: int
    end: int
    readings: tuple[Period, ...]  # two for 03/04/2024


def read_periods(text: str) -> list[WrittenPeriod]:
    found = []
    for form in _FORMS:
        for match in list(re.finditer(rf"(?<!\d)(?<!\d[.,]){form}(?!(?<=\d)\d)", text)):
            swapped = re.fullmatch(_MONTH_FIRST, match[0]) if form == _DAY_FIRST else None
            found.append(WrittenPeriod(*match.span(), tuple(map(_period, filter(None, [match, swapped])))))
            text = blank(text, *match.span())
    return sorted(found, key=lambda period: period.start)


def as_period(text: str) -> Period | None:
    """The period that is the whole of `text`, a time of day aside."""
    if re.fullmatch(r"(?:19|20)\d\d年?", text):
        return Period(year=int(text[:4]))
    found = read_periods(text)
    is_whole = found and found[0].start == 0 and re.fullmatch(r"[\d :.+Z-]*", text[found[0].end :])
    return found[0].readings[0] if is_whole else None


def _period(match: re.Match[str]) -> Period:
    return Period.of(**{part: _number(text) for part, text in match.groupdict().items() if text})


def _number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    return han_integer(text) if re.match(_HAN, text) else _NUMBERS.get(text.casefold(), 0)
