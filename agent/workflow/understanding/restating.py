"""Drops the words that only say again what a column's name has said."""

from agent.workflow.understanding.fields import name_words
from agent.workflow.understanding.sentence import Item, Sentence


def drop_restatements(sentence: Sentence) -> None:
    for item in list(sentence.items):
        if (
            _is_spelt_out(sentence, item)
            or _describes_a_percentage(sentence, item)
            or _is_echo(sentence, item)
        ):
            sentence.remove(item)
        elif _is_verb(sentence, item):
            item.kind, item.fields, item.text = "word", [], "got"


def _is_spelt_out(sentence: Sentence, item: Item) -> bool:
    """The weight that "heaviest" implies, in "the heaviest traffic" or "the heaviest by load"."""
    if item.kind != "word" or not item.implied or not sentence.beside(item, -1).is_cue("highest", "lowest"):
        return False
    named = [sentence.beside(item, 1), *(sentence.near(by, 1) for by in sentence.cues("by"))]
    return any(each.is_measure for each in named)


def _describes_a_percentage(sentence: Sentence, item: Item) -> bool:
    """Where the only column named holds percentages, "what percentage" asks for its value."""
    measures = [each for each in sentence.items if each.is_measure]
    is_of_rows = sentence.near(item, 1).is_row_word or sentence.near(item, 1).kind == "condition"
    is_of_rows |= sentence.near(item, 1).kind == "column" and not sentence.near(item, 1).is_measure
    is_worked_out = is_of_rows or bool(sentence.cues("rise", "drop", "difference") or sentence.cues(">", "<"))
    return (
        item.is_cue("share")
        and item.text != "%"
        and len(measures) == 1
        and measures[0].field.is_percentage
        and not is_worked_out
    )


def _is_echo(sentence: Sentence, item: Item) -> bool:
    """ "Is a related to b? Give the correlation", "the price closed"."""
    if item.is_cue("correlation"):
        return item is not sentence.cues("correlation")[0]
    if not (item.is_measure and item.text == "price" and item.quality < 0.8):
        return False
    return any(each.is_measure and each.quality > 0.8 and each.field is item.field for each in sentence.items)


def _is_verb(sentence: Sentence, item: Item) -> bool:
    """ "Users who click 5 adverts" is not about a column of clicks."""
    if not item.is_sure_column or not item.is_measure or f"{item.text}s" not in name_words(item.field.name):
        return False
    before = sentence.beside(item, -1)
    has_other = any(each.is_measure and each.field is not item.field for each in sentence.items)
    return has_other and (before.is_row_word or before.is_cue("who"))
