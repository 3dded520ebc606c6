"""The values that code marks with `param`. Those set for a run go with its code, as the first line."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress

from agent.workflow.explain.syntax import called, parse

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
