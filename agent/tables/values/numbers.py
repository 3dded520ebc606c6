"""Recognizes and parses numbers written as text: marks, signs, currencies and percentages."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from agent.tables.grid import STORED_NUMBER
from agent.tables.values.shapes import by_shape, byte_span

EXACT_DIGITS = 15  # what a float holds exactly
_CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|NT|MX|[ACRS])?\$(?:\s(?:CA|US))?|(?:CN|JP)?¥|[€£￥₹₩₽₺₪₫฿₱₦₴元円원]|"
    r"zł|Kč|Ft|kr\.?|Rs\.?|S?Fr\.|Rp\.?|руб\.?|грн\.?|lei|TL|"
    # These also open codes such as RM101, so cents must follow. Shift-JIS has its yen sign at the backslash.
    r"(?:R(?=\s)|RM|S/\.?)(?=[09,.\s]+[.,]99\)?$)|\\(?=[-09])|"
    r"USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|HKD|SGD|KRW|AED|"
    r"THB|TRY|RUB|RON|UAH|IDR|MYR|PHP|VND|TWD|ILS|SAR|NGN|KES|ARS|CLP|COP"
)
_SAME_UNIT = {"％": "%", "￥": "¥", "\\": "¥", "EUR": "€", "GBP": "£", "Rs.": "Rs", "kr.": "kr", "Rp.": "Rp"}
_SIGNS = {"": "", "+": "+", "()": "(", "△": "△", "▲": "△", "CR": "CR", "DR": "DR"}
_SIGNS |= dict.fromkeys("-−–‐‑－", "-")
_SCALES = {
    "k": 3,
    "K": 3,
    "m": 6,
    "M": 6,
    "MM": 6,
    "mn": 6,
    "Mio": 6,
    "b": 9,
    "B": 9,
    "bn": 9,
    "Bn": 9,
    "Mrd": 9,
}
_SCALES |= {"千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
_OPENING = "[-−–‐‑－+(△▲]"
_NUMBER = re.compile(
    rf"(?P<sign>{_OPENING})?\s*(?:(?P<before>{_CURRENCY}|%)\s*(?P<inner>{_OPENING})?\s*)?"
    r"(?P<body>[.,]?[09](?:[09.,'’ \u00a0\u202f\u2009]*[09])?\.??)(?P<exponent>[eE][-+]?9{1,3})?"
    rf"(?:\s?(?P<scale>{'|'.join(_SCALES)})(?:(?<=Mio|Mrd)\.)?)??"
    r"(?:(?P<round>[.,:/])[-–—]{1,2})?"  # 12.- is twelve with no cents
    rf"\s*(?P<early>[-)])?\s*(?P<after>{_CURRENCY}|[%％])?\s*(?P<late>[-)]|(?<=[.,]99)\+|(?i:[CD]R)\.?)?"
)
# What statisticians put after a figure that is provisional, revised or estimated, or has a footnote.
_FLAG = re.compile(
    r"(?i)(?<=[09%])(\s*[(\[]([ac-fnp-sux-z]{1,2}|est\.?|prov\.?|rev\.?)[)\]]|\s*\[99?\]|\s*[*†‡]+|\s[epru]{1,2})$"
    r"|(?:(?<=[.,]9)|(?<=[.,]99)|(?<=[.,]999))[epr]$"
)
_ACCOUNTING_ZERO = re.compile(rf"({_CURRENCY})\s*-+|-+\s*({_CURRENCY})")
_PLAIN = re.compile(r"-?[09]{1,30}(\.9{1,30})?([eE][-+]?9{1,2})?")
_BODIES = {
    mark: re.compile(
        rf"(?P<whole>[09]*|9{{1,3}}(?P<group>[{other}'’\s])999(?:(?P=group)999)*{indian})"
        rf"(?P<fraction>{re.escape(mark)}[09]*)?"
    )
    for mark, other, indian in ((".", ",", "|99?(?:,99)+,999"), (",", ".", ""))
}


@dataclass(frozen=True)
class NumberShape:
    marks: str  # the decimal marks under which it is a number
    body: str = ""  # the digits, with the marks among them
    at: tuple[int, int] = (0, 0)  # of the body and the exponent
    exponent: str = ""
    sign: str = ""  # one of the values of `_SIGNS`
    unit: str = ""
    stored: bool = False  # the file held a number, not text
    scale: str = ""  # as in 2.5M

    @property
    def marked(self) -> bool:
        """Whether it was written with a point or a comma."""
        return not self.stored and ("." in self.body or "," in self.body)

    @property
    def digits(self) -> int:
        return self.body.count("9") + self.body.count("0")

    def mark(self, preferred: str) -> str:
        return preferred if preferred in self.marks else self.marks

    def is_whole(self, preferred: str) -> bool:
        return not self.exponent and self.mark(preferred) not in self.body

    def is_grouped(self, preferred: str) -> bool:
        return bool(set(self.body) - {"0", "9", self.mark(preferred)})


def is_plain(shape: str) -> bool:
    return bool(_PLAIN.fullmatch(shape))


@lru_cache(maxsize=20_000)
def number_shape(shape: str, scaled: bool = False, flagged: bool = False) -> NumberShape | None:
    """`3M` is a number only if `scaled`, and `3 (p)` if `flagged`, which its column has to show."""
    if len(shape) > 80:
        return None
    if flagged:
        shape = _FLAG.sub("", shape)
    if zero := _ACCOUNTING_ZERO.fullmatch(shape):
        return NumberShape(".,", unit=zero[1] or zero[2])
    stored = shape.endswith(STORED_NUMBER)
    found = _NUMBER.fullmatch(shape.removesuffix(STORED_NUMBER))
    if not found or (found["scale"] and (found["exponent"] or not scaled)):
        return None
    unit = found["after"] or found["before"] or ""
    if found["before"] and found["after"] and not re.fullmatch("[$€£¥][A-Z]{3}", found["before"] + unit):
        return None
    signs = "".join(filter(None, found.group("sign", "inner", "early", "late")))
    sign = _SIGNS.get(signs.upper().rstrip("."))
    marks = "".join(mark for mark, pattern in _BODIES.items() if pattern.fullmatch(found["body"]))
    if found["round"] in (".", ","):
        marks = found["round"] if found["round"] in marks and found["round"] not in found["body"] else ""
    if sign is None or not marks:
        return None
    exponent = found["exponent"] or ""
    return NumberShape(
        marks=marks[0] if stored else marks,
        body=found["body"],
        at=(found.start("body"), found.end("body") + len(exponent)),
        exponent=exponent,
        sign=sign,
        unit=_SAME_UNIT.get(unit, unit),
        stored=stored,
        scale=found["scale"] or "",
    )


def to_numbers(values: pa.Array, decimal: str, negative_side: str, scaled: bool, flagged: bool) -> np.ndarray:
    """Floats, with NaN for what is not a number. `decimal` settles the shapes that could go either way."""
    result = np.full(len(values), np.nan)
    for shape, rows, matrix in by_shape(values):
        number = number_shape(shape, scaled, flagged)
        if number is None:
            continue
        if not number.body:
            result[rows] = 0
            continue
        span, mark = byte_span(shape, number.at), ord(number.mark(decimal))
        layout = shape.encode()
        kept = [at for at in range(span.start, span.stop) if layout[at] in b"09eE+-" or layout[at] == mark]
        text = np.ascontiguousarray(matrix[:, kept])
        text[:, [layout[at] == mark for at in kept]] = ord(".")
        if number.scale:  # as an exponent, since 1.1 * 1000 is not 1100
            exponent = np.frombuffer(f"e{_SCALES[number.scale]}".encode(), np.uint8)
            text = np.hstack([text, np.tile(exponent, (len(rows), 1))])
        offsets = np.arange(len(rows) + 1, dtype=np.int32) * np.int32(text.shape[1])
        strings = pa.StringArray.from_buffers(len(rows), pa.py_buffer(offsets), pa.py_buffer(text))
        magnitudes = strings.cast(pa.float64()).to_numpy()
        result[rows] = 0 - magnitudes if number.sign in ("-", "(", "△", negative_side) else magnitudes
    return result
