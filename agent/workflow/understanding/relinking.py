"""Second thoughts on words that match a column's name, once their neighbours are known."""

from agent.workflow.understanding.columns import PARTIAL
from agent.workflow.understanding.conditions import label_field
from agent.workflow.understanding.fields import name_words
from agent.workflow.understanding.implied import link_implied_measures
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import COMPARISONS, STATISTICS, Item, Sentence
from agent.workflow.understanding.words import singular


def relink(sentence: Sentence) -> None:
    for item in sentence.each("column"):
        _read_as_a_unit(sentence, item)
        _give_back_to_the_rows(sentence, item)
    link_implied_measures(sentence)
    for item in sentence.each("column"):
        if _means_rows(sentence, item) or _counts_things(sentence, item) or _is_a_sign(sentence, item):
            item.kind, item.fields = "word", []
        # With a column called Total, "total price" still asks for a sum.
        if item.cue and " " not in item.text and sentence.near(item, 1).kind == "column":
            item.kind, item.fields = "cue", []


def _read_as_a_unit(sentence: Sentence, item: Item) -> None:
    """ "60-month loans" and "Year 9" are no parts of a date, and "over an hour" is no time of day."""
    before, after = sentence.beside(item, -1), sentence.beside(item, 1)
    if not item.part or " " in item.text:
        return
    is_hyphened = before.kind == "number" and sentence.text[before.end : item.start] == "-"
    is_grade = item.text == "year" and after.kind == "number" and after.number < 20
    fields = [f for f in sentence.fields if f.is_measure and item.text in f.meanings]
    if (is_hyphened or is_grade) and len(fields) == 1:
        item.fields, item.part, item.quality = fields, "", 0.8
    elif item.part == "hour" and before.kind == "number" and sentence.beside(before, -1).kind == "cue":
        item.kind, item.fields, item.part = "word", [], ""


def _give_back_to_the_rows(sentence: Sentence, item: Item) -> None:
    """ "Claims" are what `claim_id` numbers, not `amount_claimed`. "Donations" are not a `donor_id`."""
    word = singular(item.text)
    if item.quality >= 0.97 or item.implied or " " in word or word == "sales":
        return
    if not any(field.is_numeric for field in item.fields):
        is_loose = item.quality < 0.6 or word != item.text
        if word in item.field.table_words and is_loose and not any(word in f.meanings for f in item.fields):
            item.kind, item.fields = "word", []
        return
    if (ids := sentence.row_ids(word)) and word != item.text and not _is_a_figure(sentence, item):
        item.fields, item.quality = ids[:1], 0.81


def _is_a_figure(sentence: Sentence, things: Item) -> bool:
    """ "Claims over 500", "the average of claims", "the value of claims"."""
    after = sentence.near(things, 1)
    number = sentence.beside(after, 1) if after.is_cue(*COMPARISONS, "between") else after
    has_other = any(each.is_measure and each is not things for each in sentence.items)
    is_tested = number.kind == "number" and (sentence.beside(number, 1).text,) not in lexicon().time
    is_tested &= (sentence.beside(things, 1).kind == "cue" or not has_other) and (
        number is not after or sentence.beside(things, 1).is_word("of")
    )
    is_counted = has_other or bool(sentence.cues("count", "share", "fraction", "most", "least", "which"))
    is_counted &= not sentence.near(things, -1).is_cue(*STATISTICS, "highest", "lowest")
    return is_tested or not is_counted or any(each.is_word("value", "amount") for each in sentence.items)


def _means_rows(sentence: Sentence, item: Item) -> bool:
    """ "Customers" are not their numbers, nor are "loans" one of `loan_grade` and `loan_term`."""
    word, fields = singular(item.text), item.fields
    is_numbered = all(field.is_identifier and field.names_rows for field in fields)
    is_person = is_numbered and among(word, "rows") and label_field(sentence) is not None
    is_table = item.field.numbers_things and item.text in sentence.fields[0].table.name.casefold()
    is_prefix = all(field.words[:1] == (word,) and not field.is_measure for field in fields)
    return (
        is_person
        or (is_table and item.text != word)
        or (is_prefix and len(fields) > 1 and item.quality <= PARTIAL)
    )


def _is_a_sign(sentence: Sentence, item: Item) -> bool:
    """Beside `neg`, "a negative total" is still below zero."""
    return item.text in ("negative", "positive") and item.quality < 1 and sentence.beside(item, 1).is_measure


def _counts_things(sentence: Sentence, item: Item) -> bool:
    """ "How many loans" counts rows, though `loan_amount` is named after them."""
    is_worth = item.is_measure and item.field.meanings & {"amount", "value", "total", "score", "rating"}
    is_plural = item.text not in name_words(item.field.name) and singular(item.text) in name_words(
        item.field.name
    )
    before = sentence.beside(item, -1)
    if before.is_word("the") and sentence.near(item, -1).is_cue("share", "fraction"):
        before = sentence.beside(before, -1)
    is_counted = before.is_cue("count", "most", "least") or before.is_word("of") or before.kind == "condition"
    is_money = bool(item.field.meanings & {"amount", "value", "total"})
    is_counted |= is_money and (before.kind == "number" or before.is_cue("or_more", "or_less"))
    is_counted |= before.kind == "column" and not before.is_measure
    is_counted &= not any(each.is_word("value", "amount") for each in sentence.items)
    return bool(is_worth) and is_plural and is_counted and item.quality < 0.97
