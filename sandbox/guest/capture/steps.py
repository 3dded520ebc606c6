"""Record the pandas operations by which the code loses or multiplies rows.

Only calls made by the code itself count. Recording never raises, and keeps no reference to a table:
pandas detects chained assignment by counting references.
"""

import contextlib
import functools
import sys
from collections import Counter
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

import numpy as np
import pandas as pd
from pandas.core.indexing import _LocIndexer
from pandas.core.reshape.merge import _MergeOperation

from .. import wire
from . import results
from .labels import LabelTracker

_MAX_STEPS = 50
_MAX_PER_PLACE = 3  # in a loop
_MAX_EXPRESSION_CHARS = 300

# What a step did, and a way to get the rows that it left.
ObservedStep = tuple[wire.Message, Callable[[], Any]]
Place = tuple[int | None, ...]  # first and last line, first and last column


class StepReached(BaseException):
    """The rows that were asked for are there, so the rest of the code need not run."""


class StepRecorder:
    def __init__(self, labels: LabelTracker) -> None:
        self.steps: list[wire.Message] = []
        self._labels = labels
        self._lines: list[bytes] = []
        self._places: Counter[Place] = Counter()
        self._wanted: int | None = None
        self._rows: Any = None
        self._joining = False
        self._last_join: wire.Message | None = None
        for owner in (pd.DataFrame, pd.Series):
            self._watch_selection(owner)
            self._watch(owner, "dropna", functools.partial(_shrunk, "dropna"))
            self._watch(owner, "drop_duplicates", functools.partial(_shrunk, "drop_duplicates"))
            self._watch(owner, "groupby", self._grouped)
        self._watch_selection(_LocIndexer)
        self._watch(pd.DataFrame, "query", functools.partial(_shrunk, "filter"))
        for owner, name in ((pd.DataFrame, "merge"), (pd.DataFrame, "join"), (pd, "merge")):
            self._watch(owner, name, self._joined)
        self._watch_row_pairs()

    def begin(self, code: str, wanted: int | None) -> None:
        self._lines, self._wanted = code.encode(errors="replace").splitlines(), wanted

    def add(self, step: wire.Message, rows: Callable[[], Any]) -> None:
        if len(self.steps) < _MAX_STEPS:
            self.steps.append(step)
            if len(self.steps) - 1 == self._wanted:
                self._rows = rows().copy(deep=False)
                raise StepReached

    def rows_of_step(self) -> Any:
        if self._rows is None:
            raise LookupError("The code did not reach that step this time.")
        return self._rows

    def _watch(
        self, owner: Any, name: str, see: Callable[[Any, int, Any, wire.Message], ObservedStep | None]
    ) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def watched(*args: Any, **kwargs: Any) -> Any:
            caller = sys._getframe(1)
            if name == "query":  # it looks for @variables a fixed number of frames up
                kwargs["level"] = kwargs.get("level", 0) + 1
            table = args[0] if args else kwargs.get("left")
            if not isinstance(table, pd.DataFrame | pd.Series) or not self._counts(caller):
                return original(*args, **kwargs)
            rows_in = len(table)
            self._joining, self._last_join = see == self._joined, None
            try:
                made = original(*args, **kwargs)
            finally:
                self._joining = False
            self._record(caller, lambda: see(table, rows_in, table if made is None else made, kwargs))
            return made

        setattr(owner, name, watched)

    def _watch_selection(self, owner: Any) -> None:
        original = owner.__getitem__

        @functools.wraps(original)
        def watched(source: Any, key: Any) -> Any:
            made = original(source, key)
            if type(key) is not str and self._counts(caller := sys._getframe(1)):
                self._record(caller, functools.partial(_selected, source, key, made))
            return made

        owner.__getitem__ = watched

    def _watch_row_pairs(self) -> None:
        """pandas works out which rows pair up anyway, so reading that off is exact and nearly free."""
        original = getattr(_MergeOperation, "_reindex_and_concat", None)
        if original is None:
            return

        def watched(merge: Any, *args: Any, **kwargs: Any) -> Any:
            if self._joining:
                with contextlib.suppress(Exception):
                    self._last_join = _pairing(merge, args[1], args[2])
            return original(merge, *args, **kwargs)

        _MergeOperation._reindex_and_concat = watched

    def _counts(self, caller: FrameType) -> bool:
        return (
            caller.f_code.co_filename == wire.CODE_FILE
            and len(self.steps) < _MAX_STEPS
            and self._places[_place(caller)] < _MAX_PER_PLACE
        )

    def _record(self, caller: FrameType, see: Callable[[], ObservedStep | None]) -> None:
        try:
            if (seen := see()) is None:
                return
            step = {**seen[0], "line": caller.f_lineno, "expression": self._source(caller)}
        except Exception:
            return
        self._places[_place(caller)] += 1
        self.add(step, seen[1])

    def _source(self, caller: FrameType) -> str:
        first, last, start, end = _place(caller)
        if first is None:
            return ""
        lines = self._lines[first - 1 : last]
        lines[-1] = lines[-1][:end]
        lines[0] = lines[0][start:]
        return b" ".join(line.strip() for line in lines).decode(errors="replace")[:_MAX_EXPRESSION_CHARS]

    def _joined(self, table: Any, rows_in: int, made: Any, options: wire.Message) -> ObservedStep:
        step = {"kind": "join", "rows_in": rows_in, "rows_out": len(made), **(self._last_join or {})}
        return step, lambda: made

    def _grouped(self, table: Any, rows_in: int, groups: Any, options: wire.Message) -> ObservedStep:
        grouper = groups._grouper  # it caches these for the aggregation that follows
        if hasattr(grouper, "binlabels"):  # grouped by a frequency
            table, count = groups.obj, int(grouper.binlabels.notna().sum())
            lost = np.arange(rows_in) < (grouper.bins[0] if grouper.binlabels.hasnans else 0)
        else:
            count, lost = grouper.ngroups, grouper.ids < 0
            if None in grouper.names:
                self._labels.note(grouper.result_index)
        step = {"kind": "group", "keys": _names(grouper.names), "rows_in": rows_in, "rows_out": int(count)}
        return {**step, "rows_lost": int(np.count_nonzero(lost))}, lambda: table[~lost]


def _place(caller: FrameType) -> Place:
    return _places_in(caller.f_code)[caller.f_lasti // 2]


@functools.lru_cache(maxsize=64)
def _places_in(code: CodeType) -> list[Place]:
    return list(code.co_positions())


def _shrunk(kind: str, table: Any, rows_in: int, made: Any, options: wire.Message) -> ObservedStep | None:
    if options.get("axis") in (1, "columns"):
        return None
    subset = options.get("subset")
    keys = _names(subset if isinstance(subset, list | tuple) else [subset])
    return {"kind": kind, "keys": keys, "rows_in": rows_in, "rows_out": len(made)}, lambda: made


def _selected(source: Any, key: Any, made: Any) -> ObservedStep | None:
    table = source
    if isinstance(source, _LocIndexer):
        if source.axis == 1:
            return None
        table, key = source.obj, key[0] if type(key) is tuple else key
    if callable(key):
        # Calling it again could have effects, so go by whether it gave rows.
        if made.ndim != table.ndim and table is source:
            return None
    elif (
        np.ndim(key) != 1 or not pd.api.types.is_list_like(key) or pd.api.types.infer_dtype(key) != "boolean"
    ):
        return None
    step = {"kind": "filter", "rows_in": len(table), "rows_out": len(made)}
    return step, lambda: made if callable(key) else table.loc[key]


def _pairing(merge: Any, left_rows: np.ndarray | None, right_rows: np.ndarray | None) -> wire.Message:
    """A row that is used twice met a key that the other side repeats. None means each row once, in order."""

    def uses(rows: np.ndarray | None, size: int) -> np.ndarray:
        return np.ones(size, int) if rows is None else np.bincount(rows[rows >= 0], minlength=size)

    left, right = uses(left_rows, len(merge.left)), uses(right_rows, len(merge.right))
    repeated = ("", "left", "right", "both")[int((right > 1).any()) + 2 * int((left > 1).any())]
    return {
        "keys": _names(merge.left_on) or (_names(merge.left.index.names) if merge.left_index else []),
        "rows_lost": int(np.count_nonzero(left == 0)),
        "right_rows": len(right),
        "right_rows_lost": int(np.count_nonzero(right == 0)),
        "how": str(merge.how),
        "repeated_keys": repeated,
    }


def _names(keys: Any) -> list[str]:
    return [
        results.clean_text(str(key)) for key in (() if keys is None else keys) if isinstance(key, str | int)
    ]
