"""Collect the figures that the code drew, however it showed, saved or closed them, as PNG."""

import contextlib
import io
import logging
import os
import re
import warnings
from collections.abc import Iterable, Set
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager
from matplotlib._pylab_helpers import Gcf
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.container import Container
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from .. import wire
from . import readability, results

Rendered = tuple[wire.Message, bytes]

_DPI = 120
_MIN_DPI = 40
_PALETTE = "3b6ea5 e08e45 4c9f70 c8553d 8367a8 5bb0ba d4b13f 8c6d5a d184a8 7a8591"
_INK = "#2b3440"
_STYLE: dict[Any, Any] = {
    "agg.path.chunksize": 500,  # Agg refuses a line through every row of a large table in one piece
    "axes.axisbelow": True,
    "axes.edgecolor": "#b8bfc7",
    "axes.formatter.limits": (-5, 15),
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.labelcolor": _INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlepad": 10,
    "axes.titlesize": 13,
    "date.converter": "concise",
    "figure.dpi": _DPI,
    "figure.figsize": (8, 4.5),
    "figure.max_open_warning": 0,
    "grid.color": "#e6e9ed",
    "legend.edgecolor": "none",
    "lines.linewidth": 2,
    "lines.markersize": 5,
    "text.color": _INK,
    "xtick.color": "#5a6572",
    "ytick.color": "#5a6572",
}
_SPACING = {"subplots_adjust", "hspace", "wspace"}
_save = Figure.savefig


def chinese_font() -> str | None:
    """A sandbox has matplotlib's own fonts, and at most one other, which is there for Chinese."""
    return next(
        (f.fname for f in font_manager.fontManager.ttflist if f.fname.startswith("/usr/share/")), None
    )


def set_style() -> None:
    plt.rcParams.update(_STYLE)
    plt.rcParams["axes.prop_cycle"] = plt.cycler(color=[f"#{colour}" for colour in _PALETTE.split()])
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    if font := chinese_font():
        _fall_back_to(font)


def _fall_back_to(font: str) -> None:
    """Make it the last resort of every text, since code often names a font of its own that is not here."""
    manager: Any = font_manager.fontManager
    find, found = manager._find_fonts_by_props, {}

    def with_fallback(properties: Any, *args: Any, **kwargs: Any) -> list[str]:
        key = (hash(properties), *plt.rcParams["font.sans-serif"])  # one chart asks a hundred times
        if key not in found:
            found[key] = [*find(properties, *args, **kwargs), font]
        return found[key]

    manager._find_fonts_by_props = with_fallback


class FigureCollector:
    """Patches pyplot so that showing, saving or closing a figure keeps it for the report."""

    def __init__(self) -> None:
        self._kept: list[Figure | Rendered] = []
        self._overflowed = False
        self._named: Set[str] = frozenset()
        close, clear = plt.close, Figure.clf

        def keep_and_close(*args: Any, **kwargs: Any) -> None:
            self.keep(_open_figures())
            close(*args, **kwargs)

        def keep_for_saving(figure: Figure, fname: Any, *args: Any, **kwargs: Any) -> None:
            self.keep([figure])
            if not isinstance(fname, str | os.PathLike):  # a file would be wiped unread
                _save(figure, fname, *args, **kwargs)

        def draw_and_clear(figure: Figure, *args: Any, **kwargs: Any) -> None:
            self.keep([figure])
            if figure in self._kept and not _is_blank(figure):
                self._kept[self._kept.index(figure)] = render(figure, self._named)
            clear(figure, *args, **kwargs)

        replacements = (
            (plt, "close", keep_and_close),
            (plt, "show", lambda *_, **__: keep_and_close("all")),  # as in a notebook: what follows is new
            (plt, "clf", lambda: draw_and_clear(plt.gcf())),
            (Figure, "show", lambda figure, *_, **__: self.keep([figure])),
            (Figure, "savefig", keep_for_saving),
            (Figure, "clf", draw_and_clear),
        )
        for owner, name, replacement in replacements:
            setattr(owner, name, replacement)

    def heed(self, code: str) -> None:
        """What the code sets, by any of matplotlib's names for it, is not tidied."""
        self._named = frozenset(re.findall(r"\w+", code))

    def keep(self, figures: Iterable[Figure]) -> None:
        for figure in figures:
            if figure.axes and figure not in self._kept:
                self._append(figure)

    def add(self, described: Rendered) -> None:
        self.keep(_open_figures())  # so that the charts stay in the code's order
        self._append(described)

    def _append(self, chart: Figure | Rendered) -> None:
        if len(self._kept) < wire.MAX_CHARTS:
            self._kept.append(chart)
        else:
            self._overflowed = True

    def collect(self) -> list[Rendered]:
        self.keep(_open_figures())
        if self._overflowed:
            warnings.warn(f"Only the first {wire.MAX_CHARTS} charts are kept.", stacklevel=1)
        return [
            render(kept, self._named) if isinstance(kept, Figure) else kept
            for kept in self._kept or _open_figures()[:1]
        ]


def is_drawing(value: Any) -> bool:
    """Whether this is what a plotting call returns, such as the Text from `plt.title`."""
    if isinstance(value, Artist | Container) or type(value).__module__.startswith(
        ("matplotlib.", "seaborn.")
    ):
        return True
    if isinstance(value, np.ndarray) and value.dtype == object:
        return value.size > 0 and isinstance(value.flat[0], Artist)
    return isinstance(value, list | tuple) and any(map(is_drawing, value[:3]))


def figures_in(value: Any) -> list[Figure]:
    values = value.values() if isinstance(value, dict) else [value]
    return [
        item.figure for item in values if isinstance(item, Figure | Axes) and isinstance(item.figure, Figure)
    ]


def render(figure: Figure, named: Set[str] = frozenset()) -> Rendered:
    dpi = min(_DPI, (wire.MAX_IMAGE_SIDE - 1) // max(figure.get_size_inches()))
    if dpi < _MIN_DPI:
        raise results.TooLarge
    for axes in figure.axes:
        with contextlib.suppress(Exception):  # an untidy chart is better than none
            readability.thin_lines(axes)
            readability.tidy_axes(axes, named)
    if len(figure.axes) == 1 and figure.axes[0].xaxis.get_ticks_position() == "bottom":
        figure.axes[0]._autotitlepos = False  # type: ignore[attr-defined]  # saves measuring all ticks twice
    image = io.BytesIO()
    with warnings.catch_warnings(), plt.rc_context({"savefig.bbox": None}):
        warnings.filterwarnings("ignore", ".*([Tt]ight.layout|layout has changed|can be slow)")
        engine = figure.get_layout_engine()
        if (engine is None or engine.adjust_compatible) and not named & _SPACING:
            figure.tight_layout()
            figure.set_layout_engine(None)  # or saving would draw twice
        _save(figure, image, format="png", dpi=dpi, pil_kwargs={"compress_level": 2})
    if image.tell() > wire.MAX_IMAGE_BYTES:
        raise results.TooLarge
    titles = (axes.get_title(side) for axes in figure.axes for side in ("center", "left"))
    title = figure.get_suptitle() or next(filter(None, titles), "")
    return {"title": results.clean_text(title[:300]), "blank": _is_blank(figure)}, image.getvalue()


def _open_figures() -> list[Figure]:
    return [manager.canvas.figure for manager in sorted(Gcf.get_all_fig_managers(), key=lambda m: m.num)]


def _is_blank(figure: Figure) -> bool:
    return not any(map(_has_data, figure.axes))


def _has_data(axes: Axes) -> bool:
    def any_point(points: Any) -> bool:
        points = np.ma.filled(np.ma.asarray(points, dtype=float), np.nan).reshape(-1, 2)
        return bool(np.isfinite(points).all(axis=1).any())

    def has_marks(collection: Any) -> bool:
        if collection.get_array() is not None:
            return np.ma.masked_invalid(collection.get_array()).count() > 0
        return any_point(collection.get_offsets()) and len(collection.get_paths()) > 0

    # pandas draws a missing value as a bar of no height.
    areas = (p.get_width() * p.get_height() if isinstance(p, Rectangle) else 1 for p in axes.patches)
    return (
        bool(axes.images or axes.tables)
        or any(area and np.isfinite(area) for area in areas)
        or any(any_point(line.get_xydata()) for line in axes.lines)
        or any(map(has_marks, axes.collections))
    )
