"""Which words of a question may name which column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from rapidfuzz.distance import OSA, LCSseq, Prefix

from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import Match
from agent.workflow.understanding.words import Token, root, singular, squashed, stem

LITERAL = 0.85  # from here up, the question has the column's own words
PARTIAL = 0.5  # a telling word of the name is absent
_RUN_ON = re.compile(r"(?<=[a-z]{4})(year|time|date|name|num|count|rate|type)$")  # "foundingyear"
_JOINTS = frozenset(["s", "of", "the", "a", "in", "to", "for", "and", "or", ",", ".", "%"])


@dataclass(frozen=True)
class _Hit:
    places: range
    quality: float


class ColumnFinder:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.words = [token.text for token in tokens]
        self._hits: dict[tuple[str, bool], list[_Hit]] = {}
        self._text = text.casefold()
        self._spans: dict[str, list[range]] = {}
        for first, opening in enumerate(tokens):
            for last in range(first, min(first + 16, len(tokens))):
                is_cut = text[tokens[last].end :][:1].isdigit() and last > first  # "batch S05" is no plural
                if self.words[first] not in ",.?;" and self.words[last] not in ",.?;" and not is_cut:
                    written = squashed(text[opening.start : tokens[last].end])
                    for spelling in {written, singular(written) if last > first else written}:
                        self._spans.setdefault(spelling, []).append(range(first, last + 1))
        self._quoted = {
            place for place, token in enumerate(tokens) if text[: token.start][-1:] in tuple("\"'`“")
        }
        self._implied = {place for place, token in enumerate(tokens) if token.implied}

    def matches(self, field: Field) -> Iterator[Match]:
        words = field.words
        exact = self._spans.get(squashed(field.name), [])
        for span in exact:
            is_grammar = len(span) == 1 and self.words[span[0]] in (
                *_JOINTS,
                "at",
                "on",
                "is",
                "no",
                "by",
                "i",
            )
            if (not is_grammar or span[0] in self._quoted) and not self._implied.intersection(span):
                is_verbatim = "_" in field.name and field.name.casefold() in self._text
                yield Match(tuple(span), len(span) + (1.5 if is_verbatim else 0.05), field)
        if field.flag and words[:1] in (("no",), ("non",), ("not",)):
            return  # "showed up" is the opposite of no_show
        core = [word for word in words if _dropping_cost(word) is None]
        for span in self._spans.get("".join(core), []) if 1 < len(core) < len(words) else ():
            yield Match(tuple(span), 0.9 * len(span), field, 0.9)  # "checkins", for number_of_check_ins
        if len(field.name) == 2 and field.name.isupper() and field.is_measure:
            yield from (Match((first, first + 1), 1.5, field, 0.75) for first in self._initials(field.name))
        has_unit = len(words) > 1 and len(words[-1]) == 1 and _dropping_cost(words[-1]) is not None
        for first in range(len(self.words)) if len(words) > 1 and not exact and not has_unit else ():
            if stop := self._spells("".join(words), first):  # "NetWt"
                yield Match(tuple(range(first, stop)), 0.75 * (stop - first), field, 0.8)
        hits = [self._hits_for(word, len(words) > 1 or field.heads_another) for word in words]
        for anchor in {hit for each in hits for hit in each}:
            for match in dict.fromkeys(self._gather(field, hits, anchor, apart) for apart in (True, False)):
                if match and not any(len(span) > 1 and set(span) & set(match.places) for span in exact):
                    yield match

    def _initials(self, name: str) -> Iterator[int]:
        """Where two words begin that `HR` is short for."""
        for first, pair in enumerate(pairwise(self.words)):
            is_open = pair[1] not in lexicon().structural and pair[0] not in lexicon().structural - {"at"}
            if is_open and pair[0][0] + pair[1][0] == name.casefold() and self._implied.isdisjoint([first]):
                yield first

    def _gather(self, field: Field, hits: list[list[_Hit]], anchor: _Hit, apart: bool) -> Match | None:
        """Around one matching word, looks for the others of the name."""
        words = field.words
        found: dict[int, _Hit] = {}
        for index, each in sorted(enumerate(hits), key=lambda entry: anchor not in entry[1]):
            free = [hit for hit in each if all(set(hit.places).isdisjoint(f.places) for f in found.values())]
            if free:
                found[index] = min(
                    free, key=lambda hit: (abs(hit.places[0] - anchor.places[0]), -hit.quality)
                )
        run = self._run(anchor, list(found.values()))
        # Words that stand apart count only if they complete the name, as "sells ... in Japan" does.
        are_telling = all(
            self._tells(hit) and not among(self.words[hit.places[0]], "generic") for hit in found.values()
        )
        is_whole = all(index in found or _dropping_cost(singular(w)) for index, w in enumerate(words))
        asides = field.asides if any(words[index] not in field.asides for index in found) else ()
        are_own = all(hit.quality > 0.8 or not among(words[index], "generic") for index, hit in found.items())
        complete = apart and is_whole and are_telling and are_own
        found = {index: hit for index, hit in found.items() if complete or hit in run}
        absent = [singular(w) for index, w in enumerate(words) if index not in found and w not in asides]
        if all(words[index] in ("open", "high", "low", "close") for index in found):
            absent = [word for word in absent if word != "price"]
        if "per" in words[1:] and words[0] in absent and words.index("per") in found:
            return None  # "tonnes per hectare" is no `price_per_tonne`
        telling = [word for word in absent if _dropping_cost(word) is None]
        if 0 not in found and words[0] in ("m", "f", "c", "g"):  # no unit comes first
            telling.append(words[0])
        quality = sum(hit.quality for hit in found.values()) / len(found)
        if absent and not any(self._tells(hit) and not self._is_generic(hit) for hit in found.values()):
            is_dated = field.is_date or field.is_year
            if not (is_dated and self.words[anchor.places[0]] in ("date", "year")):
                return None
        if len(found) == 1 and not self._tells(anchor) and quality < LITERAL:
            return None
        is_row = self._is_row_word(anchor) and not self._is_wanted(anchor, field)
        if telling and (quality < 0.65 or is_row) and len(found) == 1:
            return None
        if telling and len(found) == 1 and (field.is_numeric or field.flag):
            word = self.words[anchor.places[0]]
            is_head = _is_head(field.name, words, *found)
            is_thing = singular(word) in field.table.name.casefold() or (
                word != singular(word) and not is_head
            )
            if is_thing if field.flag else not is_head:
                return None
        places = sorted(place for hit in found.values() for place in hit.places)
        if len(run) == len(found):
            places = list(range(places[0], places[-1] + 1))
        else:
            quality *= 0.8
        cost = sum(_dropping_cost(word) or 0 for word in absent) + (0.4 if telling else 0)
        cost += 0.02 * (len(found) + len(absent) < len(words))
        cost += 0.15 * any(among(meaning, "variants") for word in telling for meaning in _meanings(word))
        cost += 0.3 * (field.is_date and self.words[places[-1] + 1 :][:1] == ["rate"])
        cost += 0.15 * ("to date" in field.name.casefold() and "to date" not in self._text)
        return Match(
            tuple(places), quality * len(places) - cost, field, PARTIAL if telling else quality - cost
        )

    def _run(self, anchor: _Hit, hits: list[_Hit]) -> list[_Hit]:
        """The hits that stand together with the anchor."""
        runs: list[list[_Hit]] = []
        for hit in sorted(hits, key=lambda each: each.places[0]):
            between = self.words[runs[-1][-1].places.stop : hit.places[0]] if runs else ["|"]
            if len(between) <= 2 and all(
                word in ("of", "the", "to", "in", "for", "s", ".", "number") for word in between
            ):
                runs[-1].append(hit)
            else:
                runs.append([hit])
        return next((run for run in runs if anchor in run), runs[0])

    def _tells(self, hit: _Hit) -> bool:
        words = [self.words[place] for place in hit.places]
        if among(words[0], "numbers") and self.words[hit.places[0] - 1] in ("which", "top", "the", "what"):
            return False  # how many to show
        if singular(words[0]) == "account":
            return self.words[hit.places[0] + 1 :][:1] != ["for"]
        return any(word not in lexicon().structural and not word[0].isdigit() for word in words) or (
            words[0].isdigit() and len(words[0]) == 4
        )

    def _is_generic(self, hit: _Hit) -> bool:
        word = self.words[hit.places[0]]
        return word.isdigit() or (among(word, "generic") and word not in ("score", "rating", "type", "name"))

    def _is_row_word(self, hit: _Hit) -> bool:
        return among(singular(self.words[hit.places[0]]), "rows")

    def _is_wanted(self, hit: _Hit, field: Field) -> bool:
        """A word for rows may yet name a column: "which item", "over 100 students"."""
        before = self.words[max(hit.places[0] - 2, 0) : hit.places[0]]
        if field.is_measure:
            is_head = singular(field.words[-1]) == singular(self.words[hit.places[0]])
            return is_head and any(word[0].isdigit() for word in before[-1:]) and "top" not in before
        is_asked = before[-1:] in (["which"], ["what"]) or before[:1] == ["which"]
        return is_asked and field.column.type == "text" and field.words[0] == "item"

    def _hits_for(self, name: str, is_one_of_several: bool) -> list[_Hit]:
        if (name, is_one_of_several) not in self._hits:
            hits = []
            for place, word in enumerate(self.words):
                is_grammar = word == name == "no" or self.words[place - 1 : place + 1] == ["in", "total"]
                if word in _JOINTS or is_grammar:
                    continue
                if quality := _likeness(word, name) or _shortening(word, name, is_one_of_several):
                    hits.append(_Hit(range(place, place + 1), quality))
                for phrase in lexicon().abbreviations.get(name, []):
                    if tuple(map(singular, self.words[place : place + len(phrase)])) == phrase:
                        hits.append(_Hit(range(place, place + len(phrase)), 0.9))
                if name not in lexicon().known and (stop := self._spells(name, place)):
                    hits.append(_Hit(range(place, stop), 0.89 if name.endswith("num") else 0.8))
            self._hits[name, is_one_of_several] = hits
        return self._hits[name, is_one_of_several]

    def _spells(self, name: str, place: int) -> int | None:
        """Where the words end whose beginnings, run together, make the name: "battcap", "roi"."""
        if self.words[place][0] != name[0] or self.words[place] in _JOINTS:
            return None
        initials = "".join(word[0] for word in self.words[place : place + len(name)])
        if len(name) >= 3 and initials == name and _JOINTS.isdisjoint(self.words[place : place + len(name)]):
            is_phrase = sum(w not in lexicon().structural for w in self.words[place : place + len(name)]) >= 2
            return place + len(name) if is_phrase else None
        if self.words[place] in lexicon().structural and _opening(name, self.words[place]) < 3:
            return None  # "average mount" does not spell "amount"
        for pieces in _pieces(name, self.words[place : place + 8]):
            lengths = [length for length in pieces if length]
            has_whole_word = any(
                length == len(word) >= 3 and word not in lexicon().structural
                for length, word in zip(pieces, self.words[place:], strict=False)
            )
            if len(lengths) > 1 and (has_whole_word or max(lengths) >= (3 if min(lengths) > 1 else 4)):
                return place + len(pieces)
        return None


def _pieces(name: str, words: list[str]) -> Iterator[list[int]]:
    """Each way to cut the name into beginnings of the words, as the letters that each word gives."""
    if not name:
        yield []
    elif words:
        for length in [0] if words[0] in _JOINTS else range(_opening(name, words[0]), 0, -1):
            yield from ([length, *rest] for rest in _pieces(name[length:], words[1:]))


def _opening(name: str, word: str) -> int:
    """How many of the name's first letters the word accounts for, by its own or by its abbreviation."""
    shorts = (
        name[:length]
        for length in (4, 3)
        if (singular(word),) in lexicon().abbreviations.get(name[:length], [])
    )
    return max(Prefix.similarity(name, word), len(next(shorts, "")))


def _is_head(name: str, words: tuple[str, ...], index: int) -> bool:
    """`storm_speed` is a speed and not a storm, while `salary_in_euros` is a salary."""
    following = re.split(re.escape(words[index]), name.casefold(), maxsplit=1)[-1]
    is_last = all(_dropping_cost(singular(word)) is not None for word in words[index + 1 :])
    return (
        is_last
        or re.match(r"[ _]*(\(|\)|\d|(in|per|over|at|for|of|to)[ _])", following) is not None
        or "(" in name
    )


def _meanings(word: str) -> list[str]:
    return [word, *(phrase[0] for phrase in lexicon().abbreviations.get(word, []))]


def _dropping_cost(word: str) -> float | None:
    """None for a word that tells columns apart."""
    generic = lexicon().lists["generic"]
    places = [generic.index(meaning) for meaning in _meanings(word) if meaning in generic]
    return 0.02 + 0.003 * places[0] if places else None


def _shortening(word: str, name: str, is_one_of_several: bool) -> float:
    """As `_likeness`, for a word without its vowels ("nbhd") or cut to three letters ("sci_score")."""
    is_open = name not in lexicon().known and name not in lexicon().abbreviations
    if not is_open or len(name) < 3 or len(word) < len(name) + 2 or word[0] != name[0]:
        return 0
    if not (name.isascii() and name.isalpha()):
        return 0
    if set(name[1:]).isdisjoint("aeiou") and name[-1] == singular(word)[-1]:
        return 0.7 if LCSseq.similarity(name, word) == len(name) else 0
    is_cut = is_one_of_several and len(name) == 3 and word.startswith(name)
    return 0.62 if is_cut and word not in lexicon().structural else 0


@lru_cache(maxsize=50_000)
def _likeness(word: str, name: str) -> float:
    """How well a word of the question stands for a word of a column's name, from 0 to 1."""
    if word == name:
        return 1
    one, other = singular(word), singular(name)
    if one == other:
        return 0.97
    if word in lexicon().structural or (min(len(word), len(name)) < 3 and name != "km") or not word.isalpha():
        return 0
    if stem(word) == stem(name) or stem(word) == stem(other.removesuffix("r")):
        return 0.86
    synonyms = lexicon().synonyms.get(one) or lexicon().synonyms.get(stem(word), [])
    for meaning in (other, *(phrase[0] for phrase in lexicon().abbreviations.get(name, []))):
        if meaning in synonyms:
            return 0.78 - 0.02 * synonyms.index(meaning)
    if root(word) == root(_RUN_ON.sub("", other)) and not among(one, "rows"):
        return 0.72
    if other not in lexicon().known:
        if len(one) >= 4 and other.endswith(one) and (len(other) - len(one) <= 2 or one in lexicon().known):
            return 0.66
        if len(other) >= 4 and len(one) >= len(other) + 3 and one.startswith(other):
            return 0.62
        if len(other) >= 5 and len(one) == len(other) + 1 and LCSseq.similarity(one, other) == len(other):
            return 0.7 if one[0] == other[0] else 0
    if Prefix.similarity(one, other) >= max(6, min(len(one), len(other)) - 2):  # "generous", "generosity"
        return 0.7
    is_slip = (
        len(one) >= 5 and one not in lexicon().known and one[0] == other[0] and OSA.distance(one, other) == 1
    )
    return 0.7 if is_slip else 0
