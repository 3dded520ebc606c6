"""Detects the language of a question."""

import re
import threading
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from agent.messages import Language

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

# Odds against English. Short English questions reach about 12, as many of their words are French too.
_SURE, _LEANING = 20, 1.5
_LONGEST = 1000  # characters
_loading = threading.Lock()


def detect_language(text: str, names: Iterable[str] = ()) -> str | None:
    """An ISO 639 code, which may have no catalog. None where the text is too short or mixed to tell.

    `names` are the data's own words. They can be in any language, so they only confirm what the rest hints.
    """
    text = text[:_LONGEST]
    rest = _without(text, names)
    code, odds = _likeliest(rest)
    leans_away = code != Language.EN and _LEANING <= odds < _SURE
    if leans_away or not any(map(str.isalpha, rest)):
        code, odds = _likeliest(text)
    return code if odds >= _SURE else None


def _without(text: str, names: Iterable[str]) -> str:
    folded = text.casefold()
    for name in sorted({name for name in names if name and name.casefold() in folded}, key=len, reverse=True):
        text = re.sub(rf"(?i)(?<![a-zà-ÿ]){re.escape(name)}(?![a-zà-ÿ])", " ", text)
    return " ".join(text.split())


def _likeliest(text: str) -> tuple[str, float]:
    """The language, with its odds against English, or for English itself against the next."""
    chances = {code: max(float(chance), 1e-12) for code, chance in _identifier().rank(text)}
    best, second = sorted(Language, key=chances.__getitem__, reverse=True)[:2]
    # Of 139 languages some dialect often leads by a little, so one without a catalog must lead by far.
    foreign = max(chances, key=chances.__getitem__)
    if foreign != "zxx" and chances[foreign] >= _SURE * chances[best]:  # zxx is "no language"
        return foreign, chances[foreign] / chances[best]
    return best.value, chances[best] / chances[second if best == Language.EN else Language.EN]


def load_ahead() -> None:
    """Unpacking the detector takes most of a second, which another core can spend."""
    threading.Thread(target=_identifier, daemon=True).start()


def _identifier() -> "LanguageIdentifier":
    with _loading:
        return _load()


@cache
def _load() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
