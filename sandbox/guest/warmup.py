"""Run typical operations on invented rows, so that an attempt does not pay for their first use."""

from collections.abc import Callable, Iterator

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from . import wire
from .capture import charts, results


def warm_supervisor() -> None:
    """Trigger the lazy imports and fill the caches that every fork inherits."""
    warm_child(until=lambda: False)
    figure, axes = plt.subplots(figsize=(2, 2))
    pd.Series([1.0, 2.0], index=["a", "b"]).plot.bar(ax=axes, title="Total")
    charts.render(figure)
    plt.close(figure)


def warm_child(until: Callable[[], bool]) -> None:
    """Take the page faults that follow a fork while there is no code to run yet."""
    for _ in _operations():
        if until():
            break


def _operations() -> Iterator[None]:
    """Yields between operations, since the code may arrive at any moment."""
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
