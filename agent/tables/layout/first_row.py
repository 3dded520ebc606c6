"""Decides whether a row is a header or data, where no column of numbers or dates shows it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from agent.tables.names import words

FirstRow = Literal["header", "record"]

_MANY = 10
_ADDRESS = re.compile(r"\S@\S+\.\w|://")
# `Name,City` over `Ann,Oslo` differs in nothing but meaning. A word missing here costs only a question.
_FIELD_WORDS = frozenset(
    re.findall(
        r"\w+",
        "name first last full id code key value label title type category status description comment "
        "text question answer email address city country region department team customer product item "
        "company date term 姓名 名称 名前",
    )
)


def is_address(cell: str) -> bool:
    return bool(_ADDRESS.search(cell))


def names_a_field(cell: str) -> bool:
    return bool(words(cell)) and words(cell) <= _FIELD_WORDS and not is_address(cell)


def judge_first_row(cells: Sequence[str], body: Sequence[Sequence[str]]) -> FirstRow | None:
    """What the row is, by how each cell compares with those below it; None if nothing shows."""
    body = [row for row in body if list(row) != list(cells)]
    columns = [
        (cell.strip(), [value for row in body if at < len(row) and (value := row[at].strip())])
        for at, cell in enumerate(cells)
    ]
    columns = [(cell, below) for cell, below in columns if cell and below]
    if any(_is_one_of(cell, below) for cell, below in columns):
        return "record"
    # Any record may be the odd one out among a few. Among many, that it comes first is no chance.
    if any(len(below) >= _MANY and _stands_out(cell, below) for cell, below in columns):
        return "header"
    if any(cell in below or is_worded_like(cell, below) for cell, below in columns):
        return None
    signs = sum(
        names_a_field(cell) or _stands_out(cell, below) or _lacks_capital(cell, below)
        for cell, below in columns
    )
    other_case = len(columns) > 1 and all(_case(cell) not in map(_case, below) for cell, below in columns)
    addresses = any(all(map(is_address, below)) for _, below in columns)
    return "header" if signs * 2 > len(columns) or other_case or addresses else None


def is_worded_like(cell: str, below: Sequence[str]) -> bool:
    """`Ann Lee` over `Bo Ng` and `Cy Wu`: several words with capitals, as most of those below have."""

    def is_proper(value: str) -> bool:
        return len(parts := value.split()) > 1 and parts[0].istitle() and parts[-1].istitle()

    return is_proper(cell) and not words(cell) & _FIELD_WORDS and sum(map(is_proper, below)) * 2 > len(below)


def _is_one_of(cell: str, below: list[str]) -> bool:
    """An address over addresses, or a long code over codes of its pattern."""
    if is_address(cell):
        return sum(map(is_address, below)) * 2 > len(below)
    coded = len(re.findall(r"\d", cell)) > 2 and bool(re.search(r"[^\W\d]", cell))
    return coded and len(below) > 1 and {_pattern(value) for value in below} == {_pattern(cell)}


def _stands_out(cell: str, below: list[str]) -> bool:
    if all(map(is_address, below)) or (
        len(below) > 1 and not re.search(r"\d", cell) and all(re.search(r"\d", value) for value in below)
    ):
        return True
    counts = Counter(below)
    # Where hardly a value occurs just once, a record would not bring a new one.
    closed = len(below) >= _MANY and sum(count == 1 for count in counts.values()) * 50 < len(below)
    spelt_as_code = bool(re.search("[a-z]_[a-z]", cell)) and not any("_" in value for value in below)
    shorter = len(below) > 2 and len(cell) * 3 < min(map(len, below))
    return (closed and cell not in counts) or spelt_as_code or shorter


def _lacks_capital(cell: str, below: list[str]) -> bool:
    return cell[0].islower() and all(value[0].isupper() for value in below)


def _pattern(value: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d", "9", value))


def _case(value: str) -> tuple[bool, bool]:
    return value[0].islower(), value.isupper()
