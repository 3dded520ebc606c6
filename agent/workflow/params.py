"""The values that code marks with `param`. Those set for a run go with its code, as the first line."""

import ast
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from agent.messages import Language, Message
from agent.workflow.explain.syntax import Program, called, parse
from agent.workflow.task import Attempt, Task

_GIVEN = re.compile(r"\Aparam\.given = (\{.*\})\n")


def name_of(node: ast.AST) -> str | None:
    """Of the value, if this is a call of `param`."""
    if not (isinstance(node, ast.Call) and called(node) == "param"):
        return None
    first = [*node.args, *(each.value for each in node.keywords if each.arg == "name")][:1]
    return next((str(each.value) for each in first if isinstance(each, ast.Constant)), None)


def names_in(code: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(name_of, ast.walk(parse(code))))))


def values_set(code: str) -> dict[str, str]:
    with suppress(ValueError, SyntaxError, TypeError):
        if found := _GIVEN.match(code):
            return dict(ast.literal_eval(found[1]))
    return {}


def with_values(code: str, values: Mapping[str, str]) -> str:
    """Values that this code has no `param` for are left out."""
    own = {name: values[name] for name in names_in(code) if name in values}
    return f"param.given = {values_set(code) | own!r}\n{_GIVEN.sub('', code)}" if own else code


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
