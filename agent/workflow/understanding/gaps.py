"""What a question asks about that the data does not name."""

from agent.tables.types import Dataset
from agent.workflow.understanding.clause import is_dimension, is_vague, names_something
from agent.workflow.understanding.conditions import STATISTICS
from agent.workflow.understanding.fields import fields_of
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import Item, Sentence
from agent.workflow.understanding.words import singular


def unknown_terms(sentence: Sentence, dataset: Dataset) -> list[str]:
    meanings = {word for table in dataset.tables for field in fields_of(table) for word in field.meanings}
    meanings |= {singular(word) for table in dataset.tables for word in table.name.casefold().split("_")}
    terms = []
    for item in sentence.each("word"):
        word = singular(item.text)
        ingredients = lexicon().derived.get(word)
        is_derivable = ingredients and all(meanings.intersection(choices) for choices in ingredients)
        if word not in meanings and not is_derivable and not item.implied and _is_asked_about(sentence, item):
            terms.append(sentence.written(item))
    return list(dict.fromkeys(terms))


def _is_asked_about(sentence: Sentence, item: Item) -> bool:
    word = singular(item.text)
    before, after = sentence.near(item, -1), sentence.beside(item, 1)
    if names_something(sentence, item):
        return True
    if item.is_filler or item.is_row_word or word in lexicon().structural or not word.isalpha():
        return False
    is_beside = any(sentence.beside(item, step).kind in ("column", "condition") for step in (-1, 1))
    if among(word, "quantities"):
        return not is_beside or (
            after.is_measure and word in ("profit", "tax", "refund", "discount", "margin")
        )
    if before.is_cue("which", "by", "per") and is_dimension(item) and not among(word, "complex"):
        return not is_beside and not among(word, "vague") and word not in lexicon().aliases
    has_measure = any(
        each.is_measure or each.kind == "condition" and each.field.flag for each in sentence.items
    )
    is_measured = before.is_cue(*STATISTICS, "highest", "lowest") and not sentence.cues("count")
    return (
        is_measured
        and not has_measure
        and not among(word, "complex")
        and word.isascii()
        and after.kind != "column"
    )


def vague_terms(sentence: Sentence) -> list[str]:
    words = [item for item in sentence.each("word") if is_vague(sentence, item)]
    return [sentence.written(item) for item in words if not sentence.beside(item, -1).is_word("how")]


def unread_words(sentence: Sentence) -> list[str]:
    """Words and numbers that could be the source of a filter that was not understood."""
    items = [item for item in sentence.items if item.kind in ("word", "number") and item.text[:1].isalnum()]
    ordinary = lexicon().structural - lexicon().sets["negations"] - {"first", "last", "other"}
    return [item.text for item in items if item.text not in ordinary and not item.is_row_word]
