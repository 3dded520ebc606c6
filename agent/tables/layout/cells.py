"""Classifies single cells and rows, to find the layout. Column types are decided in `values`."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Literal

from agent.tables.values.dates import date_shape
from agent.tables.values.numbers import number_shape
from agent.tables.values.shapes import is_placeholder, shape_of

CellKind = Literal["empty", "placeholder", "number", "date", "text"]
TYPED = ("number", "date")

# Each is written for both Python and Arrow, and holds for a value's shape as well as for the value.
TOTAL_WORDS = (
    r"(grand |sub[- ]?|sous-)?totals?|totale?s?|totaux|totaal|totalt|(gesamt|zwischen|end)?summe|"
    r"(ins)?gesamt|(gesamt|teil)?ergebnis|sum|summa|suma|soma|somme|overall|all|razem|ogółem|celkem|spolu|"
    r"итого?|всего|разом|(genel |ara )?toplam|yhteensä|i alt|összesen|ukupno|jumlah|σύνολο|tổng( cộng)?|"
    r"รวม|المجموع|الإجمالي|σ|∑"
)
CJK_TOTAL_WORDS = r"[合总總小共累]\s*[计計]|汇总|总和|總和|加總|[総集]計|^[计計]$|합계|소계|총계"
AVERAGE_WORDS = r"average|avg|mean|durchschnitt|mittelwert|moyenne|promedio|平均值?"
REMARK = (
    r"(?i)^(#\s|\*+\s*\w|//|```|©|--|==|page \d|\(?\d[\d,]* (rows?|records?)\b|end of |copyright\b|"
    r"confidential\b|(data )?(sources?|notes?|quelle|fuente|stand)\s*[:：]|(数据)?来源|备?注[:：]|制表|"
    r"(report )?(generated|exported|printed|downloaded|prepared|extracted|created)( on| by| at| from|:| \d))"
)
RULE = r"^[\s:+|]*[-=*_]{2}[-=*_\s:+|]*$"  # a line drawn with characters


def kind_of(cell: str) -> CellKind:
    cell = cell.strip()
    return _kind_of_shape(shape_of(cell[:100])) if cell else "empty"


@lru_cache(maxsize=20_000)
def _kind_of_shape(shape: str) -> CellKind:
    if number_shape(shape):
        return "number"
    if date_shape(shape):
        return "date"
    return "placeholder" if is_placeholder(shape) else "text"


def column_kinds(rows: Sequence[Sequence[str]]) -> list[CellKind]:
    """What most of the values in each column look like."""
    kinds: list[CellKind] = []
    for column in zip_longest(*rows, fillvalue=""):
        counts = Counter(kind for kind in map(kind_of, column) if kind not in ("empty", "placeholder"))
        kinds.append(max(counts, key=lambda kind: (counts[kind], kind in TYPED), default="empty"))
    return kinds


def filled(cells: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def fit(cells: Sequence[str], kinds: Sequence[CellKind]) -> tuple[int, int]:
    """In the columns of numbers and dates: how many cells are of their column's kind, and how many not."""
    pairs = [(kind_of(cell), kind) for cell, kind in zip(cells, kinds, strict=False) if kind in TYPED]
    fitting = sum(found == kind for found, kind in pairs)
    return fitting, sum(found not in ("empty", "placeholder") for found, _ in pairs) - fitting


def contents(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def is_rule(cells: Sequence[str]) -> bool:
    return bool(re.match(RULE, "".join(cells)))


def is_remark(cells: Sequence[str]) -> bool:
    """A line that speaks about the table: `# comment`, `Source: …`, or a `Label:` with its value."""
    used = filled(cells)
    first = cells[used[0]].strip() if used else ""
    return bool(re.match(REMARK, first)) or first.endswith((":", "："))
