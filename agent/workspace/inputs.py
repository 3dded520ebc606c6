"""Validates the questions, code and comments that a user types."""

import re
from collections.abc import Iterable, Mapping
from typing import get_args

from agent.errors import InputError
from agent.types import Effort

MAX_ATTEMPTS = 10
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def check_text(text: str, what: str, longest: int) -> str:
    if not text.strip():
        raise InputError(f"The {what} is empty.")
    if len(text) > longest:
        raise InputError(f"The {what} has {len(text):,} characters, and the limit is {longest:,}.")
    if _NOT_TEXT.search(text):
        raise InputError(f"The {what} holds bytes that are not text.")
    return text.strip()


def check_code(code: str) -> str:
    """Unstripped, so that its lines keep their numbers."""
    check_text(code, "code", 200_000)
    return code


def check_words(text: str, what: str) -> str:
    return check_text(text, what, 8_000)


def check_values(values: Mapping[str, object], scripts: Iterable[str]) -> dict[str, str]:
    """Each must be for a `param` of one of the scripts."""
    from agent.workflow.explain.param_calls import names_in

    names = list(dict.fromkeys(name for code in scripts for name in names_in(code))) if values else []
    if unknown := [name for name in values if name not in names]:
        others = f"It has: {', '.join(names)}." if names else "Its code marks none with `param`."
        raise InputError(f"This analysis has no value named {unknown[0]!r}. {others}")
    texts = {
        name: ", ".join(map(str, v)) if isinstance(v, list | tuple) else str(v) for name, v in values.items()
    }
    return {name: check_text(text, f"value of {name}", 2000) for name, text in texts.items()}


def check_question(question: str, effort: str, max_attempts: int) -> str:
    if effort not in get_args(Effort):
        raise InputError(f"The effort is {effort!r}; it must be quick or thorough.")
    if not 1 <= max_attempts <= MAX_ATTEMPTS:
        raise InputError(f"The cap on attempts is {max_attempts}; it must be from 1 to {MAX_ATTEMPTS}.")
    return check_words(question, "question")
