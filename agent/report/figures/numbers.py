"""Reads the numbers in a text, each with the precision that it was written to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

_WIDEST_BOUND = 0.1  # "over 1,200" may stand for 1,289, but "1,000" not for 1,900
# A word after a figure may be "million" in any language, so each of these is tried.
_SCALES = (1e3, 1e6, 1e9, 1e12)
_MYRIADS = {
    "千": 1e3,
    "천": 1e3,
    "万": 1e4,
    "萬": 1e4,
    "만": 1e4,
    "亿": 1e8,
    "億": 1e8,
    "억": 1e8,
    "兆": 1e12,
}
_MYRIAD = f"[{''.join(_MYRIADS)}]"

_NUMBER = re.compile(
    r"(?P<minus>(?<![\dA-Za-z%)\]])[-−–][$€£¥]?)?"
    rf"(?P<upper>(?:\d[\d,]*(?:{_MYRIAD}|[억만] )(?=\d+(?:,\d{{3}})?(?![\d.%])))*)"  # 1億2,345万
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
    r"(?:(?:[eE]|\s?[×x]\s?10\^?(?=[-−⁻]))(?P<power>[-+−⁻]?[\d⁰¹²³⁴-⁹]{1,3}))?"
    rf"(?:\s?(?P<myriads>{_MYRIAD}+))?(?P<percent>\s?[%％])?"
)
_POWER = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
# List numbering, and the digits in a short name such as Q3 or R2.
_NO_FIGURE = re.compile(r"^[ \t>*#]*\d{1,2}[.)、](?!\d)(?=.*\w)|(?<=[A-Za-z])\d\d?(?![.,]?\d)", re.MULTILINE)
_WORD_FOLLOWS = re.compile(r"\s?[^\W\d_]")


@dataclass(frozen=True)
class Interpretation:
    size: float
    step: float  # the place of the last digit written

    def is_rounded(self, size: float) -> bool:
        return abs(size - self.size) <= self.step / 2 * (1 + 1e-6) + 1e-14 * size

    def fits(self, size: float) -> bool:
        """Whether `size` was rounded to this or cut off at it, at its last digit or before its zeros."""
        gap = size - self.size
        if self.is_rounded(size):
            return True
        if abs(gap) > _WIDEST_BOUND * size:
            return False
        step = self.step
        while step >= 1 and self.size % (step * 10) == 0:
            step *= 10
        return -step / 2 <= gap < step * (1 - 1e-6)


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    readings: tuple[Interpretation, ...]  # two where "1.234" could mean either
    negative: bool = False
    percent: bool = False
    has_unit: bool = False  # a word follows it
    parts: tuple["Figure", ...] = ()  # "3 500" may be two figures

    @cached_property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"(?:19|20)\d\d", self.text))

    @cached_property
    def is_precise(self) -> bool:
        """Has too many digits to match a value by chance."""
        return len(re.sub(r"\D", "", self.text).strip("0")) >= 3

    def fits(self, size: float) -> bool:
        """Whether it gives `size`, which has no sign, as it is or in thousands, millions and so on."""
        if self.is_year:
            return abs(size - self.readings[0].size) <= 0.5
        sizes = [size, *(size / scale for scale in _SCALES if self.has_unit and size >= scale / 10)]
        # The column may be in thousands or millions, and the prose not.
        return any(
            any(map(reading.fits, sizes))
            or (reading.size >= 1000 and any(reading.is_rounded(size * scale) for scale in _SCALES[:2]))
            for reading in self.readings
        )

    def fits_percent(self, ratio: float) -> bool:
        return (self.percent or (self.has_unit and ratio <= 1)) and any(
            each.fits(ratio * 100) for each in self.readings
        )


def read_figures(text: str) -> list[Figure]:
    text = _NO_FIGURE.sub(lambda match: "\0" * len(match[0]), text)
    return [figure for match in _NUMBER.finditer(text) for figure in _figures(match)]


def _figures(match: re.Match[str]) -> Iterator[Figure]:
    digits, start = match["digits"], match.start("digits")
    parts = tuple(
        Figure(part[0], start + part.start(), _readings(part[0]))
        for part in re.finditer(
            r"\d+(?:\.\d+(?![.\d]))?" if digits.count(".") < 2 or "," in digits else r"\d+", digits
        )
    )
    readings = _readings(re.sub(r"[^\d.,]", "", digits))
    if not readings:  # a date or a list: 05.03.2024, 12,15,18
        yield from parts
        return
    scale = 10.0 ** min(int((match["power"] or "0").translate(_POWER)), 290)
    for numeral in match["myriads"] or "":
        scale *= _MYRIADS[numeral]
    upper = sum(
        float(number.replace(",", "")) * _MYRIADS[numeral]
        for number, numeral in re.findall(rf"([\d,]+)({_MYRIAD})", match["upper"])
    )
    scaled = tuple(Interpretation(upper + each.size * scale, each.step * scale) for each in readings)
    percent = bool(match["percent"]) or match.string[: match.start()].endswith("%")
    yield Figure(
        match[0],
        match.start(),
        scaled + (readings if match["myriads"] and not upper else ()),  # the column may be in 万 already
        negative=bool(match["minus"]),
        percent=percent,
        has_unit=not (percent or match["myriads"]) and bool(_WORD_FOLLOWS.match(match.string, match.end())),
        parts=parts if " " in digits else (),
    )


def _readings(digits: str) -> tuple[Interpretation, ...]:
    readings = []
    for mark, group in ((".", ","), (",", "[.]")):
        if re.fullmatch(
            rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:[{mark}]\d+)?", digits
        ):
            whole, _, fraction = digits.partition(mark)
            readings.append(
                Interpretation(float(f"{re.sub('[.,]', '', whole) or 0}.{fraction}"), 10.0 ** -len(fraction))
            )
    return tuple(dict.fromkeys(readings))
