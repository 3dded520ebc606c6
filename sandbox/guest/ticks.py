"""Make an axis readable, where the code left it as matplotlib or pandas made it."""

import math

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


class _Thousands(ScalarFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        text = super().__call__(x, pos)
        return self.fix_minus(f"{x:,.{len(text.partition('.')[2])}f}") if text else text


def tidy(axes: Axes) -> None:
    if axes.name != "rectilinear":
        return
    for axis in (axes.xaxis, axes.yaxis):
        _separate_thousands(axis)
    for axis, pixels in ((axes.xaxis, axes.bbox.width), (axes.yaxis, axes.bbox.height)):
        _space_out_text(axis, pixels / axes.figure.dpi)
    if any(isinstance(bars, BarContainer) and bars.orientation == "horizontal" for bars in axes.containers):
        axes.grid(False, axis="y")
        axes.grid(True, axis="x")
    if axes.images or any(type(collection).__name__ == "QuadMesh" for collection in axes.collections):
        axes.grid(False)
    for line in axes.lines:  # pandas ends a time axis on the last point, through the middle of its marker
        if line.get_marker() == "o" and _inside_view(axes, line):
            line.set_clip_on(False)
    _move_legend_off_bars(axes)
    if isinstance(axes.xaxis.get_major_locator(), FixedLocator | StrCategoryLocator):
        _fit_categories(axes)


def _inside_view(axes: Axes, line: Line2D) -> bool:
    points, view = np.asarray(line.get_xydata()), axes.viewLim
    return not ((points < view.min) | (points > view.max)).any()


def _move_legend_off_bars(axes: Axes) -> None:
    legend = axes.get_legend()
    if legend and len(legend.get_texts()) > 2 and axes.containers and len(axes.figure.axes) == 1:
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


def _fit_categories(axes: Axes) -> None:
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
    if (widest + 1) * len(labels) <= inches * _CHARACTERS_AN_INCH * 1.15:
        axes.set_xticks(places, labels, rotation=0, ha="center")
    elif crowding > 1:
        axes.set_xticks(places, labels, rotation=90, ha="center")
    else:
        axes.set_xticks(places, labels, rotation=40, ha="right", rotation_mode="anchor")
