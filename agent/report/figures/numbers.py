"""Reads the numbers in a sentence, however they are written, each with the precision it was written to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

Hedge = Literal["", "about", "over", "under", "nearly"]

# Rounding may not move a figure further than this: 0.6 is not "1", and 1.4 million is not "1M".
_WORST_ROUNDING = 0.1

_SCALES = {
    word: 10.0**power
    for power, words in {
        2: "hundred 百",
        3: "k thousand tsd tausend mil mille 千",
        4: "万 萬",
        6: "m mn million millions millionen mio millón millones milhão milhões 百万",
        7: "千万",
        8: "亿 億",
        9: "b bn billion billions milliard milliards milliarde milliarden mrd bilhão bilhões 十亿",
        12: "trillion 万亿 兆",
    }.items()
    for word in words.split()
}
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_WORDS = {word: n for n, word in enumerate(f"{_UNITS} sixteen seventeen eighteen nineteen".split())}
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WORDS |= {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_RATIOS = {
    r"twice|doubl(?:e|ed|es|ing)(?!-)|翻了?一[番倍]|翻[番倍]": 2.0,
    r"tripl(?:e|ed|es|ing)": 3.0,
    r"quadrupl(?:e|ed|es|ing)": 4.0,
    r"(?<!first )(?<!second )(?<!latter )half(?![- ]year)|halved|一半|半数|减半": 1 / 2,
    r"(?:a|one)[- ]third|三分之一": 1 / 3,
    r"two[- ]thirds|三分之二": 2 / 3,
    r"(?:a|one)[- ]quarter(?= of)|四分之一": 1 / 4,
    r"three[- ]quarters(?= of)|四分之三": 3 / 4,
    r"(?:a|one)[- ]fifth|五分之一": 1 / 5,
}
_HAN_DIGITS = {char: n for n, chars in enumerate(["零〇", "一", "二两", *"三四五六七八九"]) for char in chars}
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_HAN_COUNTERS = tuple("个件元块倍名家人位种类款台笔单次天年行条项岁张份组吨")

_PERCENT = (
    r"(?P<percent>\s?(?:%|％|个百分点|per ?cent(?:age points?)?|pct\b|pp\b|prozent|por c[ie]+nto|pour cent))?"
)
_SCALE = "|".join(sorted(_SCALES, key=len, reverse=True))
_DIGITS = re.compile(
    r"(?P<minus>(?:(?<![0-9a-z%)\]])[-−–]|\bminus |\bnegative |负)[$€£¥]?)?"
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
    rf"(?:e(?P<power>[-+]?\d{{1,2}})(?!\d))?(?:\s?多?(?P<scale>{_SCALE})(?![a-zà-ÿ克米分]))?{_PERCENT}",
    re.IGNORECASE,
)
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_BIG = "hundred|thousand|million|billion|trillion|dozen"
_SPELLED = re.compile(
    rf"\b(?P<words>(?:{_WORD}|a(?= (?:{_BIG})))"
    rf"(?:[- ](?:{_WORD}|{_BIG})|(?<=hundred) and (?:{_WORD}))*)\b{_PERCENT}",
    re.IGNORECASE,
)
_HAN = re.compile(
    r"(?P<percent>百分之)?(?P<whole>[一二两三四五六七八九十零][零〇一二两三四五六七八九十百千万亿]*)"
    r"(?:点(?P<fraction>[零一二三四五六七八九]+)(?P<scale>[万亿])?)?(?P<tenths>成(?![本交员功为]))?"
)
_HEDGES: dict[Hedge, str] = {
    "over": r"over|above|(?:more|greater|higher) than|at least|exceed\w*|über|mehr als|más de|plus de|mais de"
    r"|超过|超|逾|高于|大于|>",
    "under": r"under|below|(?:less|fewer|lower) than|at most|不到|不足|低于|小于|<",
    "nearly": r"nearly|almost|knapp|fast|casi|près de|quase|接?近",
    "about": r"about|around|roughly|approx[\w.]*|some|close to|etwa|rund|ca\.|environ|unos|cerca de"
    r"|约[为有是]?|~|≈",
}
_BOUNDED = re.compile(r"(?i)\+|\b(or|and) (more|less|fewer|over|under|above|below|up|higher|lower)\b")


@dataclass(frozen=True)
class Reading:
    size: float
    step: float  # the place of the last digit written


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    readings: tuple[Reading, ...]  # more than one where "1.234" could mean either
    negative: bool = False
    percent: bool = False
    hedge: Hedge = ""
    before: str = ""  # the text up to it, without its hedge
    after: str = ""

    @property
    def is_bare(self) -> bool:
        """Told as exact: with no hedge, and no "or more" near it."""
        return not self.hedge and not _BOUNDED.search(f"{self.before[-30:]} {self.after[:30]}")

    def fits(self, size: float) -> bool:
        """Whether `size`, which has no sign, rounds to what was written."""
        return any(self._fits(reading, size) for reading in self.readings)

    @property
    def value(self) -> float:
        return self.readings[0].size * (-1 if self.negative else 1)

    @property
    def whole(self) -> int | None:
        """The figure as a count, if it is written as one."""
        reading = self.readings[0]
        is_count = not (self.negative or self.percent) and reading.step == 1 and reading.size < 1e15
        return int(reading.size) if is_count else None

    def _fits(self, reading: Reading, size: float) -> bool:
        step, gap = reading.step, size - reading.size
        while self.hedge and step >= 1 and reading.size > 0 and reading.size % (step * 10) == 0:
            step *= 10  # "about 1,200" is written to the hundred
        if abs(gap) <= 1e-15 * size:
            return True
        if self.hedge in ("over", "under"):
            return 0 < (gap if self.hedge == "over" else -gap) < min(step, size)
        if abs(gap) > _WORST_ROUNDING * size:
            return False
        if self.hedge == "nearly" and step >= 1:
            return 0 < -gap < step
        return abs(gap) <= step / 2 * (1 + 1e-6)


def blank(text: str, start: int, end: int) -> str:
    """Hides a span from later readers, and keeps every position."""
    return text[:start] + "\0" * (end - start) + text[end:]


def read_figures(text: str, *, decimal_comma: bool | None = False) -> list[Figure]:
    """`decimal_comma` settles "1,234" and "1.234"; with None, both readings are kept."""
    figures, rest = [], text
    for reader in (_ratios, lambda text: _digits(text, decimal_comma), _spelled, _han):
        for figure in list(reader(rest)):
            figures.append(_in_context(figure, text))
            rest = blank(rest, figure.start, figure.end)
    return sorted(figures, key=lambda figure: figure.start)


def han_integer(numeral: str) -> int:
    if not _HAN_UNITS.keys() & set(numeral):
        return int("".join(str(_HAN_DIGITS[char]) for char in numeral))
    total = group = digit = 0
    for char in numeral:
        unit = _HAN_UNITS.get(char)
        if unit is None:
            digit = _HAN_DIGITS[char]
        elif unit < 10**4:
            group, digit = group + (digit or 1) * unit, 0
        elif unit > total:
            total, group, digit = (total + group + digit) * unit, 0, 0
        else:
            total, group, digit = total + (group + digit) * unit, 0, 0
    if digit and numeral[-2] in _HAN_UNITS:
        digit *= _HAN_UNITS[numeral[-2]] // 10  # 三万五 is 35,000
    return total + group + digit


def _in_context(figure: Figure, text: str) -> Figure:
    figure = replace(figure, before=text[: figure.start].rstrip("$€£¥"), after=text[figure.end :])
    for hedge, words in _HEDGES.items():
        if found := re.search(rf"(?<![a-z])(?:just )?(?:{words}) ?$", figure.before, re.IGNORECASE):
            return replace(figure, hedge=hedge, before=figure.before[: found.start()])
    if "多" in text[figure.start : figure.end + 1] or figure.after.startswith(("余", "+")):
        return replace(figure, hedge="over")
    return replace(figure, hedge="about") if "左右" in figure.after[:4] else figure


def _ratios(text: str) -> Iterator[Figure]:
    for pattern, ratio in _RATIOS.items():
        for match in re.finditer(rf"(?<![a-z])(?:{pattern})(?![a-z])", text, re.IGNORECASE):
            readings = (
                (Reading(ratio, 0.1), Reading(ratio * 100, 10)) if ratio < 1 else (Reading(ratio, 0.1),)
            )
            yield Figure(*match.span(), readings)


def _digits(text: str, decimal_comma: bool | None) -> Iterator[Figure]:
    for match in _DIGITS.finditer(text):
        digits = re.sub(r"[^\d.,]", "", match["digits"])
        scale = _SCALES.get((match["scale"] or "").lower(), 1) * 10.0 ** int(match["power"] or 0)
        marks = [mark for mark in ".," if _is_written_with(digits, mark)]
        if len(marks) == 2 and decimal_comma is not None:
            marks = ["," if decimal_comma else "."]
        readings = []
        for mark in marks:
            whole, _, fraction = digits.partition(mark)
            size = float(f"{re.sub('[.,]', '', whole) or 0}.{fraction}")
            readings.append(Reading(size * scale, 10.0 ** -len(fraction) * scale))
        if readings:
            yield Figure(*match.span(), tuple(readings), bool(match["minus"]), bool(match["percent"]))
            continue
        for part in re.finditer(r"\d+(?:\.\d+)?", match["digits"]):  # a list with no spaces: 12,15,18
            start = match.start("digits") + part.start()
            step = 10.0 ** -len(part[0].partition(".")[2])
            yield Figure(start, start + len(part[0]), (Reading(float(part[0]), step),))


def _is_written_with(digits: str, decimal_mark: str) -> bool:
    group = "," if decimal_mark == "." else "[.]"
    whole = rf"\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"
    return bool(re.fullmatch(rf"(?:{whole})(?:[{decimal_mark}]\d+)?", digits))


def _spelled(text: str) -> Iterator[Figure]:
    for match in _SPELLED.finditer(text):
        words = re.findall(r"(?!and)\b[a-z]+", match["words"].casefold())
        if words == ["one"] and not match["percent"]:
            continue  # "the one with", "one of"
        total = group = 0.0
        for word in words:
            if word in ("hundred", "dozen"):
                group *= 100 if word == "hundred" else 12
            elif word in _SCALES:
                total, group = total + group * _SCALES[word], 0
            else:
                group += _WORDS.get(word, 1)
        reading = Reading(total + group, _SCALES.get(words[-1], 1))
        yield Figure(*match.span(), (reading,), percent=bool(match["percent"]))


def _han(text: str) -> Iterator[Figure]:
    for match in _HAN.finditer(text):
        whole, fraction = match["whole"], match["fraction"] or ""
        counted = whole != "一" and text[match.end() : match.end() + 1] in _HAN_COUNTERS
        compound = len(whole) > 1 and _HAN_UNITS.keys() & set(whole)
        if not (counted or compound or fraction or match["percent"] or match["tenths"]):
            continue  # a numeral inside a word: 一些, 十分, 零售, 四川
        scale = 10 if match["tenths"] else _HAN_UNITS.get(match["scale"], 1)
        size = float(f"{han_integer(whole)}.{''.join(str(_HAN_DIGITS[char]) for char in fraction)}")
        place = 10.0 ** -len(fraction) if fraction or whole[-1] not in "万亿" else _HAN_UNITS[whole[-1]]
        percent = bool(match["percent"] or match["tenths"])
        yield Figure(*match.span(), (Reading(size * scale, place * scale),), percent=percent)
