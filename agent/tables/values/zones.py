"""Decides whether times with an offset are read as UTC or as local time."""

from dataclasses import replace

import numpy as np

from agent.messages import Message
from agent.tables.grid import Batch
from agent.tables.notes import open_point
from agent.tables.spool import Spool
from agent.tables.types import OpenPoint
from agent.tables.values.columns import ColumnPlan
from agent.tables.values.dates import offsets_in


def settle_zones(
    plans: list[ColumnPlan], spool: Spool, aside: np.ndarray, given: str | None
) -> list[OpenPoint]:
    """One offset is the table's own clock. With several, UTC gets spans right, and local time gets days."""
    zoned = [plan for plan in plans if any(date.zone for date, _ in plan.dates)]
    shifted = [plan for plan in zoned if any(date.shifted for date, _ in plan.dates)]
    if not shifted:
        return []

    def on_batch(batch: Batch) -> set[int]:
        return {offset for plan in zoned for offset in offsets_in(batch.columns[plan.at])}

    several = len({offset for offsets in spool.map(on_batch, aside) for offset in offsets}) > 1
    local = given == "local" if given else not several
    for plan in shifted:
        plan.reading = replace(plan.reading, local=local)
        converted = "remark.utc_times" if all(date.zone for date, _ in plan.dates) else "remark.utc_assumed"
        plan.remark(Message("remark.local_times" if local else converted), for_model=True)
    names = [plan.name for plan in shifted]
    return [open_point("times", "utc", "local", names)] if several and not given else []
