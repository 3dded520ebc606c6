"""The language of a question, and the report's fixed words in it."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Language:
    code: str
    request: str  # asks a model for this language
    common_words: str
    decimal_comma: bool
    colon: str
    comma: str
    stop: str
    answer: str
    yes: str
    no: str
    empty: str
    rows: str
    more: str
    highest: str
    lowest: str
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


def script_of(text: str) -> str:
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
    if (asks_in_chinese and scores[best] < 3) or (not scores[best] and script_of(text) == "CJK"):
        return languages["ja" if re.search("[\u3040-\u30ff]", text) else "zh"]
    # One foreign word may be part of a name, as in "Los Angeles".
    return languages[best] if scores[best] > (best != "en") else None


def is_in_language_of(question: str, sentence: str, *, quoting: Iterable[str]) -> bool:
    """False only where it is plainly not. The names in `quoting` come from the data, in any language."""
    question, sentence = question.casefold(), sentence.casefold()
    for name in sorted(quoting, key=len, reverse=True):
        whole_name = rf"(?<![a-z]){re.escape(name)}(?![a-z])"
        question, sentence = re.sub(whole_name, " ", question), re.sub(whole_name, " ", sentence)
    if len(re.findall(r"[a-z]+|[^\W\d_]", sentence)) < 3 or not script_of(question):
        return True
    asked, written = recognise(question), recognise(sentence)
    if asked and asked.code != "en" and written and written.code == "en":
        return not re.search(r"\b(?:the|is|are|with)\b", sentence)
    if asked and asked == written:
        return True
    expected = ("CJK" if asked.code in ("zh", "ja") else "LATIN") if asked else script_of(question)
    return script_of(sentence) == expected
