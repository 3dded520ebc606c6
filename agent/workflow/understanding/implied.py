"""Measures that a question does not name, because the table has only one that it could mean."""

from agent.workflow.understanding.lexicon import lexicon
from agent.workflow.understanding.sentence import Item, Sentence
from agent.workflow.understanding.words import singular

_LASTING = {"duration", "runtime"}


def link_implied_measures(sentence: Sentence) -> None:
    _tally(sentence)
    _duration(sentence)
    _amount(sentence)


def _tally(sentence: Sentence) -> None:
    """Where each row holds a count, "how many visits" adds that up and does not count rows."""
    tallies = [field for field in sentence.fields if field.is_measure and field.meanings <= {"count", "cnt"}]
    if not tallies or any(item.is_measure and item.field.is_additive for item in sentence.items):
        return
    for item in sentence.items:
        is_things = item.kind == "word" and item.text != singular(item.text) and not item.is_row_word
        is_counted = sentence.near(item, -1).is_cue("count", "most", "least", "sum", "mean")
        if item.text == "count of" or (is_things and is_counted and (item.text,) not in lexicon().time):
            item.kind, item.fields, item.quality = "column", tallies[:1], 0.8
            return


def _duration(sentence: Sentence) -> None:
    """ "The longest call", "how long" and "lasted" speak of the one column that holds a length of time."""
    spans = [field for field in sentence.fields if field.is_measure and field.meanings & _LASTING]
    if len(spans) != 1 or any(spans[0] in item.fields for item in sentence.items):
        return
    for place, item in enumerate(sentence.items):
        span = Item("column", "duration", item.start, item.end, fields=spans, quality=0.8, implied=True)
        after = sentence.near(item, 1)
        if item.is_word("lasted", "lasting", "lasts"):
            sentence.items[place] = span
        elif item.is_word("long") and (asker := sentence.beside(item, -1)).is_word("how"):
            sentence.items[place], asker.kind, asker.cue = span, "cue", "how_much"
        elif item.text in ("longest", "shortest") and not (after.is_measure or after.kind == "cue"):
            sentence.items.insert(place + 1, span)
        else:
            continue
        return


def _amount(sentence: Sentence) -> None:
    """In a ledger, "how much went on rent" and "the biggest debit" speak of its one amount."""
    measures = [field for field in sentence.fields if field.is_measure]
    cues = sentence.cues("how_much", "sum", "mean", "median", "highest", "lowest")
    if len(measures) != 1 or "amount" not in measures[0].meanings or not cues:
        return
    is_other = any(
        item.text.isalpha() and item.text not in lexicon().structural for item in sentence.each("word")
    )
    if is_other or sentence.cues("count") or any(measures[0] in item.fields for item in sentence.items):
        return
    amount = Item("column", "amount", cues[-1].start, cues[-1].end, fields=measures, quality=0.8)
    sentence.items.insert(sentence.items.index(cues[-1]) + 1, amount)
