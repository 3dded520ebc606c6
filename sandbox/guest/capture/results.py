"""Turn whatever the code gave into JSON and a flat table. It needs only numpy, pandas and pyarrow."""

import dataclasses
import datetime
import decimal
import fractions
import itertools
import json
import math
from collections.abc import Iterator, Mapping, MappingView, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

SHOWN_ROWS = 200
_MAX_DEPTH = 20
_MAX_VALUES = 500_000
_EXACT_IN_A_FLOAT = 2**53
_SEQUENCES = (Sequence, Set, MappingView, Iterator, np.ndarray, pd.Index, pd.api.extensions.ExtensionArray)


class TooLarge(Exception):
    pass


def describe(value: Any, labels: Sequence[pd.Index] = ()) -> tuple[dict[str, Any], pd.DataFrame | None]:
    """The result's kind, JSON value and size; and the whole of it, if it is a table or was cut short.

    `labels` are unnamed integer indexes that are known to hold labels rather than row numbers.
    """
    value = plain(value)
    encoder = _Encoder(labels, SHOWN_ROWS)
    whole, rows = None, None
    if isinstance(value, pd.DataFrame | pd.Series):
        kind, rows = "frame" if value.ndim == 2 else "series", len(value)
        whole = flatten(value, labels)
        shown = encoder.records(whole)
    else:
        shown = encoder.encode(value)
        kind = "dict" if isinstance(shown, dict) else "list" if isinstance(shown, list) else "scalar"
        rows = len(value) if kind == "list" else None
        if encoder.truncated:
            whole = _as_table(value, labels)
    described = {"kind": kind, "value": shown, "rows": rows, "truncated": encoder.truncated}
    unseen = whole.select_dtypes("floating") if whole is not None and encoder.truncated else pd.DataFrame()
    infinite = encoder.infinite or bool(unseen.isin([math.inf, -math.inf]).any(axis=None))
    return {**described, "infinite": infinite}, whole


def flatten(table: pd.DataFrame | pd.Series, labels: Sequence[pd.Index] = ()) -> pd.DataFrame:
    """Labels in the index become columns, row numbers go, and each column gets its own name in text."""
    if isinstance(table, pd.Series):
        one_row = isinstance(table.name, int | np.integer) and table.index.name is None  # as from df.loc[7]
        columns = [("value" if table.name is None or one_row else name_of(table.name), table.array)]
    else:
        columns = [(name_of(name), column.array) for name, column in table.items()]
    keys = []
    for position in range(table.index.nlevels):
        level = table.index.get_level_values(position)
        if not _holds_labels(level, labels):
            continue
        name = "index" if level.name is None else name_of(level.name)
        if any(name == other and level.array.equals(values) for other, values in columns):
            continue
        if table.ndim == 1 and name == columns[0][0]:
            columns = [("value", columns[0][1])]
        keys.append((name, level.array))
    names = _distinct([name for name, _ in keys + columns])
    arrays = [values for _, values in keys + columns]
    return pd.DataFrame(dict(zip(names, arrays, strict=True)), index=pd.RangeIndex(len(table)), copy=False)


def to_parquet(flat: pd.DataFrame, max_unpacked_bytes: int, max_bytes: int) -> bytes:
    table = pa.table({name: _to_arrow(column) for name, column in flat.items()})
    if table.nbytes > max_unpacked_bytes:
        raise TooLarge
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    if sink.tell() > max_bytes:
        raise TooLarge
    return sink.getvalue().to_pybytes()


def clean_text(text: str) -> str:
    """Half a surrogate pair is a Python string, but cannot be stored as UTF-8."""
    return str(text) if text.isascii() else text.encode(errors="replace").decode()


class _Encoder:
    def __init__(self, labels: Sequence[pd.Index] = (), max_rows: int | None = None) -> None:
        self._labels = labels
        self._max_rows = max_rows
        self._values = 0
        self.truncated = False
        self.infinite = False

    def encode(self, value: Any, depth: int = 0) -> Any:
        self._values += 1
        if depth > _MAX_DEPTH or (self._max_rows and self._values > _MAX_VALUES):
            raise TooLarge
        self.infinite |= isinstance(value, float | np.floating) and math.isinf(value)
        if value is None or isinstance(value, str | int | float):
            return scalar(value)
        value = plain(value)
        if isinstance(value, pd.DataFrame | pd.Series):
            return self.records(flatten(value, self._labels), depth)
        if isinstance(value, Mapping):
            items = list(itertools.islice(value.items(), self._kept(len(value))))
            names = _distinct([name_of(key) for key, _ in items])
            return {name: self.encode(item, depth + 1) for name, (_, item) in zip(names, items, strict=True)}
        if _is_sequence(value):
            return [self.encode(item, depth + 1) for item in itertools.islice(value, self._kept(len(value)))]
        return scalar(value)

    def records(self, flat: pd.DataFrame, depth: int = 0) -> list[dict[str, Any]]:
        kept = self._kept(len(flat))
        columns = {
            name: [self.encode(v, depth + 1) for v in cells.array[:kept]] for name, cells in flat.items()
        }
        return [{name: cells[row] for name, cells in columns.items()} for row in range(kept)]

    def _kept(self, rows: int) -> int:
        kept = min(rows, self._max_rows or rows)
        self.truncated |= kept < rows
        return kept


def _is_sequence(value: Any) -> bool:
    return isinstance(value, _SEQUENCES) and not isinstance(value, str | bytes | bytearray)


def is_styler(value: Any) -> bool:
    return type(value).__name__ == "Styler"  # importing it would load Jinja


def shown_places(styler: Any) -> tuple[list[int], list[int]]:
    """Of the rows and the columns that it does not hide."""
    hidden = set(styler.hidden_rows), set(styler.hidden_columns)
    rows, columns = (
        [n for n in range(size) if n not in out] for size, out in zip(styler.data.shape, hidden, strict=True)
    )
    return rows, columns


def plain(value: Any) -> Any:
    """Unwrap what only holds a table, a dict, a list or a scalar."""
    if is_styler(value):
        return value.data.iloc[*shown_places(value)]
    if isinstance(value, np.ndarray):
        if value.size and all(map(_chart_title, value.flat)):
            return _chart_title(value.flat[0])
        return np.asarray(value) if value.ndim else value[()]
    if isinstance(value, tuple) and hasattr(value, "_asdict"):  # such as the result of a test in scipy
        return {name: item for name, item in value._asdict().items() if not name.startswith("_")}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Set) and not isinstance(value, MappingView):
        try:
            return sorted(value)
        except TypeError:
            return sorted(value, key=str)
    if isinstance(value, Iterator):
        items = list(itertools.islice(value, _MAX_VALUES + 1))
        if len(items) > _MAX_VALUES:
            raise TooLarge
        return items
    if isinstance(value, pd.api.typing.DataFrameGroupBy | pd.api.typing.SeriesGroupBy):
        raise TypeError("The result is a groupby with no aggregation. Add one, such as .sum() or .size().")
    if callable(value) and hasattr(value, "__self__"):
        raise TypeError(
            f"The result is the method {value.__name__}, not its value. Call it: {value.__name__}()."
        )
    return value


def scalar(value: Any) -> str | int | float | bool | None:
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Timestamp(value) if isinstance(value, np.datetime64) else pd.Timedelta(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, decimal.Decimal) and value.is_finite() and abs(value) > _EXACT_IN_A_FLOAT:
        value = int(value) if value == value.to_integral_value() else value
    if isinstance(value, int | np.integer):
        return int(value) if -(2**63) <= int(value) < 2**64 else str(value)
    if isinstance(value, float | np.floating | decimal.Decimal | fractions.Fraction):
        number = float(str(value)) if isinstance(value, np.float32 | np.float16) else float(value)
        return number if math.isfinite(number) else None
    if isinstance(value, datetime.datetime) and value.tzinfo is None and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return pd.Timedelta(value).isoformat()
    if (
        type(value) is pd.DateOffset
        and value.n == 1
        and set(value.kwds) == {"months", "days", "microseconds"}
    ):
        return _calendar_span(**value.kwds)  # as sql() gives an interval
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    return clean_text(_chart_title(value) or str(value))


def _calendar_span(months: int, days: int, microseconds: int) -> str:
    years = int(months / 12)
    counts = {"Y": years, "M": months - 12 * years, "D": days}
    date = "".join(f"{count}{unit}" for unit, count in counts.items() if count)
    time = f"T{decimal.Decimal(microseconds) / 10**6}S" if microseconds else ""
    return f"P{date}{time}" if date or time else "P0D"


def _chart_title(value: Any) -> str | None:
    """A figure or a part of one stands for its chart, which travels as an image."""
    if not type(value).__module__.startswith(("matplotlib.", "seaborn.")) or not hasattr(value, "figure"):
        return None
    figure = value.figure
    return figure.get_suptitle() or next(filter(None, (axes.get_title() for axes in figure.axes)), "Chart")


def name_of(label: Any) -> str:
    if isinstance(label, tuple):
        return "_".join(filter(None, map(name_of, label)))
    return "null" if (value := scalar(label)) is None else str(value)


def _distinct(names: list[str]) -> list[str]:
    taken, distinct = set(names), {}
    for name in names:
        if name in distinct:
            name = next(new for n in itertools.count(2) if (new := f"{name}_{n}") not in taken)
            taken.add(name)
        distinct[name] = True
    return list(distinct)


def _holds_labels(level: pd.Index, labels: Sequence[pd.Index]) -> bool:
    if level.name is not None:
        return True
    if level.dtype.kind not in "iu" or isinstance(level, pd.CategoricalIndex):
        return len(level) > 0
    if isinstance(level, pd.RangeIndex) and (level.start, level.step) == (0, 1):
        return any(level.equals(known) for known in labels)
    return any(level.isin(known).all() for known in labels)


def _as_table(value: Any, labels: Sequence[pd.Index]) -> pd.DataFrame:
    """The whole of a list or dict. Tables and lists inside it are stacked, with a column that says whose."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return flatten(value, labels)
    if isinstance(value, np.ndarray | pd.Index | pd.api.extensions.ExtensionArray) and value.ndim <= 2:
        return flatten(pd.Series(value, name="value") if value.ndim == 1 else pd.DataFrame(value))
    if not isinstance(value, Mapping) and not _is_sequence(value):
        return pd.DataFrame({"value": [value]})
    if len(value) > 10 * _MAX_VALUES:
        raise TooLarge
    keys = list(map(name_of, value)) if isinstance(value, Mapping) else None
    items = list(value.values() if isinstance(value, Mapping) else value)
    if len(items) <= SHOWN_ROWS and (keys or any(isinstance(i, pd.DataFrame | pd.Series) for i in items)):
        parts = [_as_table(plain(item), labels) for item in items]
        # The gaps would turn integers into floats, and round the long ones.
        parts = [part.astype(dict.fromkeys(part.select_dtypes("integer"), object)) for part in parts]
        stacked = pd.concat(parts, keys=keys or range(len(parts)), names=["part", None])
        return flatten(stacked)
    index = pd.Index(keys, name="key") if keys else None
    # As objects, since pandas would make floats of integers that have a gap among them.
    if all(isinstance(item, dict) for item in items) or all(isinstance(i, tuple | list) for i in items):
        return flatten(pd.DataFrame(items, index=index, dtype=object))
    return flatten(pd.Series(items, index=index, name="value", dtype=object))


def _to_arrow(column: pd.Series) -> pa.Array:
    """Plain Arrow types only, so that any reader can open the file. All else is written as it is shown."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if not isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        try:
            array = _from_objects(column) if column.dtype == object else pa.array(column, from_pandas=True)
            odd = pa.types.is_nested(array.type) or pa.types.is_interval(array.type)
            if not odd and not isinstance(array.type, pa.BaseExtensionType):
                return array
        except (pa.ArrowException, TypeError, ValueError, OverflowError):
            pass
    cells = map(_Encoder().encode, column.array)
    texts = [c if c is None or isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in cells]
    return pa.array(texts, pa.string())


def _from_objects(column: pd.Series) -> pa.Array:
    """Raises unless Arrow holds every value as it is. Left alone, it bends each to the first one's type."""
    present = column.notna()
    values = column[present].tolist()
    kinds = set(map(type, values))
    if len(kinds) <= 1 and kinds <= {str, int, float, bool, datetime.date}:
        return pa.array(column, from_pandas=True)
    if all(issubclass(kind, np.datetime64 | np.timedelta64 | pd.Timestamp | pd.Timedelta) for kind in kinds):
        column = column.where(present, None).infer_objects()  # keeps nanoseconds
    array = pa.array(column.where(present, None), from_pandas=True)
    for given, held in zip(values, array.drop_null().to_pylist(), strict=True):
        same_zone = not isinstance(given, datetime.datetime) or (
            isinstance(held, datetime.datetime) and given.utcoffset() == held.utcoffset()
        )
        if given != held or not same_zone or isinstance(given, bool | np.bool_) != isinstance(held, bool):
            raise ValueError("the values are of several kinds")
    return array
