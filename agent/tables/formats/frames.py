"""A pandas DataFrame as Parquet, so that it is read, kept and replayed as a file is."""

import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from agent.errors import InputError
from agent.tables.grid import cell_text


def frame_as_parquet(frame: pd.DataFrame) -> io.BytesIO:
    """The index becomes columns, unless it is unnamed and of whole numbers."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Give a path, a pandas DataFrame or a dict of them, not a {type(frame).__name__}.")
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    labels = [label if isinstance(label, tuple) else (label,) for label in frame.columns]
    names = [" ".join(map(str, label)).strip() for label in labels]
    content = io.BytesIO()
    pq.write_table(pa.table([_array(column) for _, column in frame.items()], names=names), content)
    content.seek(0)
    return content


def _is_of_one_kind(column: pd.Series) -> bool:
    """Arrow would go by the first value, and drop a later one's time of day or give it a zone."""
    kind = pd.api.types.infer_dtype(column)
    if kind in ("date", "datetime"):
        return (
            len({(hasattr(each, "hour"), bool(getattr(each, "tzinfo", None))) for each in column.dropna()})
            < 2
        )
    return kind not in ("mixed", "mixed-integer", "interval", "period")


def _array(column: pd.Series) -> pa.Array:
    """Values of mixed or unknown types go as text, which is how a file would hold them."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        is_named = column.cat.ordered and column.cat.categories.dtype.kind == "O"  # such as bins
        column = column.cat.rename_categories(str) if is_named else column.astype(object)
    if column.dtype != object or _is_of_one_kind(column):
        try:
            return pa.Array.from_pandas(column)
        except (pa.ArrowException, TypeError, OverflowError):
            pass
    cells = zip(column, column.isna(), strict=True)
    return pa.array([None if missing else cell_text(value) for value, missing in cells], pa.string())
