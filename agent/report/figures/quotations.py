"""A quotation in the prose must be text that the result holds, as a figure must be a figure of it."""

import re

_QUOTED = re.compile(r'"([^"]+)"|[“„]([^“”]+)[”“]|«([^»]+)»|「([^」]+)」')
_GAP = re.compile(r"\[?(?:…|\.{3})\]?")
_LEAST_BYTES = 24  # less is a name or a term, which may well be the writer's own


def invented_quotation(sentence: str, sources: str) -> str | None:
    known = _letters(sources)
    for found in _QUOTED.finditer(sentence):
        quotation = found[found.lastindex or 0]
        if len(quotation.encode()) >= _LEAST_BYTES and any(
            _letters(part) not in known for part in _GAP.split(quotation)
        ):
            return quotation
    return None


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())
