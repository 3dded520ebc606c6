"""Columns that a question names by half: "online and store sales", "sales in 2023 and in 2024"."""

from agent.workflow.understanding.fields import name_words
from agent.workflow.understanding.lexicon import lexicon
from agent.workflow.understanding.sentence import COMPARISONS, Item, Sentence
from agent.workflow.understanding.words import singular


def link_siblings(sentence: Sentence) -> None:
    """A loose word completes a column's name when it takes the place of one word in another's."""
    for item in sentence.each("number"):
        _read_numbered(sentence, item)
    named = [item for item in sentence.items if item.is_sure_column and item.is_measure]
    for known in named:
        _narrow(sentence, known)
    for item in sentence.items:
        is_year = item.kind == "number" and len(item.text) == 4
        is_word = (item.kind == "word" and not item.is_filler) or item.is_cue("highest", "lowest")
        for known in named if is_year or is_word else ():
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
            if len(changed) == 1 and (
                singular(changed[0]) == singular(item.text)
                or (item.text,) in lexicon().abbreviations.get(changed[0], [])
            ):
                item.cue = ""
                item.kind, item.fields, item.quality = "column", [field], max(known.quality, 0.84)
                known.quality = item.quality
                return


def _read_numbered(sentence: Sentence, number: Item) -> None:
    """ "The second exam" is `exam2`, and "in 2020" is `gdp_2020` where no column holds years."""
    column = sentence.beside(number, 1)
    is_year = len(number.text) == 4 and sentence.timeline is None
    is_year &= not sentence.beside(number, -1).is_cue(*COMPARISONS)
    among_these = column.fields if number.ordinal else sentence.fields if is_year else []
    fields = [field for field in among_these if f"{number.number:g}" in field.words and field.is_measure]
    if len(fields) != 1 or any(item.fields == fields for item in sentence.items):
        return
    if number.ordinal:
        column.fields, column.quality, column.start = fields, 0.84, number.start
        sentence.remove(number)
        return
    number.kind, number.fields, number.quality = "column", fields, 0.84
    sentence.remove(*(item for item in sentence.items if fields[0] in item.fields and item is not number))


def _narrow(sentence: Sentence, known: Item) -> None:
    """With "opponent" in the question, "points" are `opp_points` and not `points`."""
    for word in (item for item in sentence.items if item.is_open_word):
        for field in (field for field in sentence.fields if field.is_measure):
            added = set(field.words) - set(known.field.words)
            is_longer = len(added) == 1 and len(field.words) == len(known.field.words) + 1
            if is_longer and singular(word.text) in field.meanings - known.field.meanings:
                known.fields, known.quality = [field], min(known.quality, 0.84)
                sentence.remove(word)
                return
