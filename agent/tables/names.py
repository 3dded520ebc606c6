"""Cleans and numbers the names of tables and columns, and recognizes names of identifiers."""

import re
from collections.abc import Iterable

_ENDING = re.compile(r"(?<=.)(\.[a-z][a-z0-9]{1,6})?(\.gz)?$", re.IGNORECASE)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff\ud800-\udfff]")


def tidy(name: str) -> str:
    return " ".join(_INVISIBLE.sub("", name).split())


def stem(file_name: str) -> str:
    return tidy(_ENDING.sub("", re.split(r"[/\\]", file_name)[-1], count=1)) or "table"


def extension(file_name: str) -> str:
    """`csv` for both sales.csv and sales.csv.gz."""
    found = _ENDING.search(file_name)
    return (found[1] or "")[1:].lower() if found else ""


def unique(names: Iterable[str]) -> list[str]:
    """Number the repeats. SQL ignores case, so names that differ only in case are repeats too."""
    names = list(names)
    taken = {name.casefold() for name in names}
    last_number: dict[str, int] = {}
    result = []
    for name in names:
        key = name.casefold()
        if key in last_number:
            while f"{key}_{last_number[key]}" in taken:
                last_number[key] += 1
            name = f"{name}_{last_number[key]}"
            taken.add(name.casefold())
        last_number.setdefault(key, 2)
        result.append(name)
    return result


def words(name: str) -> set[str]:
    """`orderDate` and `order_date` both give `order` and `date`."""
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_identifier(name: str) -> bool:
    """Whether a column's name says that its values label things, rather than measure them."""
    marks = {"id", "key", "code", "sku", "no", "nr", "ref", "zip", "postcode", "plz", "isbn", "ean", "year"}
    marks |= {"upc", "barcode", "tel", "fax"}
    return bool(words(name) & marks or re.search(r"(?i)\w number$|phone|编号|代码|单号", name))
