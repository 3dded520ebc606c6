"""General knowledge of words, from the two data files beside this one."""

import tomllib
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

Phrase = tuple[str, ...]
# Lists whose words play their part only in one place, and are like any unknown word elsewhere.
_OPEN = (
    "neutral",
    "numbered",
    "variants",
    "indicators",
    "readings",
    "tails",
    "named",
    "tallies",
    "outcomes",
    "stays",
    "bookings",
    "payments",
    "joints",
    "having",
    "occasions",
    "deadlines",
    "plans",
    "actuals",
    "outgoings",
    "sides",
    "spanning",
)


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


def _phrases(text: str) -> list[Phrase]:
    return [tuple(entry.split("_")) for entry in text.split()]


def _by_phrase(groups: dict[str, str]) -> dict[Phrase, str]:
    return {phrase: name for name, text in groups.items() for phrase in _phrases(text)}


def _by_word(groups: dict[str, str]) -> dict[str, list[str]]:
    return {word: meaning.split() for words, meaning in groups.items() for word in words.split()}


class Lexicon:
    def __init__(self) -> None:
        english = _load("english.toml")
        self.lists: dict[str, list[str]] = {name: text.split() for name, text in english["words"].items()}
        self.sets = {name: frozenset(words) for name, words in self.lists.items()}
        self.multipliers: dict[str, int] = english["multipliers"]
        self.seconds: dict[str, float] = english["seconds"]
        self.plurals: dict[str, str] = english["plurals"]
        self.opposites = _by_word(english["opposites"])
        self.events = _by_word(english["events"])
        self.extents = _by_word(english["extents"])
        self.rewrites = {_phrases(old)[0]: new.split() for old, new in english["rewrites"].items()}
        self.cues = _by_phrase(english["cues"])
        self.time = _by_phrase(english["time"])
        self.abbreviations = {short: _phrases(text) for short, text in english["abbreviations"].items()}
        self.synonyms = _by_word(english["synonyms"])
        self.derived = {word: [each.split() for each in needs] for word, needs in english["derived"].items()}
        groups = [group.replace("_", "").split() for group in english["aliases"]["groups"]]
        self.aliases = {spelling: group for group in groups for spelling in group}
        self.glossary = _by_word(_load("chinese.toml")["glossary"])

    @cached_property
    def structural(self) -> frozenset[str]:
        """Words that make up a question's frame, and so do not by themselves name anything in the data."""
        single = {phrase[0] for phrase in (*self.cues, *self.time) if len(phrase) == 1}
        joints = {"and", "or", "but", "than", "how", "many", "first", "last", "other", "none"}
        return self.sets["filler"] | self.sets["negations"] | single | joints

    @cached_property
    def known(self) -> frozenset[str]:
        """Ordinary words: never a misspelling, an abbreviation, or several words run together."""
        meanings = {word for words in (*self.glossary.values(), *self.synonyms.values()) for word in words}
        ordinary = (words for name, words in self.sets.items() if name not in _OPEN)
        return self.structural.union(*ordinary, self.synonyms, meanings)


@cache
def lexicon() -> Lexicon:
    return Lexicon()


def among(word: str, group: str) -> bool:
    return word in lexicon().sets[group]
