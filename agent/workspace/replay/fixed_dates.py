"""Finds dates written into code, which do not move when it is replayed on newer data."""

import ast
import re
from collections.abc import Collection

from agent.workflow.explain.param_calls import name_of, values_set
from agent.workflow.explain.syntax import called, parse

_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(rf"(?<![\w.]){_YEAR}(?:[-/]\d\d?(?:[-/]\d\d?)?|-?Q[1-4])(?!\d)|\b\d\d?/\d\d?/{_YEAR}\b")
_ABOUT_TIME = re.compile(r"year|yr|date|time|period|年|日期", re.IGNORECASE)
_CAPTIONS = ("title", "set_title", "suptitle", "xlabel", "ylabel", "print")


def fixed_dates(code: str, set_now: Collection[str] = ()) -> list[str]:
    """A bare number counts as a year only beside a name that speaks of time. A value `set_now` is none."""
    given = values_set(code)
    found = [date for name, value in given.items() if name not in set_now for date in _DATE.findall(value)]
    waiting: list[ast.AST] = [parse(code.partition("\n")[2] if given else code)]
    while waiting:
        node = waiting.pop()
        if called(node) in _CAPTIONS[:-1] or (isinstance(node, ast.keyword) and node.arg in _CAPTIONS):
            continue
        if name_of(node) in given:
            continue
        waiting += reversed(list(ast.iter_child_nodes(node)))
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            found += _DATE.findall(node.value)
            found += re.findall(rf"(?i)(?:year|年)[^<>=]{{0,30}}[<>=]+\s*({_YEAR})\b(?![-/])", node.value)
        elif isinstance(node, ast.Compare | ast.Call | ast.Assign):
            found += _years(node)
    return list(dict.fromkeys(found))


def _years(node: ast.Compare | ast.Call | ast.Assign) -> list[str]:
    operands = list(ast.iter_child_nodes(node))
    items = [
        item for each in operands for item in getattr(each, "elts", [getattr(each, "value", None), each])
    ]
    years = [
        str(n.value) for n in items if isinstance(n, ast.Constant) and re.fullmatch(_YEAR, str(n.value)[:9])
    ]
    if not years:
        return []
    names = [getattr(part, field, "") for part in ast.walk(node) for field in ("id", "attr", "value")]
    return years if any(isinstance(name, str) and _ABOUT_TIME.search(name) for name in names) else []
