"""The values that code marks with `param`. Those set for a run go with its code, as the first line."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress

_GIVEN = re.compile(r"\Aparam\.given = (\{.*\})\n")


def name_of(node: ast.AST) -> str | None:
    """Of the value, if this is a call of `param`."""
    if not (isinstance(node, ast.Call) and getattr(node.func, "id", "") == "param"):
        return None
    first = [*node.args, *(each.value for each in node.keywords if each.arg == "name")][:1]
    return next((str(each.value) for each in first if isinstance(each, ast.Constant)), None)


def names_in(code: str) -> list[str]:
    with suppress(SyntaxError, ValueError):
        return list(dict.fromkeys(filter(None, map(name_of, ast.walk(ast.parse(code))))))
    return []


def values_set(code: str) -> dict[str, str]:
    with suppress(ValueError, SyntaxError, TypeError):
        if found := _GIVEN.match(code):
            return dict(ast.literal_eval(found[1]))
    return {}


def with_values(code: str, values: Mapping[str, str]) -> str:
    """Values that this code has no `param` for are left out."""
    own = {name: values[name] for name in names_in(code) if name in values}
    return f"param.given = {values_set(code) | own!r}\n{_GIVEN.sub('', code)}" if own else code


def value_of(call: ast.Call, given: Mapping[str, str]) -> ast.expr:
    """What a call of `param` stands for, or the call itself where only a run can tell."""
    default = [*call.args[1:], *(each.value for each in call.keywords if each.arg == "default"), call][0]
    if (text := given.get(name_of(call) or "")) is None:
        return default
    if isinstance(default, ast.Constant) and isinstance(default.value, str):
        return ast.copy_location(ast.Constant(text.strip()), call)
    if isinstance(default, ast.Constant) and re.fullmatch(r"\d+(\.\d+)?", text):
        return ast.copy_location(ast.Constant(float(text) if "." in text else int(text)), call)
    return call
