"""Make a chart readable before it is rendered: tick labels, grid, legend and very dense lines."""

import math
from collections.abc import Set

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryLocator
from matplotlib.container import BarContainer
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, ScalarFormatter

_MIDNIGHT = " 00:00:00"
_CHARACTERS_AN_INCH = 11
_SLANTED_LABELS_AN_INCH = 4
_LEGIBLE_LABELS_AN_INCH = 20  # at most, in the smallest type
_MAX_LINE_PIXELS = 2_000_000  # enough to cover a whole chart several times
_SHORT_PIXELS = 10
_MANY_POINTS = 5000
# The names by which code sets a thing. A chart cannot tell such a wish from a default of pandas.
_LABEL_ANGLE = {"rot", "rotation", "labelrotation", "set_rotation", "autofmt_xdate"}
_NUMBER_STYLE = {"ticklabel_format", "ScalarFormatter"}


class _Thousands(ScalarFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        text = super().__call__(x, pos)
        return self.fix_minus(f"{x:,.{len(text.partition('.')[2])}f}") if text else text


def tidy_axes(axes: Axes, named: Set[str] = frozenset()) -> None:
    """Only what the code, which holds the words in `named`, has left open."""
    if axes.name != "rectilinear":
        return
    for axis in () if named & _NUMBER_STYLE else (axes.xaxis, axes.yaxis):
        _separate_thousands(axis)
    for axis, pixels in ((axes.xaxis, axes.bbox.width), (axes.yaxis, axes.bbox.height)):
        _space_out_text(axis, pixels / axes.figure.dpi)
    if "grid" not in named:
        _fit_grid(axes)
    for line in axes.lines:  # pandas ends a time axis on the last point, through the middle of its marker
        if line.get_marker() == "o" and _inside_view(axes, line):
            line.set_clip_on(False)
    _move_legend_off_bars(axes)
    is_ticked = bool(named & {"set_xticks", "set_xticklabels"})
    if isinstance(axes.xaxis.get_major_locator(), FixedLocator | StrCategoryLocator) and not is_ticked:
        _fit_categories(axes, may_turn=not named & _LABEL_ANGLE)


def _fit_grid(axes: Axes) -> None:
    if any(isinstance(bars, BarContainer) and bars.orientation == "horizontal" for bars in axes.containers):
        axes.grid(False, axis="y")
        axes.grid(True, axis="x")
    if axes.images or any(type(collection).__name__ == "QuadMesh" for collection in axes.collections):
        axes.grid(False)


def _inside_view(axes: Axes, line: Line2D) -> bool:
    points, view = np.asarray(line.get_xydata()), axes.viewLim
    return not ((points < view.min) | (points > view.max)).any()


def _move_legend_off_bars(axes: Axes) -> None:
    legend = axes.get_legend()
    if not legend or legend._loc or legend._bbox_to_anchor:  # type: ignore[attr-defined]  # it was placed
        return
    if len(legend.get_texts()) > 2 and axes.containers and len(axes.figure.axes) == 1:
        legend.set_loc("upper left")
        legend.set_bbox_to_anchor((1, 1))


def _separate_thousands(axis: Axis) -> None:
    low, high = sorted(axis.get_view_interval())
    may_be_years = low > 1000 and high < 2500
    if (
        type(axis.get_major_formatter()) is ScalarFormatter
        and 1000 <= max(-low, high) < 1e15
        and not may_be_years
    ):
        formatter = _Thousands(useOffset=False, useMathText=False)
        formatter.set_scientific(False)
        axis.set_major_formatter(formatter)


def _space_out_text(axis: Axis, inches: float) -> None:
    """matplotlib labels every distinct text, which for thousands is a black smear that takes minutes."""
    if isinstance(axis.get_major_locator(), StrCategoryLocator):
        places = axis.get_majorticklocs()
        if len(places) > inches * _LEGIBLE_LABELS_AN_INCH:
            every = math.ceil(len(places) / (inches * _SLANTED_LABELS_AN_INCH))
            axis.set_major_locator(FixedLocator(list(places[::every])))


def _fit_categories(axes: Axes, may_turn: bool) -> None:
    """Level if they fit, else slanted; and of a long run of dates or numbers, only every few."""
    places = list(axes.xaxis.get_majorticklocs())
    labels = list(map(str, axes.xaxis.get_major_formatter().format_ticks(places)))
    # For a line over text, pandas leaves blank ticks between the points and wrongly labelled ones outside.
    low, high = sorted(axes.get_xlim())
    shown = [n for n, label in enumerate(labels) if label and low <= places[n] <= high]
    if not shown or not axes.xaxis.get_major_ticks(1)[0].label1.get_visible():
        return
    places, labels = [places[n] for n in shown], [labels[n] for n in shown]
    if all(label.endswith(_MIDNIGHT) for label in labels):
        labels = [label.removesuffix(_MIDNIGHT) for label in labels]
    inches = axes.bbox.width / axes.figure.dpi
    crowding = math.ceil(len(labels) / (inches * _SLANTED_LABELS_AN_INCH))
    if crowding > 1 and all(label[:1].isdigit() for label in labels):
        places, labels, crowding = places[::crowding], labels[::crowding], 1
    widest = max(sum(1 if letter < "\u2e80" else 2 for letter in label) for label in labels)
    if not may_turn:
        axes.set_xticks(places, labels)
    elif (widest + 1) * len(labels) <= inches * _CHARACTERS_AN_INCH * 1.15:
        axes.set_xticks(places, labels, rotation=0, ha="center")
    elif crowding > 1:
        axes.set_xticks(places, labels, rotation=90, ha="center")
    else:
        axes.set_xticks(places, labels, rotation=40, ha="right", rotation_mode="anchor")


def thin_lines(axes: Axes) -> None:
    """A line that zigzags through a whole table covers the same pixels many times, which takes minutes."""
    crowded = [line for line in axes.lines if len(np.asarray(line.get_xydata())) > _MANY_POINTS]
    for line in crowded:
        _thin_line(line, _MAX_LINE_PIXELS / len(crowded))


def _thin_line(line: Line2D, max_pixels: float) -> None:
    """Leave out some long segments. Every point stays, and every segment to a peak or a dip."""
    points = np.asarray(line.get_xydata())
    assert line.axes
    line.axes.get_xlim()  # settles the limits, and so the transform
    pixels = line.get_transform().transform(points)
    lengths = np.hypot(*np.diff(pixels, axis=0).T)
    long = np.flatnonzero(np.isfinite(lengths) & (lengths > _SHORT_PIXELS))
    if (every := math.ceil(lengths[long].sum() / max_pixels)) < 2:
        return
    outline = _outline(pixels, line.axes.bbox.intervalx)
    # At random, since every n-th segment could be the same one of a pattern that repeats.
    spare = np.random.default_rng(0).integers(every, size=len(long)) > 0
    dropped = long[spare & ~outline[long] & ~outline[long + 1]]
    line.set_data(*np.insert(points, dropped + 1, np.nan, axis=0).T)


def _outline(pixels: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Marks the highest and the lowest point in each column of pixels."""
    drawn = np.flatnonzero(np.isfinite(pixels).all(axis=1))
    columns = pixels[drawn, 0].clip(across[0] - 1, across[1] + 1).astype(int)
    order = np.lexsort((pixels[drawn, 1], columns))
    firsts = np.flatnonzero(np.diff(columns[order], prepend=columns.min() - 1))
    marks = np.zeros(len(pixels), bool)
    marks[drawn[order[firsts]]] = marks[drawn[order[firsts - 1]]] = True
    return marks
