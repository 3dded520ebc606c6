"""A value's shape is its text with every digit made a 9: `$1,204.50` has the shape `$9,999.99`.

A column of millions of numbers or dates has only a handful of shapes. So every value can have its say in
the column's type, and be converted, while Python looks at each shape just once.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

_ZERO, _NINE = np.uint8(ord("0")), np.uint8(ord("9"))
_DIGITS = str.maketrans("012345678", "9" * 9)
MOST_SHAPES = 5_000  # a column with more is text

_PLACEHOLDER = re.compile(
    r"[-–—−－―ー_.…:?*/]{1,5}|#[a-z/ 9]+[!?]?|#[¡¿]?[\w/]+[!?]|#н/д|#+|\\n|"
    r"[(<\[]?(n ?[./]? ?a\.?|n[./] ?[cdv]\.?|s/d|k\. ?a\.|н/д|nan|nat|null|none|nil|"
    r"missing|unknown|blank|empty|undefined|no data|not (available|applicable|reported|set)|"
    r"0999-99-99( 99:99:99)?|tb[acd]|[无無]|暂无|空|未知|なし|不明|없음)[)>\]]?",
    re.IGNORECASE,
)
# What programs write for a missing value. Unlike `NA`, `None` or `-`, these mean nothing else in text.
NULL_MARKERS = frozenset({"N/A", "n/a", "#N/A", "NULL", "null", "(null)", "NaN", "\\N", "<NA>"})


def is_placeholder(shape: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(shape))


def shape_of(value: str) -> str:
    """A zero that opens the value, or follows its sign, stays: it tells 007 from 7 and 0,123 from 1,123."""
    shape = value.translate(_DIGITS)
    if value.startswith("0"):
        return "0" + shape[1:]
    if value[1:2] == "0" and shape[0] != "9" and value[0].isascii():
        return shape[0] + "0" + shape[2:]
    return shape


@dataclass
class Shapes:
    distinct: pa.Array
    codes: np.ndarray  # for each row, its place in `distinct`; one past the end for a null

    @classmethod
    def of(cls, values: pa.Array) -> "Shapes":
        offsets, data = _buffers(values)
        shaped = np.maximum(data, (data - _ZERO < 10) * _NINE)
        if len(data):
            first = np.minimum(offsets[:-1], len(data) - 1)
            opens = data[first]
            shaped[first[opens == _ZERO]] = _ZERO
            second = first[(opens - _ZERO > 9) & (np.diff(offsets) > 1)] + 1
            shaped[second[data[second] == _ZERO]] = _ZERO
        validity = values.is_valid().buffers()[1] if values.null_count else None
        buffers = [validity, pa.py_buffer(offsets), pa.py_buffer(shaped)]
        encoded = pa.Array.from_buffers(pa.string(), len(values), buffers).dictionary_encode()
        return cls(encoded.dictionary, encoded.indices.fill_null(len(encoded.dictionary)).to_numpy())

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.distinct))[: len(self.distinct)]

    def shape_counts(self) -> Counter[str] | None:
        """How often each shape occurs; None when there are too many for anything but text."""
        if len(self.distinct) > MOST_SHAPES:
            return None
        return +Counter(dict(zip(self.distinct.to_pylist(), self.counts().tolist(), strict=True)))

    def rows_with(self, chosen: pa.Array) -> np.ndarray:
        """Spread a mask over the distinct shapes to the rows."""
        return np.append(chosen.to_numpy(zero_copy_only=False), False)[self.codes]


def by_shape(values: pa.Array) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each shape, its rows, and their bytes as a matrix: one shape has one length and one layout."""
    shapes = Shapes.of(values)
    order = np.argsort(shapes.codes.astype(np.min_scalar_type(len(shapes.distinct))), kind="stable")
    offsets, data = _buffers(values.take(pa.array(order)))
    start = 0
    for shape, count in zip(shapes.distinct.to_pylist(), shapes.counts().tolist(), strict=True):
        end = start + count
        yield shape, order[start:end], data[offsets[start] : offsets[end]].reshape(count, -1)
        start = end


def byte_span(shape: str, span: tuple[int, int]) -> slice:
    return slice(len(shape[: span[0]].encode()), len(shape[: span[1]].encode()))


def whole_numbers(digits: np.ndarray) -> np.ndarray:
    """The number that each row of a matrix of digit characters spells."""
    result = np.zeros(len(digits), np.int64)
    for column in digits.T:
        result *= 10
        result += column - _ZERO
    return result


def _buffers(values: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, data = values.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(values) + 1, values.offset * 4)
    return bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
