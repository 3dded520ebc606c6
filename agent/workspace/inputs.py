"""Validates the questions, code and comments that a user types."""

import re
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


def check_question(question: str, effort: str, max_attempts: int) -> str:
    if effort not in get_args(Effort):
        raise InputError(f"The effort is {effort!r}; it must be quick or thorough.")
    if not 1 <= max_attempts <= MAX_ATTEMPTS:
        raise InputError(f"The cap on attempts is {max_attempts}; it must be from 1 to {MAX_ATTEMPTS}.")
    return check_words(question, "question")
