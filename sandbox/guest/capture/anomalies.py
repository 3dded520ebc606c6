"""Record what goes wrong without raising.

That is: values lost in a conversion, text added up, integers that overflow, and a fit that loses a predictor.
Recording never raises and keeps no reference to a table.
"""

import contextlib
import functools
import importlib.machinery
import sys
from collections import Counter
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from pandas.core.groupby.groupby import GroupBy

from .. import wire
from . import results

_MAX_ANOMALIES = 20
_MAX_EXAMPLES = 8
_MAX_EXAMPLE_CHARS = 40

Call = Callable[..., Any]
See = Callable[[Call, Any, tuple[Any, ...], dict[str, Any]], None]  # the function, its outcome, its arguments


class AnomalyRecorder:
    def __init__(self) -> None:
        self._found: dict[tuple[str, str], wire.Message] = {}
        self._converted: dict[str, pd.Index] = {}  # by column: the rows that some conversion could read
        self._lost: dict[str, pd.Series] = {}
        self._lost_singly: Counter[str] = Counter()
        self._busy = False
        for name in ("to_numeric", "to_datetime", "to_timedelta"):
            self._watch(pd, name, self._coerced)
        for owner in (pd.Series, pd.DataFrame, GroupBy):
            for name in ("sum", "cumsum", "prod", "cumprod"):
                self._watch(owner, name, self._reduced)
        for owner, flexible in ((pd.Series, "_flex_method"), (pd.DataFrame, "_flex_arith_method")):
            for name in ("_arith_method", flexible):
                self._watch(owner, name, self._combined)
        for owner in (pd.Series, pd.DataFrame):
            self._watch(owner, "dot", self._multiplied)
        fits = {
            "sklearn.linear_model._base": ("LinearRegression", self._fitted_by_sklearn),
            "statsmodels.regression.linear_model": ("RegressionModel", self._fitted_by_statsmodels),
        }
        for module, (name, see) in fits.items():
            sys.meta_path.insert(0, AfterImport(module, functools.partial(self._watch_fit, name, see)))

    def report(self) -> list[wire.Message]:
        return list(self._found.values())

    def note(self, kind: str, name: object = None, **facts: Any) -> None:
        key = kind, "" if name is None else results.clean_text(str(name))[:200]
        if (frame := code_frame()) and (key in self._found or len(self._found) < _MAX_ANOMALIES):
            self._found[key] = {"kind": kind, "name": key[1], "line": frame.f_lineno, **facts}

    def note_lost(self, name: str, lost: dict[Any, int], total: int) -> None:
        """`lost` counts each value. Those with a digit come first: the others are likely placeholders."""
        texts = [(str(value), int(count)) for value, count in lost.items() if str(value).strip()]
        figures = [(text, count) for text, count in texts if any(map(str.isdigit, text))]
        # One of each shape, so that '25k' is not crowded out by '$73,000' and '$80,000'.
        shapes: dict[str, str] = {}
        for text, _ in figures or texts:
            shapes.setdefault("".join(each for each in text if not each.isdigit()), text)
        if not texts:
            self._found.pop(("conversion", name), None)
            return
        examples = list(dict.fromkeys([*shapes.values(), *(text for text, _ in texts)]))[:_MAX_EXAMPLES]
        self.note(
            "conversion",
            name,
            count=sum(count for _, count in texts),
            total=total,
            with_digits=sum(count for _, count in figures),
            examples=[results.clean_text(text[:_MAX_EXAMPLE_CHARS]) for text in examples],
        )

    def _watch(self, owner: Any, name: str, see: See) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def watched(*args: Any, **kwargs: Any) -> Any:
            if self._busy:  # only the outermost call counts
                return original(*args, **kwargs)
            self._busy = True
            try:
                made = original(*args, **kwargs)
                with contextlib.suppress(Exception):
                    see(original, made, args, kwargs)
            finally:
                self._busy = False
            return made

        setattr(owner, name, watched)

    def _watch_fit(self, name: str, see: See, module: ModuleType) -> None:
        self._watch(getattr(module, name), "fit", see)

    def _coerced(self, _: Call, made: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if kwargs.get("errors", args[1] if args[1:] else None) != "coerce":
            return
        values = args[0] if args else kwargs["arg"]
        if isinstance(values, str) and pd.isna(made) and len(self._lost_singly) < 100:  # as under .apply()
            self._lost_singly[values] += 1
            self.note_lost("", self._lost_singly, 0)
        if not isinstance(values, pd.Series):
            return
        name, failed = "" if values.name is None else str(values.name), made.isna().to_numpy()
        lost, converted = values[failed].dropna(), values.index[~failed]
        if name in self._lost:  # a column may be read in several goes, one for each format
            converted = converted.append(self._converted[name])
            lost = pd.concat([self._lost[name], lost])
            lost = lost[~lost.index.duplicated() & ~lost.index.isin(converted)]
        self._lost[name], self._converted[name] = lost, converted
        self.note_lost(name, lost.value_counts().to_dict(), len(lost) + converted.nunique())

    def _reduced(self, call: Call, made: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        source, is_sum = args[0], "sum" in call.__name__
        table = source._obj_with_exclusions if isinstance(source, GroupBy) else source
        if is_sum and not kwargs.get("numeric_only") and len(table):
            columns = [table] if table.ndim == 1 else [table[name] for name in _text_columns(table)]
            texts = [column for column in columns if _is_text(column)]
            for column in texts:
                self.note(
                    "text_sum",
                    column.name,
                    count=len(texts),
                    total=1 if table.ndim == 1 else table.shape[1],
                    examples=[results.clean_text(v[:_MAX_EXAMPLE_CHARS]) for v in column.dropna().iloc[:3]],
                )
        if (limit := _limit(made)) and (not is_sum or _peak(table) * len(table) > limit):
            floats = _as_floats(table)
            again = floats.groupby(source._grouper) if isinstance(source, GroupBy) else floats
            self._note_if_beyond(limit, table, lambda: call(again, *args[1:], **kwargs))

    def _combined(self, call: Call, made: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        table, other, operation = args[:3]
        if (limit := _limit(made)) and (
            "pow" in operation.__name__ or (_peak(table) + 1) * (_peak(other) + 1) > limit
        ):
            self._note_if_beyond(limit, table, lambda: call(_as_floats(table), *args[1:], **kwargs))

    def _multiplied(self, call: Call, made: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if limit := _limit(made):
            self._note_if_beyond(limit, args[0], lambda: call(_as_floats(args[0]), *args[1:], **kwargs))

    def _note_if_beyond(self, limit: int, table: Any, in_floats: Callable[[], Any]) -> None:
        with np.errstate(all="ignore"):
            if _peak(in_floats()) > float(limit):
                self.note("overflow", table.name if table.ndim == 1 else None)

    def _fitted_by_sklearn(self, _: Call, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if model.rank_ < model.n_features_in_:
            predictors = np.asarray(args[1] if args[1:] else kwargs["X"], float)
            self._note_rank(predictors - predictors.mean(axis=0) * model.fit_intercept, model.rank_)

    def _fitted_by_statsmodels(self, _: Call, fit: Any, args: tuple[Any, ...], __: dict[str, Any]) -> None:
        # Its tests and diagnostics make fits of their own, which the code never sees.
        is_the_codes = sys._getframe(2).f_code.co_filename == wire.CODE_FILE
        if is_the_codes:
            self._note_rank(args[0].exog, args[0].rank)

    def _note_rank(self, predictors: np.ndarray, rank: int) -> None:
        """If they have a higher rank once they are on one scale, then it was their scales that lost one."""
        scaled = predictors / np.maximum(np.linalg.norm(predictors, axis=0), 1e-300)
        independent, total = int(np.linalg.matrix_rank(scaled, rtol=1e-10)), predictors.shape[1]
        if (kept := min(int(rank), independent)) < total:
            self.note(
                "lost_predictor" if independent > rank else "collinear", count=total - kept, total=total
            )


class AfterImport:
    """Acts on a module when the code imports it, since importing it in advance would take a second."""

    def __init__(self, name: str, act: Callable[[ModuleType], None]) -> None:
        self._name, self._act = name, act

    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == self._name else None
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_act(module: ModuleType) -> None:
                load(module)
                with contextlib.suppress(AttributeError):
                    self._act(module)

            spec.loader.exec_module = load_and_act  # type: ignore[method-assign]
        return spec


def code_frame() -> FrameType | None:
    """The nearest frame of the code itself."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename != wire.CODE_FILE:
        frame = frame.f_back
    return frame


def _text_columns(table: pd.DataFrame) -> list[Any]:
    return [name for name, kind in table.dtypes.items() if kind.kind == "O"]


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind == "O" and pd.api.types.infer_dtype(column) == "string" and column.count() > 1


def _limit(made: Any) -> int:
    """The largest integer that the outcome can hold; 0 if it holds none."""
    kinds = made.dtypes if isinstance(made, pd.DataFrame) else [getattr(made, "dtype", np.dtype(float))]
    return max((2 ** (8 * kind.itemsize - 1) - 1 for kind in kinds if kind.kind == "i"), default=0)


def _peak(values: Any) -> float:
    if isinstance(values, pd.DataFrame):
        return max((_peak(column) for _, column in values.items() if column.dtype.kind in "if"), default=0)
    numbers = np.asarray(values)
    numbers = numbers if numbers.dtype.kind in "iufb" else values.to_numpy(float, na_value=0)
    return max(float(np.fmax.reduce(numbers, axis=None)), -float(np.fmin.reduce(numbers, axis=None)))


def _as_floats(table: Any) -> Any:
    """The integers alone: large floats beside them are no overflow."""
    return (table if table.ndim == 1 else table.select_dtypes("integer")).astype(float)
