"""Small pieces of wording that prompts, checks and the account of the method share."""

from collections.abc import Iterable

from agent.report.language import language_of
from agent.tables.types import Dataset
from agent.workflow.task import Task
from sandbox.contract import fits_in_memory


def is_chinese(question: str) -> bool:
    return language_of(question).code == "zh"


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def listed(names: Iterable[object]) -> str:
    return ", ".join(map(repr, names))


def frame_name(dataset: Dataset, table: str) -> str:
    """How code refers to a table."""
    return "df" if table == dataset.tables[0].name else f"tables[{table!r}]"


def too_large(task: Task) -> set[str]:
    """The tables that code reaches through `sql()` alone."""
    tables = task.dataset.tables
    fits = fits_in_memory([table.path for table in tables], task.memory_mb)
    return {table.name for table, is_loaded in zip(tables, fits, strict=True) if not is_loaded}
