"""Requests that pick one row and read something from it."""

import re

from agent.workflow.meaning import Key, Measure, Request
from agent.workflow.understanding.clause import Clause, key_of
from agent.workflow.understanding.conditions import label_field
from agent.workflow.understanding.sentence import EDGE, Item


def lookup(clause: Clause) -> Request | None:
    """ "The price of the heaviest parcel"."""
    superlative = clause.take("highest", "lowest", "most", "least")
    items = clause.measures()
    if superlative is EDGE or len(items) != 2 or not all(item.is_sure_column for item in items):
        return None
    is_owned = re.search("['’]s |的", clause.line.text[items[0].end : items[1].start])
    is_done = any(
        each.is_word("does", "did") and clause.precedes(each, superlative) for each in clause.line.items
    )
    line = clause.line
    is_in_unit = line.beside(items[0], 1).kind == "word" and line.beside(items[1], -1).is_word("in")
    is_described = items[0].implied or (is_done and line.beside(superlative, 1) is items[0])
    if (is_owned or is_done or is_in_unit) and is_described:
        items.reverse()  # "the heaviest parcel's price", "what did the heaviest parcel cost"
    elif not clause.precedes(items[0], superlative):
        return None
    side = -1 if line.beside(superlative, -1).is_word("its") else 1  # "when the price was at its highest"
    side = -1 if superlative.text == "peaked" else side
    ranked = [line.near(superlative, side), line.near(superlative, 1), line.near(clause.take("by"), 1)]
    if items[1] not in ranked:
        return None
    if items[0].field is items[1].field:
        return None
    others = [item for item in clause.free("column") if item not in items]
    if not all(
        item.field.names_rows or item.is_thing_of_a_type or item.field.words == ("day",) for item in others
    ):
        return None
    clause.use(*items, *(each for each in clause.line.cues("count") if clause.line.near(each, 1) is items[0]))
    highest = superlative.cue in ("highest", "most")
    measure = Measure(column=items[1].field.name)
    return Request(kind="lookup", keys=[key_of(items[0])], measure=measure, highest=highest)


def attribute_of_top_row(clause: Clause) -> Request | None:
    """ "Which city is the parcel with the highest price from" ranks parcels, not cities."""
    superlative, items = clause.take("highest", "lowest", "most", "least"), clause.measures()
    asked = clause.line.near(clause.take("which", "what"), 1)
    if superlative is EDGE or len(items) != 1 or not asked.is_sure_column or asked.is_measure or asked.part:
        return None
    if not items[0].is_sure_column or clause.line.near(superlative, 1) is not items[0]:
        return None
    thing = _described_by(clause, superlative)
    is_row = thing.is_sure_column and thing.field.names_rows and thing is not asked
    if not is_row and not (thing.kind == "word" and thing.text.isalpha() and not thing.is_filler):
        return None
    clause.use(asked, *items)
    words = clause.line.written(thing)
    clause.assume(f"“{words}” is taken to mean one row.", f"“{words}”理解为一行。")
    measure = Measure(column=items[0].field.name)
    return Request(
        kind="lookup", keys=[key_of(asked)], measure=measure, highest=superlative.cue in ("highest", "most")
    )


def _described_by(clause: Clause, superlative: Item) -> Item:
    """The x of "the x with the most"."""
    joint = clause.line.beside(clause.line.beside(superlative, -1), -1)
    return clause.line.beside(joint, -1) if joint.is_word("with") else EDGE


def newest_row(clause: Clause) -> Request | None:
    """ "Who was hired most recently"."""
    end, asker = clause.take("earliest", "latest"), clause.take("who")
    dates = [
        item for item in clause.free("column") if item.is_sure_column and item.field.is_date and not item.part
    ]
    label = label_field(clause.line)
    if EDGE in (end, asker) or len(dates) != 1 or label is None or len(clause.free("column")) > 1:
        return None
    clause.use(*dates)
    measure = Measure(column=dates[0].field.name)
    return Request(
        kind="top_rows", keys=[Key(column=label.name)], measure=measure, highest=end.cue == "latest", top=1
    )
