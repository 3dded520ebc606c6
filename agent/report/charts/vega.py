"""A described chart as a Vega-Lite spec. The user's names are never its fields."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

from agent.messages import Language, clipped
from agent.report.results import format_value, is_identifier
from sandbox.contract import DescribedChart
from sandbox.guest.chart_rules import holds_numbers

Spec = dict[str, Any]

# Each has its colours, and a scheme for heat maps.
PALETTES = {
    "Standard": ("3b6ea5 e08e45 4c9f70 c8553d 8367a8 5bb0ba d4b13f 8c6d5a d184a8 7a8591", "blues"),
    "Green": ("0f8a7e 8cc269 2f5d8a e0b84c 5fc0c9 4d7c3a 9a8fc4 c47a4a 7a8591 c9d66b", "greens"),
    "Warm": ("c8553d f0a04b 8c3b5c e3c55a 7a5c45 e58f8f 5b7a8c b5a27a 9c6bb0 4c8c6b", "oranges"),
    "Colour-blind": ("0072b2 e69f00 009e73 d55e00 cc79a7 56b4e9 f0e442 777777", "cividis"),
}
_ISO_TIME = re.compile(r"\d{4}-(0[1-9]|1[0-2])(-[0-3]\d(T[\d:.]+)?)?")
_CONTINUOUS = ("line", "area", "scatter")
_FEW_POINTS = 40
_LABEL_ROOM = 75  # characters, side by side under the bars


def is_time(values: Sequence[Any]) -> bool:
    present = [value for value in values if value is not None]
    return bool(present) and all(isinstance(value, str) and _ISO_TIME.fullmatch(value) for value in present)


def vega_lite(chart: DescribedChart, language: Language = Language.EN, *, live: bool = False) -> Spec:
    """`live` adds what only a browser shows: values on hover, and zoom."""
    rows, names = _long_rows(chart, language)
    draw = {"pie": _pie, "heat map": _heat_map, "histogram": _histogram}.get(chart.kind, _along_x)
    spec = draw(chart, rows, names) | {
        "data": {"values": rows},
    }
    if lines := textwrap.wrap(chart.title, 38 if live else 70):
        spec["title"] = {"text": lines}
    spec.setdefault("height", 260 if live else 300)
    colours = [f"#{each}" for each in _palette(chart)[0].split()]
    series = len({row["x" if chart.kind == "pie" else "series"] for row in rows})
    separators = {"thousands": language.number(","), "decimal": language.number(".")}
    spec["config"] = {
        "range": {"category": colours if series <= len(colours) else {"scheme": "tableau20"}},
        "mark": {"color": colours[0]},
        "locale": {"number": separators | {"grouping": [3], "currency": ["", ""]}},
        "aria": False,  # its descriptions are expressions that quote the titles
    }
    if live:
        _make_live(spec, chart, names)
    return spec


def _palette(chart: DescribedChart) -> tuple[str, str]:
    return PALETTES.get(chart.palette, PALETTES["Standard"])


def _long_rows(chart: DescribedChart, language: Language) -> tuple[list[Spec], dict[str, str]]:
    """A row for each mark, and the title of each field."""
    columns, xs = chart.columns, chart.columns[chart.x]

    def text(value: Any, name: str) -> str:
        return format_value(value, name, language=language)

    names = {"x": chart.x, "y": chart.y[0] if len(chart.y) == 1 else "", "series": chart.color or ""}
    if chart.kind == "heat map" and len(chart.y) == 1:
        names |= {"y": chart.color or "", "series": chart.y[0]}
    rows = []
    for name in [names["y"]] if len(chart.y) < 2 else chart.y:
        for place, x in enumerate(xs):
            y = columns[name][place] if name else 1
            series = text(columns[names["series"]][place], names["series"]) if names["series"] else name
            label, figure = text(x, chart.x), text(y, name)
            rows.append({"x": x, "y": y, "series": series, "label": label, "figure": figure})
    places = {name: place for place, name in enumerate(dict.fromkeys(row["series"] for row in rows))}
    return [row | {"place": places[row["series"]]} for row in rows], names


def _title(name: str) -> str | None:
    return clipped(name.replace("_", " "), 60) or None


def _labels(field: str, name: str, **more: Any) -> Spec:
    """In the order of the table."""
    return {"field": field, "type": "nominal", "sort": None, "title": _title(name), **more}


def _amounts(field: str, name: str, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": _title(name), **more}


def _by_series(chart: DescribedChart, names: dict[str, str]) -> Spec:
    return {"color": _labels("series", names["series"])} if chart.color or len(chart.y) > 1 else {}


def _along_x(chart: DescribedChart, rows: list[Spec], names: dict[str, str]) -> Spec:
    kind, xs, series = chart.kind, chart.columns[chart.x], _by_series(chart, names)
    labels = list(dict.fromkeys(row["label"] for row in rows))
    is_crowded = (max(map(len, labels), default=0) + 1) * len(labels) > _LABEL_ROOM
    is_run = is_time(xs) or holds_numbers(xs)
    x = _labels("label", chart.x, axis={"labelAngle": -45 if is_crowded else 0, "labelOverlap": is_run})
    if kind in _CONTINUOUS and holds_numbers(xs):
        x, points = _amounts("x", chart.x, scale={"zero": False}, axis={}), sorted(set(xs) - {None}, key=str)
        if all(is_identifier(value, chart.x) for value in points):  # such as years, which have no halves
            x["axis"] = {"format": "d"} | ({"values": points} if len(points) <= _FEW_POINTS else {})
    elif kind in _CONTINUOUS and is_time(xs):
        x = _time_axis(chart, rows)
    elif is_time(xs) and {len(label) for label in labels} == {7} and labels == sorted(labels):
        first, last = (12 * int(each[:4]) + int(each[5:]) - 1 for each in (labels[0], labels[-1]))
        x["scale"] = {
            "domain": [f"{n // 12:04}-{n % 12 + 1:02}" for n in range(first, last + 1)]
        }  # a gap shows
    y = _amounts("y", names["y"], stack="zero" if kind in ("stacked bar", "area") else None)
    if kind == "scatter":
        y["scale"] = {"zero": False}
    mark = {
        "line": {"type": "line", "point": len(labels) <= _FEW_POINTS},
        "area": {"type": "area", "opacity": 0.85},
        "scatter": {"type": "circle", "size": 45, "opacity": 0.7},
    }.get(kind, {"type": "bar"})
    spec: Spec = {"mark": mark, "encoding": {"x": x, "y": y, **series}}
    lies_down = kind.endswith("bar") and is_crowded and not is_run
    if lies_down:
        spec["encoding"] |= {
            "x": y,
            "y": x | {"axis": {"labelLimit": 220, "labelOverlap": len(labels) > 300}},
        }
        bars = len(rows) if kind == "bar" else len(labels)
        spec["height"] = min(max(22 * bars, 160), max(900, 13 * len(labels)), 4000)
    if series and kind == "bar":
        spec["encoding"]["yOffset" if lies_down else "xOffset"] = {"field": "series", "sort": None}
    elif series and kind in ("stacked bar", "area"):
        spec["encoding"]["order"] = {"field": "place", "type": "quantitative"}
    return spec


def _time_axis(chart: DescribedChart, rows: list[Spec]) -> Spec:
    """In UTC, so that the reader's own zone moves no date."""
    longest = max(len(row["x"] or "") for row in rows)
    for row in rows:
        row["x"] = row["x"] and row["x"] + "0000-01-01T00:00:00"[len(row["x"]) :] + "Z"
    is_monthly = all(row["x"][7:] == "-01T00:00:00Z" for row in rows if row["x"])
    pattern = "%Y-%m" if is_monthly else "%Y-%m-%d" if longest <= 10 else "%Y-%m-%d %H:%M"
    axis: Spec = {"format": pattern, "labelOverlap": True, "labelSeparation": 8, "grid": False}
    if len(moments := sorted({row["x"] for row in rows if row["x"]})) <= _FEW_POINTS:
        axis["values"] = moments  # ticks between them would repeat their labels
    return {
        "field": "x",
        "type": "temporal",
        "scale": {"type": "utc"},
        "title": _title(chart.x),
        "axis": axis,
    }


def _histogram(chart: DescribedChart, rows: list[Spec], names: dict[str, str]) -> Spec:
    x, y = _amounts("x", chart.x, bin={"maxbins": 30}), _amounts("y", names["y"], aggregate="sum")
    return {"mark": {"type": "bar"}, "encoding": {"x": x, "y": y, **_by_series(chart, names)}}


def _heat_map(chart: DescribedChart, rows: list[Spec], names: dict[str, str]) -> Spec:
    """With several columns for y, the table is drawn as it lies."""
    across, down = _labels("label", chart.x), _labels("series", names["series"])
    if len(chart.y) > 1:
        across, down = down, across
    for each in (across, down):  # a gap must not move a label to the end
        each["scale"] = {"domain": list(dict.fromkeys(row[each["field"]] for row in rows))}
    if holds_numbers(xs := chart.columns[chart.x]) and None not in xs:
        order = dict.fromkeys(row["label"] for row in sorted(rows, key=lambda row: row["x"]))
        (down if len(chart.y) > 1 else across)["scale"] = {"domain": list(order)}
    labels = across["scale"]["domain"]
    is_level = (max(map(len, labels), default=0) + 1) * len(labels) <= _LABEL_ROOM
    across["axis"] = {"labelAngle": 0 if is_level else -45, "labelOverlap": True}
    shade = _amounts("y", names["y"], scale={"scheme": _palette(chart)[1]})
    height = min(max(22 * len(down["scale"]["domain"]), 160), 700)
    return {"mark": {"type": "rect"}, "encoding": {"x": across, "y": down, "color": shade}, "height": height}


def _pie(chart: DescribedChart, rows: list[Spec], names: dict[str, str]) -> Spec:
    for place, row in enumerate(rows):
        row["place"] = place
    encoding = {"theta": _amounts("y", names["y"]), "color": _labels("label", chart.x)}
    return {"mark": {"type": "arc"}, "encoding": encoding | {"order": _amounts("place", "")}}


def _make_live(spec: Spec, chart: DescribedChart, names: dict[str, str]) -> None:
    def title(name: str) -> str:
        # A tooltip's titles do go into an expression, and it gives "title" and "image" meanings of their own.
        return re.sub(r"""["'\\]""", "’", _title(name) or "") + ":"

    spec["autosize"] = {"type": "fit-x", "contains": "padding"}  # the height is the plot's own
    spec["config"]["legend"] = {"orient": "bottom", "columns": 3}  # at the side, it would fill a phone
    encoding = spec["encoding"]
    tips = [
        {"field": "label", "title": title(chart.x)},
        {"field": "figure", "title": title(names["y"] or "value")},
    ]
    if chart.kind == "histogram":
        tips = [
            encoding["x"] | {"title": title(chart.x)},
            encoding["y"] | {"title": title(names["y"] or "rows")},
        ]
    if names["series"] or len(chart.y) > 1:
        tips.insert(1, {"field": "series", "title": title(names["series"] or "series")})
    encoding["tooltip"] = tips
    axes = [axis for axis in "xy" if encoding.get(axis, {}).get("type") in ("quantitative", "temporal")]
    if axes:
        # Without Ctrl, which a pinch sends too, the wheel scrolls the page.
        zoom = {"type": "interval", "encodings": axes, "zoom": "wheel![event.ctrlKey]"}
        spec["params"] = [{"name": "zoom", "select": zoom, "bind": "scales"}]
