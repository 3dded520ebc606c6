"""What a model's reply is: code that answers, code that looks, a question for the user, or words."""

import ast
import io
import re
import textwrap
import tokenize
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agent.workflow.quoting import quote_names
from agent.workflow.task import Means

_FENCED = re.compile(r"^[ \t]*```[ \t]*(\w*)[^\n]*\n(.*?)(^[ \t]*```|```\s*\Z|\Z)", re.DOTALL | re.MULTILINE)
_PYTHON = ("python", "python3", "py", "")
_SQL = ("sql", "duckdb")
_LOOK = re.compile(r"\A#\s*look\s*$", re.IGNORECASE | re.MULTILINE)
_ASK = "ASK:"
_SQL_COMMENT = re.compile(r"^[ \t]*--[ \t]*(.*)\n?", re.MULTILINE)


@dataclass(frozen=True)
class Move:
    kind: Literal["code", "look", "ask", "words"]
    text: str
    closed: bool = False  # its code block was


def read_reply(reply: str, columns: Sequence[str] = ()) -> Move:
    """A lone query gets those of `columns` that it names put in quotes."""
    code, closed = extract_code(reply, columns)
    if code:
        return Move("look" if _LOOK.match(code) else "code", code, closed)
    words = reply.strip()
    return Move("ask", words.removeprefix(_ASK).strip()) if words.startswith(_ASK) else Move("words", words)


def extract_code(text: str, columns: Sequence[str] = ()) -> tuple[str, bool]:
    """The reply's code as Python, and whether its block was closed."""
    blocks = [block for block in _FENCED.finditer(text) if block[2].strip()]
    python = [block for block in blocks if block[1].lower() in _PYTHON]
    if labelled := [block for block in python if block[1]] or python[:1]:
        return "\n".join(textwrap.dedent(block[2]).strip() for block in labelled), bool(labelled[-1][3])
    if queries := [block for block in blocks if block[1].lower() in _SQL]:
        return _as_python(quote_names(textwrap.dedent(queries[-1][2]), columns)), bool(queries[-1][3])
    return (text.strip() if _is_program(text.strip()) else ""), False


def stated_assumptions(code: str) -> list[str]:
    """The code's comments, but for code that was commented out."""
    comments = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if token.type == tokenize.COMMENT:
                comments.append(token.string.lstrip("#"))
            elif token.type == tokenize.STRING:
                comments += _SQL_COMMENT.findall(token.string)
    except (tokenize.TokenError, SyntaxError):
        return []
    lines = (comment.strip() for comment in comments)
    return [line for line in lines if any(map(str.isalpha, line)) and not _is_code(line)]


def means_of(code: str) -> Means:
    calls = (node.func for node in ast.walk(_tree(code)) if isinstance(node, ast.Call))
    return "SQL" if any(isinstance(each, ast.Name) and each.id == "sql" for each in calls) else "pandas"


def same_code(one: str, other: str) -> bool:
    """But for comments and layout."""
    first, second = _tree(one), _tree(other)
    return ast.dump(first) == ast.dump(second) if first.body else one == other


def _as_python(query: str) -> str:
    comments = "".join(f"# {comment}\n" for comment in _SQL_COMMENT.findall(query))
    query = _SQL_COMMENT.sub("", query).strip()
    raw = "r" if "\\" in query else ""
    literal = repr(query) if '"""' in query else f'{raw}"""\n{query}\n"""'
    return f"{comments}result = sql({literal})"


def _tree(code: str) -> ast.Module:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _is_program(text: str) -> bool:
    return any(isinstance(node, ast.Assign | ast.Call) for node in ast.walk(_tree(text)))


def _is_code(comment: str) -> bool:
    """ "revenue = units * price" parses too, but it is what an assumption looks like."""
    return any(isinstance(node, ast.Subscript | ast.Attribute) for node in ast.walk(_tree(comment)))
