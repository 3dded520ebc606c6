"""Checks on the text that a user types."""

import re

from agent.errors import InputError

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def user_text(text: str, what: str, longest: int) -> str:
    if not text.strip():
        raise InputError(f"The {what} is empty.")
    if len(text) > longest:
        raise InputError(f"The {what} has {len(text):,} characters, and the limit is {longest:,}.")
    if _NOT_TEXT.search(text):
        raise InputError(f"The {what} holds bytes that are not text.")
    return text.strip()


def user_code(code: str) -> str:
    """Unstripped, so that its lines keep their numbers."""
    user_text(code, "code", 200_000)
    return code


def user_words(text: str, what: str) -> str:
    return user_text(text, what, 8_000)
