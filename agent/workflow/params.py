"""What is said of the values that code marks with `param`, and which words were written for older ones."""

import re
from collections.abc import Iterable, Mapping

from agent.messages import Language, Message
from agent.workflow.explain.param_calls import values_set
from agent.workflow.explain.syntax import Program
from agent.workflow.task import Attempt, Task


def told(code: str, used: Mapping[str, str]) -> list[Message]:
    given = values_set(code)
    return [
        Message("verdict.param_set" if name in given else "verdict.param", name=name, value=value)
        for name, value in used.items()
    ]


def replaced_values(task: Task, attempt: Attempt) -> list[str]:
    """What the params were when the code, or that of its kept tables, was written."""
    kept = any(table.recipe and table.recipe.replaced for table in task.dataset.tables)
    tables = Program(attempt.code, task.dataset).tables if kept else []
    own = attempt.execution.replaced if attempt.execution else []
    return [*own, *(value for table in tables if table.recipe for value in table.recipe.replaced)]


def mentions(text: str, values: Iterable[str], language: Language) -> bool:
    """By spelling: a value as it is or, for a date, its month as that language writes it."""
    spellings = []
    for value in values:
        spellings += [value, *value.split(", ")]
        if month := re.match(r"\d{4}-(0[1-9]|1[0-2])", value):
            spellings += [month[0], *language.month_names(int(month[1]))]
        elif re.fullmatch(r"\d{4,}", value):
            spellings.append(language.number(f"{int(value):,}"))
    edge = "[0-9A-Za-zÀ-ÿ]"
    return any(re.search(f"(?<!{edge}){re.escape(each)}(?!{edge})", text) for each in spellings if each)
