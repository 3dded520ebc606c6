"""Parses a model's reply: code that answers, code that looks, a question for the user, or words."""

import ast
import io
import re
import textwrap
import tokenize
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from agent.workflow.task import Means

_FENCED = re.compile(r"^[ \t]*```[ \t]*(\w*)[^\n]*\n(.*?)(^[ \t]*```|```\s*\Z|\Z)", re.DOTALL | re.MULTILINE)
_PYTHON = ("python", "python3", "py", "")
_SQL = ("sql", "duckdb")
_LOOK = re.compile(r"\A#\s*look\s*$", re.IGNORECASE | re.MULTILINE)
_MARKER = re.compile(r"^#[ \t]*(keep|title):[ \t]*(.*\S)", re.IGNORECASE | re.MULTILINE)
_HEADER = re.compile(r"(?:(?:#|param\.given = ).*\n|\s)*")
_ASK, _READ, _REPORT = "ASK:", "READ:", "REPORT:"
_SQL_COMMENT = re.compile(r"^[ \t]*--[ \t]*(.*)\n?", re.MULTILINE)


@dataclass(frozen=True)
class ParsedReply:
    kind: Literal["code", "look", "ask", "read", "report", "words"]
    text: str
    closed: bool = False  # its code block was


def read_reply(reply: str, columns: Sequence[str] = ()) -> ParsedReply:
    """A lone query gets those of `columns` that it names put in quotes."""
    if reply.lstrip().startswith(_READ):
        return ParsedReply("read", reply.strip().removeprefix(_READ).strip())
    if reply.lstrip().startswith(_REPORT):
        return ParsedReply("report", reply.strip())
    code, closed = extract_code(reply, columns)
    if code:
        return ParsedReply("look" if _LOOK.match(code) else "code", code, closed)
    words = reply.strip()
    return (
        ParsedReply("ask", words.removeprefix(_ASK).strip())
        if words.startswith(_ASK)
        else ParsedReply("words", words)
    )


def extract_code(text: str, columns: Sequence[str] = ()) -> tuple[str, bool]:
    """The reply's code as Python, and whether its block was closed."""
    blocks = [block for block in _FENCED.finditer(text) if block[2].strip()]
    python = [block for block in blocks if block[1].lower() in _PYTHON]
    if labelled := [block for block in python if block[1]] or python[:1]:
        return "\n".join(textwrap.dedent(block[2]).strip() for block in labelled), bool(labelled[-1][3])
    if queries := [block for block in blocks if block[1].lower() in _SQL]:
        return _as_python(quote_names(textwrap.dedent(queries[-1][2]), columns)), bool(queries[-1][3])
    return (text.strip() if _is_program(text.strip()) else ""), False


def marked(code: str, marker: Literal["keep", "title"]) -> str:
    """What follows `# keep:` or `# title:` among the code's opening comments."""
    header = _HEADER.match(code)
    found = _MARKER.findall(header[0]) if header else []
    return next((text for name, text in found if name.lower() == marker), "")


def stated_assumptions(code: str) -> list[str]:
    """The code's comments, but for code that was commented out."""
    comments = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(_MARKER.sub("", code)).readline):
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


_PART = re.compile(r"[^\W_]+")
_QUOTED = r"""'[^']*'|"[^"]*"|--[^\n]*"""


def quote_names(query: str, columns: Iterable[str]) -> str:
    """By spelling alone, and only where the bare words could mean nothing else."""
    names = sorted(set(columns), key=len, reverse=True)
    taken = {name.casefold() for name in names if name.isidentifier()}
    awkward = [n for n in names if not n.isidentifier() and len(_PART.findall(n)) > 1 and n[0].isalpha()]
    spellings = "".join(rf"|(?<!\w)({_spellings(name)})(?![\w(])" for name in awkward)

    def quoted(found: re.Match[str]) -> str:
        if found.lastindex is None or found[0].casefold() in taken:
            return found[0]
        return '"' + awkward[found.lastindex - 1].replace('"', '""') + '"'

    return re.sub(_QUOTED + spellings, quoted, query, flags=re.IGNORECASE)


def _spellings(name: str) -> str:
    joined = "[_ ]?".join(_PART.findall(name))
    # With no two words side by side, the name itself may be an expression, as `a-b` is.
    return f"{re.escape(name)}|{joined}" if re.search(r"\w \w", name) else joined
