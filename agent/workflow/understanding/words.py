"""Text as a list of plain English words and numbers, each with its place in the original."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from snowballstemmer.english_stemmer import EnglishStemmer

from agent.workflow.understanding.lexicon import among, lexicon

_PIECE = re.compile(
    r"""(?P<day>\d{4}[-/]\d\d?[-/]\d\d?(?!\d)|\d{4}-[01]\d(?![\d-]))
    |(?P<number>(?:(?<![\w)])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.)])\.\d+)
        (?P<ordinal>(?:st|nd|rd|th)\b)?
    |(?P<han>[\u4e00-\u9fff]+)
    |(?P<contraction>n['’]t\b)|(?P<possessive>(?<=\w)['’]s\b)
    |(?P<word>kWh?\b|PhDs?\b|[A-Z]{2,}s\b|[A-Z]+(?![^\W\dA-Z_\u4e00-\u9fff])|[^\W\d_\u4e00-\u9fff](?:(?!n['’]t\b)[^\W\dA-Z_\u4e00-\u9fff])*)
    |(?P<sign>[<>]=?|[≥≤%+,;?，；？。、]|\.(?=\s))""",
    re.VERBOSE,
)
_ENDING = re.compile(r"(?<=[a-z]{3})(ation|ance|ence|ian|ial|ing|ion|ity|al|an|ed|er|or|(?<=.{5})ly|e|y)$")
_DOER = re.compile(r"[a-z]{3}(er|or|ist|ee|ian|ant)$")
_SIGNS = {"，": ",", "、": ",", "；": ";", "？": "?", "。": "."}
_DIGITS = dict(zip("零一二三四五六七八九两", [*range(10), 2], strict=True))
_NUMERAL = re.compile(r"(第)?([一二三四五六七八九]?十[一二三四五六七八九]?|[零一二三四五六七八九两])")
_LARGE = {"百": 100, "千": 1000, "万": 10_000, "亿": 100_000_000}


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    end: int
    number: float | None = None
    ordinal: bool = False
    implied: bool = False  # not what was written, but what it stands for


def tokenize(text: str, names: Collection[str] = ()) -> list[Token]:
    """Chinese has no spaces, so `names` from the data are set apart before the glossary cuts the rest."""
    tokens: list[Token] = []
    for piece in _PIECE.finditer(text):
        start, end = piece.span()
        if piece["han"]:
            tokens += _chinese(piece[0], start, names)
        elif piece["number"]:
            number = float(piece["number"].replace(",", "")[:30])
            tokens.append(Token(piece["number"], start, end, number, ordinal=bool(piece["ordinal"])))
        elif not piece["possessive"]:
            word = "not" if piece["contraction"] else _SIGNS.get(piece[0], piece[0].casefold())
            tokens += _english(word, start, end)
    return _rewritten(_joined(tokens, text))


@lru_cache(maxsize=20_000)
def singular(word: str) -> str:
    if word in lexicon().plurals:
        return lexicon().plurals[word]
    if len(word) <= 3 or word == "sales" or word.endswith(("ss", "us", "is")):
        return word
    return re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|s$", "", re.sub("ies$", "y", word))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    return str(EnglishStemmer().stemWord(singular(word)))  # a stemmer keeps state, so threads share none


@lru_cache(maxsize=20_000)
def root(word: str) -> str:
    """Cuts deeper than a stemmer, so that "smokers" meets "smoke", and "cited" meets "citations"."""
    return _ENDING.sub("", singular(word))


def means_people(word: str) -> bool:
    """Listed, or formed as "runners" and "dentists" are."""
    word = singular(word.casefold())
    return among(word, "people") or (_DOER.search(word) is not None and word not in lexicon().known)


def squashed(text: str) -> str:
    """Without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def _english(word: str, start: int, end: int) -> list[Token]:
    if word.startswith("non") and len(word) > 7:
        return [Token("non", start, start + 3), Token(word[3:], start + 3, end)]
    if among(word, "numbers"):
        return [Token(word, start, end, lexicon().lists["numbers"].index(word))]
    if among(word, "ordinals"):
        return [Token(word, start, end, lexicon().lists["ordinals"].index(word) + 1, ordinal=True)]
    return [Token(word, start, end)]


def _chinese(run: str, offset: int, names: Collection[str]) -> Iterator[Token]:
    glossary = lexicon().glossary
    place = 0
    while place < len(run):
        rest = run[place : place + 24]
        heads = (rest[:length] for length in range(len(rest), 0, -1))
        word = next((head for head in heads if head in glossary or head in names), "")
        numeral = _NUMERAL.match(rest)
        start = offset + place
        if numeral and len(numeral[0]) > len(word):
            word = numeral[0]
            tens, ten, units = numeral[2].rpartition("十")
            number = (_DIGITS.get(tens, 1) * 10 if ten else 0) + _DIGITS.get(units, 0)
            yield Token(str(number), start, start + len(word), number, ordinal=bool(numeral[1]))
        elif word in glossary:
            yield from (_glossed(each, start, start + len(word)) for each in glossary[word])
        elif word:
            yield from _chinese(word, start, ())
        else:
            word = rest[0]
            yield Token(word, start, start + 1)
        place += len(word)


def _glossed(word: str, start: int, end: int) -> Token:
    return Token(word, start, end, float(word) if word.isdigit() else None)


def _joined(tokens: list[Token], text: str) -> list[Token]:
    """Folds into a number the word that completes it: 5 million, 3万, 2024年, 3月."""
    joined: list[Token] = []
    for token in tokens:
        last = joined[-1] if joined else None
        written = text[token.start : token.end]
        if last and last.text == "a" and token.text in lexicon().multipliers:
            joined[-1] = Token("1", last.start, token.end, lexicon().multipliers[token.text])
            if len(joined) > 1 and joined[-2].text == "half":
                joined[-2:] = [
                    Token("0.5", joined[-2].start, token.end, lexicon().multipliers[token.text] / 2)
                ]
        elif last is None or last.number is None:
            joined.append(token)
        elif factor := lexicon().multipliers.get(token.text) or _LARGE.get(written):
            joined[-1] = replace(last, end=token.end, number=round(last.number * factor, 6))
        elif written in ("年", "年度") and last.number > 1000:
            joined[-1] = replace(last, end=token.end)
        elif written in ("月", "月份") and last.number in range(1, 13):
            joined[-1] = Token(lexicon().lists["months"][int(last.number) - 1], last.start, token.end)
        else:
            joined.append(token)
    return joined


def _rewritten(tokens: list[Token]) -> list[Token]:
    rewritten: list[Token] = []
    place = 0
    while place < len(tokens):
        phrases = (tuple(token.text for token in tokens[place : place + length]) for length in (4, 3, 2, 1))
        phrase = next((each for each in phrases if each in lexicon().rewrites), ())
        if phrase:
            start, end = tokens[place].start, tokens[place + len(phrase) - 1].end
            rewritten += [replace(_glossed(w, start, end), implied=True) for w in lexicon().rewrites[phrase]]
        else:
            rewritten.append(tokens[place])
        place += len(phrase) or 1
    return rewritten
