"""What a column's profile alone suggests, whichever way its file was read."""

import re
from collections.abc import Iterator

from agent.messages import Message
from agent.tables.notes import Remark
from agent.tables.types import Column

_PERCENTAGE = re.compile(r"(?i)%|％|percent|(\b|_)pct(\b|_)|prozent|百分|占比")


def remarks_on_values(column: Column) -> Iterator[Remark]:
    if column.type == "text" and len({str(value).casefold().rstrip(".") for value in column.values}) < len(
        column.values
    ):
        yield Remark(Message("remark.near_duplicates"))
    least, greatest = column.minimum, column.maximum
    is_percentage = _PERCENTAGE.search(column.name) and not column.unit
    if is_percentage and isinstance(least, int | float) and isinstance(greatest, int | float):
        if 0 < max(greatest, -least) <= 1 and column.type == "number":
            yield Remark(Message("remark.fractions"), True)
        elif greatest > 2:
            yield Remark(Message("remark.points"), True)
