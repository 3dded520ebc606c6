"""Track which unnamed integer indexes hold labels, such as years, and not row numbers."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import pandas as pd

from .. import wire

_MAX_KNOWN = 50

# Whether a call made labels, from its arguments.
Rule = Callable[[tuple[Any, ...], dict[str, Any]], bool]


class LabelTracker:
    """Notes the indexes that the code wrote out itself or got by counting and grouping."""

    def __init__(self) -> None:
        self.known: list[pd.Index] = []
        for owner in (pd.Series, pd.DataFrame):
            self._watch(owner, "__init__", _constructs_labels)
            self._watch(owner, "__setattr__", lambda args, _: args[1] == "index" and _written_out(args[2]))
            self._watch(owner, "reindex", _relabels)
            self._watch(owner, "set_axis", _relabels)
            self._watch(owner, "rename_axis", lambda args, _: any(args[0].index.names))
        self._watch(pd, "concat", _concatenates_under_keys)
        self._watch(pd.Series, "value_counts", lambda *_: True)
        self._watch(
            pd.DataFrame, "from_dict", lambda args, kwargs: "index" in (*args[1:2], kwargs.get("orient"))
        )

    def note(self, index: pd.Index) -> None:
        for position in range(index.nlevels):
            level = index.get_level_values(position)
            if level.name is None and level.dtype.kind in "iu" and len(self.known) < _MAX_KNOWN:
                self.known.append(level)

    def _watch(self, owner: Any, name: str, rule: Rule) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def watched(*args: Any, **kwargs: Any) -> Any:
            made = original(*args, **kwargs)
            if sys._getframe(1).f_code.co_filename == wire.CODE_FILE:
                table = args[0] if made is None else made
                # Not the [0] that makes one row out of scalars.
                if rule(args, kwargs) and (len(table) != 1 or table.index[0] != 0):
                    self.note(table.index)
                if table.ndim == 2 and not table.columns.equals(pd.RangeIndex(table.shape[1])):
                    self.note(table.columns)  # which `.T` or `.sum()` turns into an index
            return made

        setattr(owner, name, staticmethod(watched) if hasattr(original, "__self__") else watched)


def _constructs_labels(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    given = {**dict(zip(("made", "data", "index"), args, strict=False)), **kwargs}
    data = given.get("data")
    if given.get("index") is not None or not isinstance(data, dict):
        return _written_out(given.get("index"))
    return given["made"].ndim == 1 or any(isinstance(column, dict) for column in data.values())


def _concatenates_under_keys(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    has_keys = kwargs.get("keys") is not None or isinstance(args[0] if args else kwargs["objs"], dict)
    return has_keys and kwargs.get("axis") not in (1, "columns")


def _relabels(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    labels = args[1] if args[1:] else kwargs.get("index")
    return kwargs.get("axis") not in (1, "columns") and _written_out(labels)


def _written_out(index: Any) -> bool:
    """As opposed to taken from another table."""
    return index is not None and not isinstance(index, pd.Index)
