"""Numbers as people write them: marks, signs, currencies and percentages."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from agent.tables.grid import STORED_NUMBER
from agent.tables.shapes import by_shape, byte_span

EXACT_DIGITS = 15  # what a float holds exactly
_CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|NT|MX|[ACRS])?\$|[€£¥￥₹₩₽₺₪₫฿₱₦₴元円]|zł|Kč|Ft|kr\.?|Rs\.?|Fr\.|"
    r"USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|HKD|SGD|KRW|AED"
)
_NUMBER = re.compile(
    rf"(?P<sign>[-−–+(])?\s*(?:(?P<before>{_CURRENCY})\s*(?P<inner>[-−–+(])?\s*)?"
    r"(?P<body>[.,]?[09](?:[09.,'’ \u00a0\u202f\u2009]*[09])?\.?)(?P<exponent>[eE][-+]?9{1,3})?"
    rf"\s*(?P<early>\))?\s*(?P<after>{_CURRENCY}|[%％])?\s*(?P<late>[-)])?"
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
    sign: str = ""  # "", "+", "-", or "(" for brackets
    unit: str = ""
    stored: bool = False  # the file held a number, not text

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
def number_shape(shape: str) -> NumberShape | None:
    if len(shape) > 80:
        return None
    if zero := _ACCOUNTING_ZERO.fullmatch(shape):
        return NumberShape(".,", unit=zero[1] or zero[2])
    stored = shape.endswith(STORED_NUMBER)
    found = _NUMBER.fullmatch(shape.removesuffix(STORED_NUMBER))
    if not found or (found["before"] and found["after"]):
        return None
    signs = "".join(filter(None, found.group("sign", "inner", "early", "late")))
    sign = {"": "", "+": "+", "-": "-", "−": "-", "–": "-", "()": "("}.get(signs)
    marks = "".join(mark for mark, pattern in _BODIES.items() if pattern.fullmatch(found["body"]))
    if sign is None or not marks:
        return None
    exponent = found["exponent"] or ""
    return NumberShape(
        marks=marks[0] if stored else marks,
        body=found["body"],
        at=(found.start("body"), found.end("body") + len(exponent)),
        exponent=exponent,
        sign=sign,
        unit=(found["before"] or found["after"] or "").replace("％", "%").replace("￥", "¥"),
        stored=stored,
    )


def to_numbers(values: pa.Array, decimal: str) -> np.ndarray:
    """Floats, with NaN for what is not a number. `decimal` settles the shapes that could go either way."""
    result = np.full(len(values), np.nan)
    for shape, rows, matrix in by_shape(values):
        number = number_shape(shape)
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
        offsets = np.arange(len(rows) + 1, dtype=np.int32) * np.int32(len(kept))
        strings = pa.StringArray.from_buffers(len(rows), pa.py_buffer(offsets), pa.py_buffer(text))
        magnitudes = strings.cast(pa.float64()).to_numpy()
        result[rows] = 0 - magnitudes if number.sign in ("-", "(") else magnitudes
    return result
