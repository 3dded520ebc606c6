"""Tell labels from row numbers where an index of integers has no name, by where the index came from."""

import functools
import sys
from typing import Any

import pandas as pd

from . import wire

_MAX_KNOWN = 50


class Labels:
    """Notes the indexes that the code wrote out itself or got by counting and grouping."""

    def __init__(self) -> None:
        self.known: list[pd.Index] = []
        for owner in (pd.Series, pd.DataFrame):
            self._watch_constructor(owner)
        self._watch_maker(pd.Series, "value_counts")
        self._watch_maker(pd.Series, "reindex")
        self._watch_maker(pd.DataFrame, "reindex")

    def note(self, index: pd.Index) -> None:
        for position in range(index.nlevels):
            level = index.get_level_values(position)
            if level.name is None and level.dtype.kind in "iu" and len(self.known) < _MAX_KNOWN:
                self.known.append(level)

    def _watch_constructor(self, owner: Any) -> None:
        original = owner.__init__

        @functools.wraps(original)
        def constructor(made: Any, data: Any = None, index: Any = None, *args: Any, **kwargs: Any) -> None:
            original(made, data, index, *args, **kwargs)
            if sys._getframe(1).f_code.co_filename != wire.CODE_FILE:
                return
            if _written_out(index) or (made.ndim == 1 and isinstance(data, dict)):
                self.note(made.index)

        owner.__init__ = constructor

    def _watch_maker(self, owner: Any, name: str) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def maker(*args: Any, **kwargs: Any) -> Any:
            made = original(*args, **kwargs)
            if sys._getframe(1).f_code.co_filename != wire.CODE_FILE:
                return made
            if name == "value_counts" or _written_out(args[1] if args[1:] else kwargs.get("index")):
                self.note(made.index)
            return made

        setattr(owner, name, maker)


def _written_out(index: Any) -> bool:
    """Not another table's index, nor the [0] that makes one row out of scalars."""
    return index is not None and not isinstance(index, pd.Index) and len(index) > 1
