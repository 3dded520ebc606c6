"""Small pieces of wording that prompts, checks and the account of the method share."""

import re
from collections.abc import Iterable

from agent.tables.types import Dataset, Table
from agent.workflow.task import Task
from sandbox.contract import fits_in_memory

_QUOTED = re.compile(r"""(["'`“「]).*?(["'`”」])""")


def is_chinese(question: str) -> bool:
    """A Chinese name inside an English question does not make it Chinese, nor the reverse."""
    text = _QUOTED.sub("", question) or question
    characters = len(re.findall(r"[\u4e00-\u9fff]", text))
    return characters > 1.5 * len(re.findall(r"[A-Za-z]{2,}\w*", text, re.ASCII))


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def listed(names: Iterable[object]) -> str:
    return ", ".join(map(repr, names))


def frame_name(dataset: Dataset, table: str) -> str:
    """How code refers to a table."""
    return "df" if table == dataset.tables[0].name else f"tables[{table!r}]"


def needs_sql(task: Task, table: Table) -> bool:
    return not fits_in_memory(table.path, task.memory_mb)
