"""Detects item numbers such as 1.1 and 1.10, which would be equal if they were read as decimals."""

import re

import numpy as np
import pyarrow.compute as pc

from agent.tables.grid import Batch
from agent.tables.spool import Spool
from agent.tables.values.columns import ColumnPlan

_MOST_ITEMS = 100_000


def mark_item_numbers(plans: list[ColumnPlan], spool: Spool, aside: np.ndarray) -> None:
    for plan in plans:
        if _may_be_item_numbers(plan) and _collide(_items(plan, spool, aside)):
            plan.may_be_text = True


def _may_be_item_numbers(plan: ColumnPlan) -> bool:
    numbers = [number for number, _ in plan.numbers]
    bare = not any(n.stored or n.unit or n.sign or n.exponent or n.scale for n in numbers)
    dotted = all(re.fullmatch(r"9{1,4}(\.9{1,3})?", number.body) for number in numbers)
    lengths = {len(number.body.partition(".")[2]) for number in numbers} - {0}
    return bare and dotted and len(lengths) > 1 and not plan.forced


def _items(plan: ColumnPlan, spool: Spool, aside: np.ndarray) -> set[str]:
    """The column's values; none if one is like 1.05 or 2.00, since nobody numbers an item so."""

    def distinct(batch: Batch) -> list[str]:
        return list(pc.unique(batch.columns[plan.at]).drop_null().to_pylist())

    items: set[str] = set()
    for values in spool.map(distinct, aside):
        items.update(values)
        if len(items) > _MOST_ITEMS or any(re.search(r"\.0\d", value) for value in values):
            return set()
    return items


def _collide(items: set[str]) -> bool:
    """Prices typed as both 2.5 and 2.50 do not count."""
    return any("." in item and not item.endswith((".5", ".0")) and item + "0" in items for item in items)
