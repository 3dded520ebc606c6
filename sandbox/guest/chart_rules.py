"""What makes a chart's description fit to draw, for the guest and the host alike. Standard library only."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

Kind = Literal["bar", "stacked bar", "line", "area", "scatter", "histogram", "heat map", "pie"]
KINDS: tuple[Kind, ...] = get_args(Kind)
MOST_ROWS = 5000
MOST_COLUMNS = 30
MOST_SERIES = 20

Columns = Mapping[str, Sequence[Any]]


def holds_numbers(values: Sequence[Any]) -> bool:
    return all(value is None or type(value) in (int, float) for value in values)


def problem(columns: Columns, kind: str, x: str, y: Sequence[str], color: str | None) -> str:
    """Why it cannot be drawn, or would mislead. Empty if it is sound."""
    if kind not in KINDS:
        return f"The kind must be one of: {', '.join(KINDS)}."
    if absent := [name for name in (x, *y, color) if name is not None and name not in columns]:
        return f"The table has no column {absent[0]!r}."
    if len(columns[x]) > MOST_ROWS:
        return f"A chart takes up to {MOST_ROWS:,} rows. Aggregate first, or draw it with matplotlib."
    if not y and kind != "histogram":
        return "Name the column for y."
    if kind == "heat map" and len(y) == 1:
        if color is None:
            return "A heat map needs a column of numbers for its colour."
        labels, numbers = [x, *y], [color]
    else:
        if len(y) > 1 and (color or kind in ("pie", "histogram")):
            return "Take one column for y."
        if (coloured := x if kind == "pie" else color) and len(set(columns[coloured])) > MOST_SERIES:
            return f"{coloured!r} has over {MOST_SERIES} different values, which colours cannot tell apart."
        labels = [x, color] if color and kind != "pie" else [x]
        numbers = [x, *y] if kind == "histogram" else list(y)
    if text := [name for name in numbers if not holds_numbers(columns[name])]:
        return f"{text[0]!r} must hold numbers for this kind of chart."
    if kind == "pie" and any(value and value < 0 for value in columns[y[0]]):
        return "A pie cannot show a value below zero."
    keys = set(zip(*(columns[name] for name in labels), strict=True))
    if kind not in ("scatter", "histogram") and len(keys) < len(columns[x]):
        return (
            f"Several rows have the same {' and '.join(labels)}. Aggregate them, or colour by what differs."
        )
    return ""
