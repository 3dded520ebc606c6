"""The language of a question, and the report's fixed words in it."""

import re
import tomllib
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Language:
    code: str
    request: str  # asks a model for this language
    common_words: str
    decimal_comma: bool
    stop: str
    answer: str
    yes: str
    no: str
    empty: str
    rows: str
    more: str
    below: str
    first_rows: str
    partial: str
    question: str
    about: str
    doubts: str
    assumptions: str
    notes: str
    result: str
    method: str
    code_heading: str
    chart: str


@cache
def _languages() -> dict[str, Language]:
    entries = tomllib.loads(files("agent.report").joinpath("languages.toml").read_text(encoding="utf-8"))
    return {code: Language(code=code, **entries["en"] | words) for code, words in entries.items()}


def _script_of(text: str) -> str:
    """The writing system of most of the words: "LATIN", "CJK", "CYRILLIC" and so on; "" with no letters."""
    weights: Counter[str] = Counter()
    for word in re.findall(r"[A-Za-z_]+|[^\W\d_]", text):
        script = unicodedata.name(word.lstrip("_")[:1] or "a", "?").split()[0]
        if script in ("CJK", "HIRAGANA", "KATAKANA"):
            weights["CJK"] += 1
        elif word.isascii():
            # A Latin word among others is often a column's name, which tells nothing of the language.
            weights["LATIN"] += 1
        else:
            weights[script] += script != "LATIN"
    return max(weights, key=weights.__getitem__, default="")


def language_of(question: str) -> Language:
    """English where the language has no fixed words here."""
    return recognise(question) or _languages()["en"]


def recognise(text: str) -> Language | None:
    languages = _languages()
    words = re.findall(r"[^\W\d_]+", re.sub("[\u3040-\u9fff]", " ", text.casefold()))
    scores = {
        code: sum(word in language.common_words.split() for word in words)
        for code, language in languages.items()
    }
    best = max(scores, key=scores.__getitem__)
    # "What is the total 销售额?" is English, and "total 的平均值" is Chinese.
    asks_in_chinese = re.search("[的是哪吗请每各按？\u3040-\u309f]|多少|什么", text)
    if (asks_in_chinese and scores[best] < 3) or (not scores[best] and _script_of(text) == "CJK"):
        return languages["ja" if re.search("[\u3040-\u30ff]", text) else "zh"]
    # One foreign word may be part of a name, as in "Los Angeles".
    return languages[best] if scores[best] > (best != "en") else None
