"""Which words of a question may be which values of a text column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

from agent.tables.query import distinct_values
from agent.workflow.understanding.fields import Field, unnumbered
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import Match
from agent.workflow.understanding.words import Token, root, singular, squashed, stem

_MOST_LOOKUPS = 12  # columns whose values are fetched from the file for one question
_MOST_ROWS = 5_000_000  # above this, fetching them would be felt
_LONGEST = 12  # tokens
_HAN = re.compile(r"[\u4e00-\u9fff]+")


@dataclass(frozen=True)
class Vocabulary:
    exact: dict[str, list[str]]  # by squashed spelling
    openings: dict[str, list[str]]  # "newyork" for "New York City"
    entries: dict[str, str]  # of cells that hold lists
    chinese: frozenset[str]


def vocabularies(fields: list[Field]) -> dict[Field, Vocabulary]:
    texts = [field for field in fields if field.column.type == "text" and not field.says_yes_or_no]
    fetched = [f for f in texts if f.column.distinct > len(f.column.values) and f.table.rows <= _MOST_ROWS]
    fetched = sorted(fetched, key=lambda field: field.column.distinct)[:_MOST_LOOKUPS]
    found = {}
    for field in texts:
        values = distinct_values(field.table, field.name) if field in fetched else None
        found[field] = _vocabulary(tuple(values or map(str, field.column.values)))
    return found


@lru_cache(maxsize=256)
def _vocabulary(values: tuple[str, ...]) -> Vocabulary:
    exact: dict[str, list[str]] = {}
    openings: dict[str, list[str]] = {}
    short = [value for value in values if len(value) <= 100]
    for value in short:
        label = unnumbered(value)
        surname, comma, forename = label.partition(", ")
        worded = label.replace("/", " or ").replace("&", " and ") if len(values) <= 300 else label
        for spelling in {
            value,
            label,
            worded,
            forename + surname if comma and "," not in forename else label,
        }:
            if value not in (known := exact.setdefault(squashed(spelling), [])):
                known.append(value)
        words = re.split(r"[\s(]+", label.strip()) if len(values) <= 300 else []
        if " " in (head := label.partition("/")[0]) and head != label and len(values) <= 30:
            exact.setdefault(squashed(head), []).append(value)  # "Entire home/apt"
        if len(words) == 1 and len(values) <= 30:  # "senators", for "senate"
            for start in {root(squashed(label)), stem(squashed(label))}:
                if len(start) > 3:
                    openings.setdefault(start, []).append(value)
        for count in range(1, len(words)):
            for part in {squashed("".join(words[:count])), squashed("".join(words[count:]))}:
                openings.setdefault(part, []).append(value)
        if len(values) <= 300 and len(value) > 2 and value[-1] in "市省区县":
            openings.setdefault(value[:-1], []).append(value)
    lists = [re.split(r"\s*[,;|]\s*", value) for value in short] if len(values) <= 2000 else []
    parts = [part for each in lists for part in each]
    is_listing = len(set(parts)) < 0.8 * len(lists)  # few entries, in many combinations
    entries = {squashed(part): part for part in parts} if is_listing else {}
    chinese = frozenset(run for key in (*exact, *openings) if not key.isascii() for run in _HAN.findall(key))
    return Vocabulary(exact, openings, entries, chinese)


def value_matches(text: str, tokens: list[Token], known: dict[Field, Vocabulary]) -> Iterator[Match]:
    for first in range(len(tokens)):
        for last in range(first, min(first + _LONGEST, len(tokens))):
            span = tokens[first : last + 1]
            if span[0].text in ",.?;" or span[-1].text in (*",.?;", "the") or _cuts_a_word(text, span):
                continue
            written = _as_written(text, span)
            spellings = _spellings(written, span)
            for field, vocabulary in known.items():
                for value, quality, contained in _look_up(spellings, written, span, vocabulary):
                    if _is_meant(text, span, field, value):
                        # A value of a column with few is likelier meant than the same in one with many.
                        score = quality * len(span) - (0.02 if field.column.distinct > 50 else 0)
                        places = tuple(range(first, last + 1))
                        yield Match(places, score, field, quality, value=value, contained=contained)


def _as_written(text: str, span: list[Token]) -> str:
    """With the sign that closes a grade, such as A-."""
    return text[span[0].start : span[-1].end] + "-" * bool(re.match(r"-(?!\w)", text[span[-1].end :]))


def _cuts_a_word(text: str, span: list[Token]) -> bool:
    edges = (text[max(span[0].start - 1, 0) : span[0].start + 1], text[span[-1].end - 1 : span[-1].end + 1])
    return any(len(edge) == 2 and edge.isascii() and edge.isalnum() for edge in edges[not span[0].start :])


def _spellings(written: str, span: list[Token]) -> list[str]:
    spellings = [squashed(written)]
    if not span[0].implied and not any(
        token.number and token.text != written for token in span[-1:] if len(span) == 1
    ):
        spellings.append("".join(token.text for token in span if token.text != "the" or token is span[0]))
    spellings += [singular(spellings[0]), spellings[0] + "s"]
    spellings += [re.sub("^un(?=.{5})", "not", spellings[0]), re.sub("(?<=.{5}e)rs?$", "", spellings[0])]
    spellings += ["annual"] if spellings[0] in ("annually", "yearly") else []
    return [*spellings, *(alias for each in spellings[:3] for alias in lexicon().aliases.get(each, []))]


def _look_up(
    spellings: list[str], written: str, span: list[Token], vocabulary: Vocabulary
) -> Iterator[tuple[str, float, bool]]:
    if spellings[0] in vocabulary.entries:
        yield vocabulary.entries[spellings[0]], 0.84, True
        return
    for spelling in spellings:
        if values := vocabulary.exact.get(spelling):
            is_symbolic = any(set(value) & set("+-#<>") for value in values)  # A+ and A- are two grades
            for value in [written] if is_symbolic and written in values else values:
                yield value, 0.84 if spelling == spellings[0] else 0.82, False
            return
    words = [token.text for token in span]
    if any(word in lexicon().structural for word in (words[0], words[-1])) or span[0].number is not None:
        return
    is_unusual = any(singular(word) not in lexicon().known for word in words)
    is_name = len(span) > 1 or (written[0].isupper() and span[0].start > 0)
    forms = [spellings[0], singular(spellings[0]), root(spellings[0])]
    forms += [stem(words[0])] if len(words) == 1 else []
    owners = next((vocabulary.openings[form] for form in forms if form in vocabulary.openings), [])
    word = re.escape(words[0])
    if (
        len(owners) == 1
        and (is_unusual or among(words[0], "vague"))
        and (is_name or len(vocabulary.exact) <= 30)
    ):
        yield owners[0], 0.6, False
    elif is_unusual and owners and all(re.search(rf"(?i)^{word}\(|\({word}\)", each) for each in owners):
        yield from ((owner, 0.6, False) for owner in owners)  # "manual(m5)" and "manual(m6)"
    elif len(cut := _cut_from(words, vocabulary)) == 1:
        yield vocabulary.exact[cut[0]][0], 0.6, False
    elif is_unusual and len(spellings[0]) >= 6 and spellings[0].isalpha() and len(vocabulary.exact) <= 1000:
        near = process.extract(spellings[0], list(vocabulary.exact), scorer=OSA.distance, score_cutoff=1)
        if len(near) == 1 and near[0][0][0] == spellings[0][0]:
            yield vocabulary.exact[near[0][0]][0], 0.6, False


def _cut_from(words: list[str], vocabulary: Vocabulary) -> list[str]:
    """The values that are short for these words, as "herbi" is for "herbivores"."""
    keys, known = vocabulary.exact, lexicon().known
    if len(words) > 1:
        return [key for key in keys if _shortens(key, words)] if len(keys) <= 30 else []
    if len(keys) > 10 or singular(words[0]) in known:
        return []
    return [key for key in keys if len(key) > 3 and key not in known and words[0].startswith(key)]


def _shortens(value: str, words: list[str]) -> bool:
    """ "asstprof" is short for "assistant professors"."""

    def is_short(piece: str, word: str) -> bool:
        return piece[:2] == word[:2] and LCSseq.similarity(piece, word) == len(piece)

    cuts = range(3, len(value) - 2) if len(words) == 2 else ()
    return any(is_short(value[:cut], words[0]) and is_short(value[cut:], words[1]) for cut in cuts)


def _is_meant(text: str, span: list[Token], field: Field, value: str) -> bool:
    """Cells hold ordinary words too: "in", "A", "Total". Those count only when written as a value."""
    written = _as_written(text, span)
    before, after = text[: span[0].start], text[span[-1].end :]
    if re.match(r"\W* column\b", after):
        return False
    if before[-1:] in tuple("\"'“‘「") and after[:1] in tuple("\"'”’」"):
        return True
    name = squashed(field.name)[:4]
    neighbours = [
        word for word in before.split()[-2:] + after.split()[:1] if name and squashed(word)[:4] == name
    ]
    if len(value) == 1 and len(written) > 2 and written.isalpha() and field.column.distinct > 4:
        return False  # "men" is M in a column of sexes, and not in one of initials
    if all(token.number is not None and not token.ordinal for token in span):
        is_label = written == value and written[0].isdigit() and written[-1].isalpha()  # "5k"
        return bool(neighbours) or is_label or (len(written) >= 5 and not written.isalpha())
    if written == "single":
        return re.search(r"\b(an?|any|the|one|\w+est) $", before) is None
    is_ordinary = all(token.text in lexicon().structural or token.number is not None for token in span)
    if is_ordinary or (len(written) <= 2 and written.isascii()):
        if span[0].ordinal or not written.isascii():
            return bool(neighbours) or (written == value and len(written) > 1)
        is_filler = any(among(token.text, "filler") for token in span)
        stands_out = (
            (written == value or written in ("UK", "US"))
            and not written.islower()
            and bool(before.strip())
            and written != "I"
        )
        is_before_noun = re.search(r"\b(many|of|for) $", before) and re.match(r" [a-z]+s\b", after)
        is_before_noun = is_before_noun or (
            re.search(r"\b(an?|of|for) $", before) and re.match(r" \w", after)
        )
        is_verdict = re.search(r"\b(are|were|is|was|still|been|got) $", before) and not after.strip(" ?.")
        stands_out |= bool(is_verdict) and len(written) > 3 and field.column.distinct <= 8  # "are on hold?"
        stands_out |= (
            bool(is_before_noun) and written.endswith(("ed", "ly", "annual")) and field.column.distinct <= 6
        )  # "used cars"
        stands_out |= (
            written.endswith("ly") and re.search(r"(billed|invoiced|charged|paid|pay) $", before) is not None
        )
        stands_out |= bool(neighbours) and written == value and written.isupper()
        return stands_out or (bool(neighbours) and (written == "yes" or not is_filler))
    if field.column.distinct > 50 and among(span[0].text, "weekdays") and len(span) == 1:
        return bool(neighbours)
    if field.column.distinct > 50 and len(span) > 1 and singular(span[-1].text) in field.meanings:
        return squashed(written) == squashed(value)  # "Texas counties" are not Texas County
    if field.column.distinct > 50 and written.islower() and written != value:
        words = [singular(token.text) for token in span]
        is_common = all(word in lexicon().known and word not in lexicon().aliases for word in words)
        return not is_common and not (field.column.distinct > 2000 and len(span) == 1)
    return True
