"""Puts the scripts of several parts together as one, which can be run again like any other."""

import ast

_OPENING = """\
answers = {}
as_read = dict(tables)


def fresh_tables():
    return {name: t.copy() if isinstance(t, pd.DataFrame) else t for name, t in as_read.items()}
"""
_RESET = "tables = fresh_tables()\ndf = next(iter(tables.values()))\nresult = None"
_NEW_CHART = "\nplt.figure()"


def sets_result(code: str) -> str:
    """The same script, with an answer that it only ended on, or printed last, put in `result`."""
    tree = ast.parse(code)
    names = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store)
    if "result" in names or not tree.body or not isinstance(tree.body[-1], ast.Expr):
        return code
    value = tree.body.pop().value  # type: ignore[attr-defined]
    if isinstance(value, ast.Call) and ast.unparse(value.func) == "print":
        value = value.args[0] if len(value.args) == 1 else ast.List(value.args)
    return f"{ast.unparse(tree)}\nresult = {ast.unparse(value)}".lstrip()


def merge_scripts(scripts: dict[str, str]) -> str:
    """Each part starts from the tables as they were read, whatever the one before did to them."""
    collected = "answers"
    while any(collected in code for code in scripts.values()):
        collected += "_"
    # A chart from pandas would be drawn over the one before.
    reset = _RESET + _NEW_CHART * (sum(".plot" in code or "plt." in code for code in scripts.values()) > 1)
    parts = [f"{reset}\n{code}\n{collected}[{question!r}] = result\n" for question, code in scripts.items()]
    return "\n\n".join([_OPENING.replace("answers", collected), *parts, f"result = {collected}\n"])
