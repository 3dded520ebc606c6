"""Throwaway work on invented rows, so that an attempt finds the libraries warm.

In the supervisor it triggers lazy imports and fills caches. In a child that is waiting for its code it takes
the page faults that follow a fork, which would otherwise cost more than a typical analysis.
"""

import contextlib
from collections.abc import Callable, Generator

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from . import charts, heap, results, wire


def rehearse_all() -> None:
    for _ in _exercises():
        pass
    figure, axes = plt.subplots(figsize=(2, 2))
    pd.Series([1.0, 2.0], index=["a", "b"]).plot.bar(ax=axes, title="Total")
    charts.render(figure)
    plt.close(figure)


def limber_up(heap_bytes: int, until: Callable[[], bool]) -> None:
    for exercises in (heap.prepare(heap_bytes), _exercises()):
        with contextlib.closing(exercises):
            for _ in exercises:
                if until():
                    break


def _exercises() -> Generator[None, None, None]:
    """Pauses often, since the code may arrive at any moment."""
    yield
    frame = pd.DataFrame({"key": ["a", "b", "c"] * 4, "amount": np.arange(12.0), "count": np.arange(12)})
    yield
    totals = frame.groupby("key")["amount"].sum()
    yield
    top = totals.sort_values(ascending=False).head(3)
    yield
    _, whole = results.describe(top)
    yield
    assert whole is not None
    results.to_parquet(whole, wire.MAX_UNPACKED_BYTES, wire.MAX_PARQUET_BYTES)
    yield
    frame[(frame["key"] == "a") & (frame["count"] > 1)]["amount"].mean()
    yield
    frame["day"] = pd.date_range("2024-01-01", periods=12)
    frame.groupby(frame["day"].dt.to_period("M"))["amount"].agg(["sum", "mean"]).reset_index()
    yield
    frame.merge(totals.reset_index(), on="key")["key"].value_counts().nlargest(2)
    yield
