"""A whole result as a pandas DataFrame."""

from typing import Any

import pandas as pd

from agent.report.export.result_tables import ResultTable


def as_frame(tables: list[ResultTable]) -> pd.DataFrame:
    frames = [_frame(table) for table in tables]
    if len(frames) < 2:
        return frames[0] if frames else pd.DataFrame()
    # Whole numbers must not become floats where another part lacks their column.
    nullable = [frame.astype(dict.fromkeys(frame.select_dtypes("int64"), "Int64")) for frame in frames]
    stacked = pd.concat(nullable, keys=[table.title for table in tables], names=["part", None])
    return stacked.reset_index("part", allow_duplicates=True).reset_index(drop=True)


def _frame(table: ResultTable) -> pd.DataFrame:
    columns = list(zip(*table.rows, strict=True)) or [() for _ in table.columns]
    return pd.DataFrame(dict(enumerate(map(_column, columns)))).set_axis(table.columns, axis="columns")


def _column(values: tuple[Any, ...]) -> pd.Series:
    """pandas would make floats of whole numbers with a gap, and round the long ones."""
    has_gaps = {type(value) for value in values} == {int, type(None)}
    return pd.Series(pd.array(list(values)) if has_gaps else list(values))
