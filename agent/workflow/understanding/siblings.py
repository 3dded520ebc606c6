"""Columns that a question names by half: "online and store sales", "sales in 2023 and in 2024"."""

from agent.workflow.understanding.fields import name_words
from agent.workflow.understanding.sentence import Item, Sentence
from agent.workflow.understanding.words import singular


def link_siblings(sentence: Sentence) -> None:
    """A loose word completes a column's name when it takes the place of one word in another's."""
    named = [item for item in sentence.items if item.is_sure_column and item.is_measure]
    for item in sentence.items:
        is_year = item.kind == "number" and len(item.text) == 4
        for known in named if is_year or (item.kind == "word" and not item.is_filler) else ():
            if is_year or _is_paired(sentence, item, known):
                _complete(sentence, item, known)


def _is_paired(sentence: Sentence, item: Item, known: Item) -> bool:
    joints = (sentence.near(item, step) for step in (-1, 1))
    return any(
        (joint.is_word("and", "than") or joint.is_cue(">", "<"))
        and any(sentence.near(joint, step) is known for step in (-1, 1))
        for joint in joints
    )


def _complete(sentence: Sentence, item: Item, known: Item) -> None:
    words = name_words(known.field.name)
    for field in (field for field in sentence.fields if field.is_measure):
        others = name_words(field.name)
        if len(others) == len(words) > 1:
            changed = [new for old, new in zip(words, others, strict=True) if old != new]
            if [singular(word) for word in changed] == [singular(item.text)]:
                item.kind, item.fields, item.quality = "column", [field], max(known.quality, 0.84)
                known.quality = item.quality
                return
