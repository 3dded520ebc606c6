"""Columns that the calculation needs, and that no word plainly names."""

import re

from rapidfuzz.distance import Prefix

from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import COMPARISONS, STATISTICS, Item, Sentence
from agent.workflow.understanding.words import means_people, root, singular

_GUESSED = 0.6


def guess_measures(sentence: Sentence) -> None:
    """Takes the measure whose name comes nearest to the open words, if one stands out."""
    while _lacks_a_measure(sentence):
        words = _open_words(sentence) or [
            item for item in sentence.items if item.is_open_word and not item.is_row_word
        ]
        words = [item for item in words if not sentence.beside(item, -1).is_cue("which")]
        if not _link_nearest(sentence, words, _unnamed_measures(sentence)):
            break
    for cue in sentence.cues("count"):  # "how many subscriptions", of `subs`
        counted = sentence.beside(cue, 1)
        if counted in _open_words(sentence) and sentence.beside(counted, 1).is_word("does", "did"):
            _link_nearest(sentence, [counted], _unnamed_measures(sentence))


def guess_columns(sentence: Sentence) -> None:
    """A last resort: each open word may be a column of any kind in whose name it is buried."""
    while _link_nearest(
        sentence,
        [item for item in sentence.each("word") if _may_be_buried(sentence, item)],
        _unnamed(sentence),
    ):
        pass
    for cue in sentence.cues("which", "distinct"):
        noun = sentence.beside(cue, 1)
        names = [field.words for field in sentence.fields]
        wanted = ("id",) if cue.cue == "distinct" and ("id",) in names else ("name",)
        is_thing = noun.is_row_word or (cue.cue == "which" and among(singular(noun.text), "named"))
        if is_thing and (fields := [field for field in _unnamed(sentence) if field.words == wanted]):
            noun.kind, noun.fields, noun.quality = "column", fields, _GUESSED


def _may_be_buried(sentence: Sentence, word: Item) -> bool:
    if sentence.beside(word, -1).is_cue("count"):
        return word in _open_words(sentence) and not means_people(word.text)
    is_modifier = word.is_row_word and among(
        singular(sentence.beside(word, 1).text), "tails"
    )  # "reading score"
    return word in _open_words(sentence) or is_modifier or (word.text,) in lexicon().time


def _open_words(sentence: Sentence) -> list[Item]:
    words = [item for item in sentence.items if item.is_open_word and not item.is_row_word]
    table = sentence.fields[0].table.name.casefold()
    return [item for item in words if singular(item.text) not in table and not among(item.text, "complex")]


def _unnamed(sentence: Sentence) -> list[Field]:
    named = {item.field for item in sentence.items if len(item.fields) == 1}
    return [field for field in sentence.fields if field not in named]


def _lacks_a_measure(sentence: Sentence) -> bool:
    is_counting = bool(sentence.cues("count")) and not sentence.cues("mean")
    is_measuring = bool(sentence.cues(*STATISTICS, "highest", "lowest")) and not is_counting
    wanted = 2 if sentence.cues("correlation") else int(is_measuring)
    wanted += sum(sentence.beside(cue, 1).kind == "number" for cue in sentence.cues(*COMPARISONS))
    named = [item for item in sentence.each("column") if any(field.is_numeric for field in item.fields)]
    is_absence = bool(sentence.cues("missing")) or any(item.is_word("no") for item in sentence.items)
    is_described = any(item.implied and item.is_open_word for item in sentence.items)  # "the widest"
    return len(named) < wanted + is_described or (is_absence and not sentence.each("column"))


def _unnamed_measures(sentence: Sentence) -> list[Field]:
    return [field for field in _unnamed(sentence) if field.is_measure]


def _link_nearest(sentence: Sentence, words: list[Item], fields: list[Field]) -> bool:
    scores = {field: sum(_nearness(word, field) for word in words) for field in fields}
    best = [field for field, score in scores.items() if score == max(scores.values()) >= 1]
    clues = [{word for word in words if _nearness(word, field)} for field in best]
    if not best or any(clues[0] & other for other in clues[1:]):
        return False
    first, *rest = (word for word in words if word in clues[0])
    first.kind, first.fields, first.quality = "column", best[:1], _GUESSED
    sentence.remove(*rest)
    return True


def _nearness(word: Item, field: Field) -> float:
    """1 for a word that a part of the name spells or cuts short, and less for its mere initial."""
    scores = [0.0]
    for part in field.meanings:
        shared = Prefix.similarity(part, word.text)
        is_cut = shared >= 5 or shared == len(part) >= 3 or (len(word.text) >= 3 and part.endswith(word.text))
        is_cut |= len(root(word.text)) >= 4 and root(word.text) in part and part not in lexicon().known
        is_cut |= (
            len(part) >= 5 and re.fullmatch(f".{{4,}}{re.escape(part)}", singular(word.text)) is not None
        )  # "homeowners"
        is_cut |= (
            part.startswith(whole := singular(word.text)) and len(whole) >= 4 and part not in lexicon().known
        )
        is_hinted = shared == len(part) or part.endswith(word.text[:3])
        scores.append(1 if is_cut or root(part) == root(word.text) else 0.4 * is_hinted)
    return max(scores)
