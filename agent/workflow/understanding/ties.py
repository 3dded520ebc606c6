"""Where words could mean several columns, the rest of the question often says which."""

from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.sentence import Item, Sentence
from agent.workflow.understanding.words import singular


def break_ties(sentence: Sentence) -> None:
    for item in [item for item in sentence.items if len(item.fields) > 1]:
        chosen = _told_by_a_word(sentence, item) or _forename(sentence, item)
        if len(chosen) == 1:
            item.fields = chosen
            if item.condition:
                item.condition.column = chosen[0].name


def _told_by_a_word(sentence: Sentence, item: Item) -> list[Field]:
    """In "away goals of Leeds", Leeds is the `away_team`."""
    others = [each for each in sentence.each("column") if each is not item and each.is_sure_column]
    said = {singular(word) for each in others for word in each.text.split()}
    shared = set.intersection(*(field.meanings for field in item.fields))
    return [field for field in item.fields if shared and set() < field.meanings - shared <= said]


def _forename(sentence: Sentence, item: Item) -> list[Field]:
    after = sentence.beside(item, 1)
    is_full_name = item.condition and after.condition and after.field.meanings & {"last", "surname"}
    return [field for field in item.fields if is_full_name and "first" in field.meanings]
