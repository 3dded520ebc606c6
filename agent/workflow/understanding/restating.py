"""Drops the words that only say again what a column's name has said."""

from agent.workflow.understanding.columns import LITERAL
from agent.workflow.understanding.fields import name_words
from agent.workflow.understanding.lexicon import among
from agent.workflow.understanding.sentence import STATISTICS, Item, Sentence
from agent.workflow.understanding.words import singular


def drop_restatements(sentence: Sentence) -> None:
    _drop_order(sentence)
    for item in list(sentence.items):
        if (
            _is_spelt_out(sentence, item)
            or _describes_a_percentage(sentence, item)
            or _is_echo(sentence, item)
            or _introduces_a_column(sentence, item)
        ):
            sentence.remove(item)
        elif _is_verb(sentence, item):
            item.kind, item.fields, item.text = "word", [], "got"


def _drop_order(sentence: Sentence) -> None:
    """A ranking comes "highest first" anyway."""
    ends = sentence.cues("highest", "most", "lowest", "least")
    if len(ends) != 2 or not sentence.beside(ends[1], -1).is_word(","):
        return
    tail = [item for item in sentence.items[sentence.items.index(ends[1]) :] if not item.is_word(".", "?")]
    is_same_way = ends[0].is_cue("highest", "most") == ends[1].is_cue("highest", "most")
    if is_same_way and len(tail) <= 3 and tail[-1].text == "first":
        sentence.remove(*tail)


def _introduces_a_column(sentence: Sentence, item: Item) -> bool:
    """ "Years of experience", "which type of boat", "how many grams heavier"."""
    if item.kind != "word" or sentence.beside(item, -1).kind == "number":
        return False
    if sentence.beside(item, -1).is_word("in") and item.text in ("seconds", "minutes", "hours"):
        unit = singular(item.text).replace("second", "sec")
        return any(each.is_measure and unit in each.field.meanings for each in sentence.items)
    is_linked = sentence.beside(item, 1).is_word("of")
    column = sentence.near(item, 1) if is_linked else sentence.beside(item, 1)
    if singular(item.text) in ("type", "kind", "sort"):
        return is_linked and column.is_sure_column and not column.is_measure and not column.field.names_rows
    is_unit = among(singular(item.text), "units") and item.text.endswith("s")
    return is_unit and column.is_measure and (is_linked or column.implied) and not column.field.is_additive


def _is_spelt_out(sentence: Sentence, item: Item) -> bool:
    """The weight that "heaviest" implies, in "the heaviest traffic" or "the heaviest by load"."""
    if item.kind != "word" or not item.implied or not sentence.beside(item, -1).is_cue("highest", "lowest"):
        return False
    after = sentence.beside(item, 1)
    after = sentence.beside(after, 1) if after.is_cue(*STATISTICS) or after.is_word("trading") else after
    bases = [sentence.near(by, 1) for by in sentence.cues("by")]
    bases = [sentence.near(each, 1) if each.is_cue(*STATISTICS) else each for each in bases]
    named = [each for each in (after, *bases) if each.is_measure]
    if named and item.text == "speed" and named[0].field.is_about("durations"):
        end = sentence.beside(item, -1)  # the fastest takes the least time
        end.cue = "lowest" if end.cue == "highest" else "highest"
    return bool(named)


def _describes_a_percentage(sentence: Sentence, item: Item) -> bool:
    """Where the only column named holds percentages, "what percentage" asks for its value."""
    measures = [each for each in sentence.items if each.is_measure]
    is_of_rows = sentence.near(item, 1).is_row_word or sentence.near(item, 1).kind == "condition"
    is_of_rows |= sentence.near(item, 1).kind == "column" and not sentence.near(item, 1).is_measure
    is_worked_out = is_of_rows or bool(sentence.cues("rise", "drop", "difference") or sentence.cues(">", "<"))
    is_worked_out &= not any(each.is_word("points") and each.implied for each in sentence.items)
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
    if not item.implied and sentence.beside(item, -1).is_measure:
        return True  # "the opening price"
    return any(each.is_measure and each.quality > 0.8 and each.field is item.field for each in sentence.items)


def _is_verb(sentence: Sentence, item: Item) -> bool:
    """ "Users who click 5 adverts" is not about a column of clicks."""
    if not item.is_sure_column or not item.is_measure:
        return False
    if (
        item.text.endswith("ed")
        and item.quality < LITERAL
        and item.field.meanings & {"total", "amount", "value"}
    ):
        return not sentence.cues("how_much", "most", "sum", "mean")  # "ordered", beside order_total
    if f"{item.text}s" not in name_words(item.field.name):
        return False
    before = sentence.beside(item, -1)
    has_other = any(each.is_measure and each.field is not item.field for each in sentence.items)
    return has_other and (before.is_row_word or before.is_cue("who"))
