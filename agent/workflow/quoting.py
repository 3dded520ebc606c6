"""A small model writes a column such as "Unit Price" into SQL bare, or as Unit_Price or UnitPrice."""

import re
from collections.abc import Iterable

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
