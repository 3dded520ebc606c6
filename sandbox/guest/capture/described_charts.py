"""`chart(...)`: a chart as a description in JSON, which the host draws."""

import json
import math
from typing import Any

import numpy as np
import pandas as pd

from .. import chart_rules, wire
from . import results

_KINDS = {kind.replace(" ", ""): kind for kind in chart_rules.KINDS}


def describe(
    frame: Any, kind: str, x: Any, y: Any = None, color: Any = None, title: Any = None
) -> tuple[wire.Message, bytes]:
    frame = results.plain(frame)
    flat = results.flatten(frame if isinstance(frame, pd.DataFrame | pd.Series) else pd.DataFrame(frame))
    kind = _KINDS.get("".join(filter(str.isalpha, str(kind).lower())), kind)
    given = [] if y is None else y if pd.api.types.is_list_like(y) else [y]
    x, y = results.name_of(x), list(map(results.name_of, given))
    color = None if color is None else results.name_of(color)
    if kind == "histogram" and (
        y == [x] or not set(y) <= set(flat)
    ):  # such as "count", which is meant anyway
        y = []
    if kind == "histogram" and not y and len(flat) > chart_rules.MOST_ROWS and {x, color or x} <= set(flat):
        flat, y = _counted(flat, x, color)
    used = [name for name in dict.fromkeys([x, *y, color]) if name in flat]
    # The other columns let the user choose other axes.
    spare = [name for name in flat if name not in used and len(flat) * flat.shape[1] <= 50_000]
    names = [*used, *spare[: max(chart_rules.MOST_COLUMNS - len(used), 0)]]
    rows = flat.head(chart_rules.MOST_ROWS + 1)
    columns = {name: list(map(results.scalar, rows[name].array)) for name in flat if name in names}
    if problem := chart_rules.problem(columns, kind, x, y, color):
        raise ValueError(problem)
    title = results.clean_text(str(title or "")[:300])
    data = json.dumps({"kind": kind, "x": x, "y": y, "color": color, "title": title, "columns": columns})
    if len(data) > wire.MAX_IMAGE_BYTES:
        raise results.TooLarge
    blank = all(value is None for name in y or [x] for value in columns[name])
    return {"title": title, "blank": blank, "described": True}, data.encode()


def _counted(flat: pd.DataFrame, x: str, color: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Counts in steps of a power of ten, so fine that every round edge of a bin is an edge of a step."""
    values = pd.to_numeric(flat[x]).astype(float).replace([np.inf, -np.inf], np.nan)
    room = chart_rules.MOST_ROWS / (flat[color].nunique(dropna=False) if color else 1) - 2
    span = values.max() - values.min()
    step = 10.0 ** math.ceil(math.log10(span / max(room, 1))) if span > 0 else 1.0
    middles = (np.floor((values / step).round(9)) + 0.5) * step
    count = "count" if "count" not in (x, color) else "rows counted"
    groups = flat.assign(**{x: middles})[values.notna()].groupby([x, color] if color else x, dropna=False)
    return groups.size().rename(count).reset_index(), [count]
