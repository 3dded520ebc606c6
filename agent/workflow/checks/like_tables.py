"""One of several tables with the same columns, used as if it were all the data."""

import re
from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding
from agent.workflow.wording import clipped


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
        message = (
            f"Only {used[0]} was used. There are more rows with the same columns in {names}.",
            f"只用了 {used[0]}。{names} 中还有列相同的数据。",
        )
        table = f'FROM "{whole.name}"' if case.program.queries else f"tables[{whole.name!r}]"
        yield case.doubt("like_tables", message, f"Use {table}, which holds the rows of all the like tables.")


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", name.casefold())) | {name.casefold()}
