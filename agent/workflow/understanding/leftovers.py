"""The words that were linked to nothing. Which of them matter decides how far a reading is trusted."""

import re

from agent.tables.types import Dataset
from agent.workflow.meaning import Ref
from agent.workflow.understanding.fields import Field, fields_of
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import STATISTICS, Item, Sentence
from agent.workflow.understanding.words import singular

_DETERMINERS = ("the", "all", "these", "those", "our", "s")


def changes_the_calculation(sentence: Sentence, item: Item) -> bool:
    """Whether a reading that leaves this word out is surely wrong."""
    if item.is_filler or item.text == "and" or _is_table_name(sentence, item):
        return False
    word = singular(item.text)
    is_quantity = among(word, "quantities") and not _is_beside_a_link(sentence, item)
    is_time = _is_time(item) and not (
        item.text.endswith(("ly", "annual")) and sentence.beside(item, 1).is_measure
    )
    is_time &= not (sentence.beside(item, -1).is_cue("count") and item.text == "days" and _is_diary(sentence))
    is_the_data = word == "sample" and sentence.beside(item, 1).kind != "cue"
    is_logic = (among(word, "complex") and not is_the_data) or word in ("or", "than")
    is_unlinked = (
        (item.implied and not item.is_row_word)
        or item.elsewhere
        or _is_name(sentence, item)
        or _is_vague(sentence, item)
    )
    return is_quantity or is_time or is_logic or is_unlinked


def is_dimension(item: Item) -> bool:
    """A word such as "store", which would have a column of its own."""
    word = singular(item.text)
    return item.kind == "word" and word in lexicon().known - lexicon().structural and not item.is_row_word


def means_a_row(sentence: Sentence, item: Item) -> bool:
    """Surely so: "customers" may have many rows each, and "returns" may be only some."""
    if item.is_sure_column:
        return not item.is_measure and item.field.names_rows
    is_plain = item.is_row_word and not among(singular(item.text), "people")
    return is_plain or (item.is_open_word and _is_table_name(sentence, item))


def unknown_terms(sentence: Sentence, dataset: Dataset) -> dict[str, list[Ref]]:
    """What the question asks about and no table names, with the columns that it could be worked out from."""
    fields = [field for table in dataset.tables for field in fields_of(table)]
    named = {word for field in fields for word in field.meanings}
    items = [
        item for item in _content_words(sentence) if singular(item.text) not in named and not item.elsewhere
    ]
    return {
        sentence.written(item): [field.ref for field in _ingredients(singular(item.text), fields)]
        for item in items
        if _is_asked_about(sentence, item)
    }


def _ingredients(word: str, fields: list[Field]) -> list[Field]:
    def named(choices: list[str]) -> Field | None:
        return next((field for choice in choices for field in fields if choice in field.meanings), None)

    found = [named(choices) for choices in lexicon().derived.get(word, [])]
    if any(field and field.is_measure and not field.is_additive for field in found):
        found.append(named(["quantity"]) or found[0])  # a price or cost for each unit
    return [field for field in dict.fromkeys(found) if field] if all(found) else []


def vague_terms(sentence: Sentence) -> list[str]:
    return [sentence.written(item) for item in _content_words(sentence) if _is_vague(sentence, item)]


def loose_terms(sentence: Sentence) -> list[str]:
    """Words that are neither the name of a row, nor a verb, nor the tail of a column's name."""
    has_subject = any(item.is_measure or (item.condition and not item.is_period) for item in sentence.items)
    has_subject |= bool(sentence.cues("most", "least", "distinct", ">", ">="))
    has_rows = any(item.is_row_word for item in sentence.items)
    row_names: set[str] = set()
    loose = []
    for item in (item for item in _content_words(sentence) if not among(item.text, "complex")):
        before = sentence.beside(item, -1)
        is_tail = before.kind == "condition" or (before.kind == "column" and not before.field.is_identifier)
        is_tail |= sentence.text[item.end :].startswith(" (") and sentence.beside(item, 1).kind == "column"
        is_tail |= before.is_word("how") and any(each.is_measure for each in sentence.items)  # "how big"
        if not item.text.isascii():
            loose += [item] if _is_loose_chinese(sentence, item) else []
        elif before.is_word("are", "were") and sentence.beside(item, 1).text in ("?", "."):
            loose += [item] if sentence.cues("count") else []  # "how many of them were insured"
        elif singular(item.text) in row_names or (
            not row_names and _names_the_rows(sentence, item, has_rows)
        ):
            row_names.add(singular(item.text))
        elif _is_outcome(sentence, item) or not (has_subject if _is_verb(sentence, item) else is_tail):
            loose.append(item)
    return [sentence.written(item) for item in loose]


def names_for_rows(sentence: Sentence) -> list[str]:
    """Unknown words that are taken for what a row is: "how many guests", "恐怖片的评分"."""
    words = _content_words(sentence)
    counted = [item for item in words if item.text.isascii() and sentence.beside(item, -1).is_cue("count")]
    unknown = "".join(item.text for item in words if not item.text.isascii())
    owner = re.match(f"([{unknown}]{{2,}})的", sentence.text) if unknown else None
    return [sentence.written(item) for item in counted if item.text.endswith("s")] + (
        [owner[1]] if owner else []
    )


def unread_words(sentence: Sentence) -> list[str]:
    """Words and numbers that could be the source of a filter that was not understood."""
    items = [item for item in sentence.items if item.kind in ("word", "number") and item.text[:1].isalnum()]
    ordinary = lexicon().structural - lexicon().sets["negations"] - {"first", "last", "other"}
    return [item.text for item in items if item.text not in ordinary and not item.is_row_word]


def _content_words(sentence: Sentence) -> list[Item]:
    words = [item for item in sentence.each("word") if item.text.isalpha() and not item.implied]
    words = [item for item in words if item.text not in lexicon().structural and not item.is_row_word]
    return [item for item in words if not _is_table_name(sentence, item) and not _is_time(item)]


def _is_table_name(sentence: Sentence, item: Item) -> bool:
    word = singular(item.text)
    return (
        len(word) > 2 and not among(word, "quantities") and word in sentence.fields[0].table.name.casefold()
    )


def _is_time(item: Item) -> bool:
    word = singular(item.text)
    is_name = among(word, "weekdays") or among(word, "months") or word == "weekend"
    return is_name or (item.text,) in lexicon().time or word[:1].isdigit()


def _is_diary(sentence: Sentence) -> bool:
    """With no dates, "how many days were dry" can only count rows."""
    return sentence.timeline is None and bool(sentence.each("condition"))


def _is_beside_a_link(sentence: Sentence, item: Item) -> bool:
    return any(sentence.beside(item, step).kind in ("column", "condition") for step in (-1, 1))


def _is_name(sentence: Sentence, item: Item) -> bool:
    """A proper name or a quoted word, as in "sales in Atlantis"."""
    if item.text in lexicon().structural or item.is_row_word or not item.text.isalpha():
        return False
    is_placed = sentence.beside(item, -1).is_word("in", "for", "from", "at", "of", "to", "on")
    is_quoted = sentence.text[: item.start][-1:] in tuple('"“‘') or sentence.text[: item.start].endswith(" '")
    return (is_placed and sentence.written(item)[0].isupper()) or is_quoted


def _is_vague(sentence: Sentence, item: Item) -> bool:
    """A word that narrows the rows in a way that no column or value spells out: "loyal customers"."""
    before, after = sentence.beside(item, -1), sentence.beside(item, 1)
    if item.is_row_word or item.text in lexicon().structural or not item.text.isascii():
        return among(item.text, "vague")
    if among(singular(item.text), "age_groups") and not sentence.ages and not after.is_row_word:
        return False
    is_row = after.is_row_word or (after.is_sure_column and not after.is_measure and after.field.names_rows)
    is_led = before.is_cue("count") or before.is_word("of", "for")
    is_qualifier = is_row and is_led and after.text.endswith("s") and item.text.isalpha()
    is_qualifier &= not among(item.text, "complex")
    return is_qualifier or (among(singular(item.text), "vague") and not before.is_word("how"))


def _is_asked_about(sentence: Sentence, item: Item) -> bool:
    word = singular(item.text)
    before, after = sentence.near(item, -1), sentence.beside(item, 1)
    if _is_name(sentence, item):
        return True
    if among(word, "quantities"):
        is_another = after.is_measure and word in ("profit", "tax", "refund", "discount", "margin")
        return is_another or not _is_beside_a_link(sentence, item)
    if among(word, "complex") or among(word, "vague") or not word.isascii():
        return False
    if before.is_cue("which", "by", "per") and is_dimension(item):
        return not _is_beside_a_link(sentence, item) and word not in lexicon().aliases
    has_measure = any(each.is_measure or (each.condition and each.field.flag) for each in sentence.items)
    is_measured = before.is_cue(*STATISTICS, "highest", "lowest") and not sentence.cues("count")
    return is_measured and not has_measure and after.kind != "column"


def _names_the_rows(sentence: Sentence, item: Item, has_rows: bool) -> bool:
    """The "flights" of "how many flights", or of "the average delay of flights"."""
    before, after = sentence.beside(item, -1), sentence.beside(item, 1)
    is_described = before.is_word("the", "a", "an") and (
        after.is_word("with", "that", "in") or after.is_cue("who")
    )
    is_described |= before.is_word("any", "single")
    while before.is_word(*_DETERMINERS) or before.kind == "condition":
        before = sentence.beside(before, -1)
    is_counted = before.is_cue("count", "distinct", "which", "what", "per", "by")
    is_counted |= before.is_word("of") and sentence.beside(before, -1).is_cue("share", "fraction")
    is_plural = item.text != singular(item.text) and not has_rows and not after.is_word("the", "a")
    timeline = sentence.timeline  # in one series, "what did the stock close at" can mean nothing else
    is_series = timeline is not None and timeline.names_rows and sentence.written(item).islower()
    return is_counted or is_described or is_plural or (is_series and before.is_word("did", "does"))


def _is_verb(sentence: Sentence, item: Item) -> bool:
    before, after = sentence.beside(item, -1), sentence.beside(item, 1)
    if after.is_measure and not after.implied:
        return False  # "the recurring revenue"
    is_asked = any(each.is_word("did", "do", "does") for each in sentence.items[: sentence.items.index(item)])
    is_last = after.text in ("", "?") and not before.is_word("for", "in", "of", "on", "with")
    has_object = after.is_word("the", "a", "an") or after.kind in ("condition", "cue")
    is_left = item.text == "left" and (
        before.is_word("was")
        or any(e.condition and e.condition.operator == "missing" for e in sentence.items)
    )
    has_object |= is_last and before.is_word("have", "has") and bool(sentence.cues("distinct"))
    is_inflected = re.search(r"(ed|ing|paid|gave)$", item.text) is not None
    return is_left or is_inflected or (is_asked and (is_last or before.is_word("we"))) or has_object


def _is_outcome(sentence: Sentence, item: Item) -> bool:
    """Where each row has two scores, "won" compares them."""
    scores = [f for f in sentence.fields if f.is_measure and f.meanings & {"goal", "score", "point"}]
    return among(item.text, "outcomes") and len(scores) > 1


def _is_loose_chinese(sentence: Sentence, item: Item) -> bool:
    """Most unknown words name the rows. One that describes a word for rows narrows them."""
    is_bare_count = bool(sentence.cues("count")) and not sentence.each("condition")
    if is_bare_count and sum(not each.text.isascii() for each in sentence.each("word")) > 4:
        return True
    if _is_unknown_owner(sentence, item):  # it may be a value that the table spells in English
        kinds = [f.column for f in sentence.fields if f.column.type == "text" and 2 < f.column.distinct <= 50]
        return any(str(kind.values[0]).isascii() for kind in kinds)
    return sentence.near(item, 1).is_row_word or (
        sentence.near(item, 1).is_sure_column and sentence.near(item, 1).field.is_identifier
    )


def _is_unknown_owner(sentence: Sentence, item: Item) -> bool:
    """The 猫 of "猫的平均体重"."""
    owner = sentence.text.partition("的")[0]
    words = [each for each in sentence.items if each.end <= len(owner)]
    return "的" in sentence.text and item in words and all(each in _content_words(sentence) for each in words)
