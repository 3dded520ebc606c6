"""One of several tables with the same columns, used as if it were all the data."""

import re
from collections.abc import Iterator

from agent.messages import Message, clipped
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    read = {table.name for table in case.program.tables}
    for whole in case.task.dataset.tables:
        used = [name for name in whole.stacked_from if name in read]
        if whole.name in read or len(used) != 1:
            continue
        others = [name for name in whole.stacked_from if name not in used]
        if any(map(case.was_said, _words(used[0]) - {word for name in others for word in _words(name)})):
            continue  # the user spelt out what sets it apart
        names = clipped(", ".join(others), 200)
        message = Message("check.like_tables", name=used[0], others=names)
        table = f'FROM "{whole.name}"' if case.program.queries else f"tables[{whole.name!r}]"
        yield case.doubt("like_tables", message, f"Use {table}, which holds the rows of all the like tables.")


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", name.casefold())) | {name.casefold()}
