"""Recognizes and parses dates and times written as text."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from agent.tables.grid import STORED_NUMBER
from agent.tables.values.shapes import by_shape, byte_span, whole_numbers

NO_DATE = np.iinfo(np.int64).min
DAY = 86_400_000_000  # microseconds
_SERIAL_EPOCH = 25_569  # a spreadsheet's number for 1970-01-01
_DAYS_TO_1904 = 1_462
ZERO_DATES = pa.array(["00.00.0000", "00/00/0000", "00-00-0000", "00000000"])  # an ERP's word for "none"

_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari stycznia января январь",
    "february februar février fevrier febrero febbraio fevereiro februari lutego февраля февраль",
    "march märz mrz mars marzo março maart mrt marca марта",
    "april avril abril aprile kwietnia апреля апрель",
    "may mai mayo maggio maio mei maja мая май",
    "june juni juin junio giugno junho czerwca июня июнь",
    "july juli juillet julio luglio julho lipca июля июль",
    "august août aout agosto augustus augusti sierpnia августа",
    "september septembre septiembre settembre setembro września сентября сентябрь",
    "october oktober octobre octubre ottobre outubro października октября октябрь",
    "november novembre noviembre novembro listopada ноября ноябрь",
    "december dezember décembre diciembre dicembre dezembro grudnia декабря декабрь",
)
# Hours east of UTC. Names with several meanings, such as CST and IST, are left out.
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4, "BST": 1, "CET": 1, "CEST": 2}
_ZONES |= {"EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
# The year before each era's first. Taiwan's often goes unnamed, and is known by its three digits.
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911}
_WEEKDAY = (
    r"(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[a-z]{3,7}tag|mittwoch|mo|di|mi|do|fr|sa|so|"
    r"(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|lunes|martes|miércoles|jueves|viernes|sábado|domingo)"
    r"\.?,?\s+)?"
)
_AFTER_DATE = (
    r"(?:\s*[(（][日月火水木金土一二三四五六월화수목금토일][)）]|\s*(?:星期|周)[一二三四五六日天]|\s*[гr]\.)?"
)
_NAME = r"(?P<name>[^\W\d_]{3,12})\.?"
_YEAR = r"['’]?(?P<y>\d{4}|\d\d)"
_MONTH_AND_DAY = r"\s*[年년]\s*(?P<m>\d\d?)\s*[月월](?:\s*(?P<d>\d\d?)\s*[日일号]?)?"
_DAY_OF_MONTH = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?"
_GAP = r"(?:\s+de\s+|\s+of\s+|,?\s*|[-/])"
_CLOCK = r"(?P<H>\d\d?)[:.时時](?P<M>\d\d)分?(?:[:.]?(?P<S>\d\d)秒?(?:[.,](?P<f>\d{1,6})\d{0,3})?)?"
_OFFSET = r"[-+](?P<zH>\d\d?)(?::?(?P<zM>\d\d))?(?: [A-Z]{3,4}| \([\w ]+\))?"
_ZONE = rf"\s*(?P<zone>{'|'.join(_ZONES)}|(?:Z|UTC|GMT)?(?:{_OFFSET})?)"
_TIME = (
    rf"{_AFTER_DATE}(?:(?:[T:]|,?\s+(?:at\s+)?|(?<=日))(?:(?P<am>上午|午前|오전)|(?P<pm>下午|午後|오후))?\s*"
    rf"{_CLOCK}\s*(?:(?P<half>[ap])\.?\s?m\.?|Uhr)?{_ZONE})?"
)
_PATTERNS = [
    re.compile(_WEEKDAY + pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<y>\d{{4}})(?P<gap>[-/.]) ?(?P<m>\d\d?)(?P=gap) ?(?P<d>\d\d?)\.?{_TIME}",
        rf"(?P<a>\d\d?)(?P<gap>[-/.]) ?(?P<b>\d\d?)(?P=gap) ?(?P<c>\d{{4}}|\d\d)\.?{_TIME}",
        rf"{_YEAR}{_MONTH_AND_DAY}{_TIME}",
        rf"(?P<era>{'|'.join(_ERAS)}|(?=\d{{3}}年))\s*(?:(?P<y>\d{{1,3}})|元){_MONTH_AND_DAY}{_TIME}",
        rf"(?P<y>\d{{4}})(?P<m>\d\d)(?P<d>\d\d)T(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d){_ZONE}",
        rf"{_DAY_OF_MONTH}{_GAP}{_NAME}{_GAP}{_YEAR}{_TIME}",
        rf"{_NAME}{_GAP}{_DAY_OF_MONTH}(?:,\s*|[-/ ]){_YEAR}{_TIME}",
        rf"(?P<y>\d{{4}})[-/ ]{_NAME}[-/ ](?P<d>\d\d?){_TIME}",
        rf"{_NAME}\s+(?P<d>\d\d?)\s+{_CLOCK}{_ZONE}\s+(?P<y>\d{{4}})",
        rf"{_NAME}(?:,? |-| de )(?P<y>\d{{4}})",
        rf"{_NAME}-(?P<y>\d\d)",
    )
]
# Digits alone are dates only where the column's name or the user says so.
_BARE = [
    re.compile(r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?:(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d))?"),
    re.compile(r"(?P<era>)(?P<y>\d{3})/(?P<m>\d\d?)/(?P<d>\d\d?)"),
    re.compile(rf"(?P<serial>\d{{5}})(?:\.(?P<part>\d{{1,12}})\d*{STORED_NUMBER}?)?"),
]
_FORCED = [
    re.compile(r"(?P<y>\d{4})(?:[-/](?P<m>\d\d?))?"),
    re.compile(r"(?P<m>\d\d?)[-/.](?P<y>\d{4})"),
]
_ISO = re.compile(r"9999-99-99([T ]99:99(:99(\.9{1,6})?)?)?")


@dataclass(frozen=True)
class DateShape:
    fields: dict[str, slice]  # where each group of digits lies, in bytes
    month: int | None  # if it is named
    gap: str
    half: str  # "a", "p", or "" on a 24-hour clock
    zone: str
    era: int  # what is added to the year

    @property
    def shifted(self) -> bool:
        return "zH" in self.fields or self.zone in _ZONES

    @property
    def open_order(self) -> bool:
        return "a" in self.fields

    @property
    def short_year(self) -> bool:
        year = self.fields.get("y") or self.fields.get("c")
        return not self.era and year is not None and year.stop - year.start == 2

    @property
    def whole_month(self) -> bool:
        return not self.fields.keys() & {"d", "a", "serial"}


@dataclass(frozen=True)
class DateReading:
    order: str = "ymd"
    last_year: int = 2049  # the latest that a two-digit year can mean
    eagerness: int = 0  # 1 also reads 20240131 and recent serial numbers; 2 also any serial, month or year
    local: bool = False  # an offset is left off, not applied
    from_1904: bool = False  # where serial numbers start


def is_iso(shape: str) -> bool:
    return bool(_ISO.fullmatch(shape))


@lru_cache(maxsize=20_000)
def date_shape(shape: str, eagerness: int = 0) -> DateShape | None:
    if len(shape) > 100 or "9" not in shape or any(c.isdigit() and c not in "09" for c in shape):
        return None
    for pattern in _PATTERNS + (_BARE if eagerness else []) + (_FORCED if eagerness > 1 else []):
        if not (found := pattern.fullmatch(shape)):
            continue
        parts = {key: text for key, text in found.groupdict().items() if text}
        month = _month(parts["name"]) if "name" in parts else None
        if "name" in parts and month is None:
            continue
        fields = {key: byte_span(shape, found.span(key)) for key, text in parts.items() if text.isdigit()}
        half = "a" if "am" in parts else "p" if "pm" in parts else parts.get("half", "").lower()
        era = _ERAS[found["era"] or "民國"] if "era" in pattern.groupindex else 0
        return DateShape(fields, month, parts.get("gap", ""), half, parts.get("zone", "").upper(), era)
    return None


def to_moments(values: pa.Array, reading: DateReading, iso: bool = False) -> np.ndarray:
    """Microseconds since 1970, with `NO_DATE` for what is not a date."""
    if iso:
        with suppress(pa.ArrowInvalid):  # as for 2024-02-31, which is found out below
            return values.cast(pa.timestamp("us")).cast(pa.int64()).fill_null(NO_DATE).to_numpy()
    encoded = values.dictionary_encode()  # dates repeat
    result = np.full(len(encoded.dictionary) + 1, NO_DATE)
    for shape, rows, matrix in by_shape(encoded.dictionary):
        if date := date_shape(shape, reading.eagerness):
            result[rows] = _moments(date, matrix, reading)
    return result[encoded.indices.fill_null(len(encoded.dictionary)).to_numpy()]


def offsets_in(values: pa.Array) -> set[int]:
    """Minutes east of UTC, of the times that say."""
    found: set[int] = set()
    for shape, _, matrix in by_shape(values):
        if (date := date_shape(shape)) and date.zone:
            found.update(np.unique(_offsets(date, matrix)).tolist())
    return found


def _offsets(date: DateShape, matrix: np.ndarray) -> np.ndarray:
    hours, minutes = (whole_numbers(matrix[:, date.fields.get(key, slice(0))]) for key in ("zH", "zM"))
    return (hours * 60 + minutes) * (-1 if "-" in date.zone else 1) + _ZONES.get(date.zone, 0) * 60


def _month(name: str) -> int | None:
    months = [
        number
        for number, names in enumerate(_MONTH_NAMES, 1)
        if any(full.startswith(name.lower()) for full in names.split())
    ]
    return months[0] if len(months) == 1 else None


def _moments(date: DateShape, matrix: np.ndarray, reading: DateReading) -> np.ndarray:
    fields = date.fields
    if date.open_order:
        order = reading.order
        if order == "ymd" and not (date.short_year and fields["a"].stop - fields["a"].start == 2):
            return np.full(len(matrix), NO_DATE)
        fields = fields | dict(zip(order, (fields["a"], fields["b"], fields["c"]), strict=True))

    def number(key: str, default: int = 0) -> np.ndarray:
        return whole_numbers(matrix[:, fields[key]]) if key in fields else np.full(len(matrix), default)

    def fraction(key: str) -> np.ndarray:
        return number(key) / 10 ** (fields[key].stop - fields[key].start if key in fields else 0)

    if "serial" in fields:
        seconds = np.rint(fraction("part") * 86_400).astype(np.int64)
        days = number("serial") - _SERIAL_EPOCH + _DAYS_TO_1904 * reading.from_1904
        likely = (days > 15 * 365) & (days < 75 * 365)  # 1985 to 2044
        return np.where(likely | (reading.eagerness > 1), days * DAY + seconds * 1_000_000, NO_DATE)
    year, month, day = number("y", 1) + date.era, number("m", date.month or 1), number("d", 1)
    if date.short_year:
        year = reading.last_year - (reading.last_year - year) % 100
    hour, minute, second = number("H"), number("M"), number("S")
    months = (year - 1970) * 12 + month - 1
    first, following = ((months + n).astype("M8[M]").astype("M8[D]").astype(np.int64) for n in (0, 1))
    valid = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    valid &= (minute < 60) & (second <= 60) & (hour * 60 + minute <= 24 * 60)
    if date.half:
        hour = np.where(hour > 12, hour, hour % 12 + (12 if date.half == "p" else 0))
    offset = 0 if reading.local else _offsets(date, matrix)
    clock = ((hour * 60 + minute - offset) * 60 + second) * 1_000_000
    moments = (first + day - 1) * DAY + clock + np.rint(fraction("f") * 1e6).astype(np.int64)
    return np.where(valid, moments, NO_DATE)
