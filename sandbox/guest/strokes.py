"""A line that zigzags through a whole table inks the same pixels many times over, which can take minutes."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

_INK_PIXELS = 2_000_000  # enough to cover a whole chart several times
_SHORT_PIXELS = 10
_MANY_POINTS = 5000


def thin(axes: Axes) -> None:
    crowded = [line for line in axes.lines if len(np.asarray(line.get_xydata())) > _MANY_POINTS]
    for line in crowded:
        _thin(line, _INK_PIXELS / len(crowded))


def _thin(line: Line2D, ink: float) -> None:
    """Lift the pen for some of the long strokes. Every point stays, and every stroke to a peak or a dip."""
    points = np.asarray(line.get_xydata())
    assert line.axes
    line.axes.get_xlim()  # settles the limits, and so the transform
    pixels = line.get_transform().transform(points)
    lengths = np.hypot(*np.diff(pixels, axis=0).T)
    long = np.flatnonzero(np.isfinite(lengths) & (lengths > _SHORT_PIXELS))
    if (every := math.ceil(lengths[long].sum() / ink)) < 2:
        return
    outline = _outline(pixels, line.axes.bbox.intervalx)
    # At random, since every n-th stroke could be the same one of a pattern that repeats.
    spare = np.random.default_rng(0).integers(every, size=len(long)) > 0
    lifted = long[spare & ~outline[long] & ~outline[long + 1]]
    line.set_data(*np.insert(points, lifted + 1, np.nan, axis=0).T)


def _outline(pixels: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Marks the highest and the lowest point in each column of pixels."""
    drawn = np.flatnonzero(np.isfinite(pixels).all(axis=1))
    columns = pixels[drawn, 0].clip(across[0] - 1, across[1] + 1).astype(int)
    order = np.lexsort((pixels[drawn, 1], columns))
    firsts = np.flatnonzero(np.diff(columns[order], prepend=columns.min() - 1))
    marks = np.zeros(len(pixels), bool)
    marks[drawn[order[firsts]]] = marks[drawn[order[firsts - 1]]] = True
    return marks
