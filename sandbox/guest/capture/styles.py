"""The highlights and number formats of a pandas Styler, as plain colours and patterns."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.colors import to_hex

from .. import wire
from . import results

_MOST_HIGHLIGHTS = 20_000
_PROBE = 1234.56789
_NUMBER = re.compile(r"(\D{0,8}?)(\d[\d,]*)(?:\.(\d{1,8}))?(\D{0,8})")


def describe(value: Any, labels: Sequence[pd.Index]) -> list[wire.Message]:
    parts = value.items() if isinstance(value, dict) else [("", value)]
    return [_style(results.name_of(key), part, labels) for key, part in parts if results.is_styler(part)]


def _style(part: str, styler: Any, labels: Sequence[pd.Index]) -> wire.Message:
    shown_rows, shown_columns = results.shown_places(styler)
    flat = list(results.flatten(results.plain(styler).head(1), labels))
    names = dict(zip(shown_columns[::-1], flat[::-1], strict=False))  # the index's columns come first
    places = {row: place for place, row in enumerate(shown_rows)}
    rows: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for (row, column), css in styler._compute().ctx.items():
        said = {name.lower(): str(value).lower().removesuffix("!important").strip() for name, value in css}
        fill = _colour(said.get("background-color") or said.get("background"))
        look = (fill, _colour(said.get("color")), said.get("font-weight") in ("bold", "700"))
        if any(look) and row in places and column in names:
            rows[names[column], *look].append(places[row])
    if len(rows) > _MOST_HIGHLIGHTS:
        raise ValueError(f"A table can have {_MOST_HIGHLIGHTS:,} different highlights. Style fewer cells.")
    fields = ("column", "fill", "color", "bold", "rows")
    highlights = [dict(zip(fields, (*key, cells), strict=True)) for key, cells in rows.items()]
    formats = {}
    for column, name in names.items():
        formatters = {styler._display_funcs.get((row, column)) for row in shown_rows}
        if len(formatters) == 1 and (pattern := _number_format(formatters.pop())):
            formats[name] = pattern
    return {"part": part, "highlights": highlights, "formats": formats}


def _colour(css: str | None) -> str | None:
    with contextlib.suppress(ValueError):
        if css and css.startswith("rgb"):
            red, green, blue, *alpha = map(float, re.findall(r"[\d.]+", css))
            on_white = [1 - (1 - each / 255) * (alpha or [1])[0] for each in (red, green, blue)]
            return to_hex((on_white[0], on_white[1], on_white[2]))
        if css and css != "none":
            return to_hex(css)
    return None


def _number_format(formatter: Callable[[float], Any] | None) -> wire.Message | None:
    """Told from what it makes of one number. None for pandas' own six decimals, or for no pattern."""
    try:
        found = _NUMBER.fullmatch(str(formatter(_PROBE))) if formatter else None
    except Exception:  # it is meant for dates or text
        return None
    if not found or found[0] == f"{_PROBE:.6f}":
        return None
    prefix, whole, fraction, suffix = found.groups("")
    for percent in (False, True) if suffix == "%" else (False,):
        if f"{_PROBE * 100**percent:.{len(fraction)}f}" == f"{whole.replace(',', '')}.{fraction}".rstrip("."):
            pattern = {"decimals": len(fraction), "grouped": "," in whole, "percent": percent}
            return pattern | {"prefix": prefix.removesuffix("+"), "suffix": suffix}
    return None
