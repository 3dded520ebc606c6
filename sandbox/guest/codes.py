"""Most of a group-by on text goes on numbering its values. For the tables' own columns that is done once."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import ArrowStringArray

_SAMPLED_ROWS = 1000
_MAX_VALUES = np.iinfo(np.int16).max


def number_text_columns(tables: Iterable[pd.DataFrame]) -> None:
    factorize = ArrowStringArray.factorize
    known: dict[Hashable, tuple[np.ndarray, ArrowStringArray, object]] = {}
    for text in (column.array for table in tables for _, column in table.items()):
        if isinstance(text, ArrowStringArray) and len(text[:_SAMPLED_ROWS].unique()) < _SAMPLED_ROWS // 2:
            codes, values = factorize(text)
            if len(values) <= _MAX_VALUES:
                # Holding the buffers keeps any other text from getting their addresses.
                known[_whereabouts(text)] = codes.astype(np.int16), values, text.__arrow_array__()

    def recall(text: Any, use_na_sentinel: bool = True) -> Any:
        if not use_na_sentinel or (numbered := known.get(_whereabouts(text))) is None:
            return factorize(text, use_na_sentinel)
        return numbered[0].astype(np.intp), numbered[1].astype(text.dtype).copy()

    ArrowStringArray.factorize = recall


def _whereabouts(text: Any) -> Hashable:
    """Arrow never changes a buffer, so the same rows of the same buffers hold the same text."""
    return tuple(
        (
            chunk.offset,
            len(chunk),
            *(None if buffer is None else buffer.address for buffer in chunk.buffers()),
        )
        for chunk in text.__arrow_array__().chunks
    )
