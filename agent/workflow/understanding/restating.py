"""Drops the words that only say again what a column's name has said."""

from agent.workflow.understanding.columns import LITERAL, PARTIAL
from agent.workflow.understanding.fields import name_words
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import COMPARISONS, EDGE, STATISTICS, Item, Sentence
from agent.workflow.understanding.words import root, singular

_SPANS = ("year", "month", "week", "day", "night", "hour")


def drop_restatements(sentence: Sentence) -> None:
    for item in list(sentence.items):
        if (named := _spelt_out_as(sentence, item)) is not EDGE:
            end = sentence.beside(item, -1)
            if item.text == "speed" and named.field.is_about("durations"):  # the fastest takes least time
                end.cue = "lowest" if end.cue == "highest" else "highest"
            sentence.remove(item)
        elif (
            _is_idle(sentence, item)
            or _describes_a_percentage(sentence, item)
            or _is_echo(sentence, item)
            or _is_aspect(sentence, item)
            or _is_each_row(sentence, item)
            or _modifies_a_measure(sentence, item)
            or _introduces_a_column(sentence, item)
        ):
            sentence.remove(item)
        elif _is_verb(sentence, item):
            item.kind, item.fields, item.text = "word", [], "got"


def _is_each_row(sentence: Sentence, item: Item) -> bool:
    """ "The average daily volume", where a day has one row, or one for each of the things asked about."""
    if item.text != "daily" or not item.part or not sentence.cues("mean", "median"):
        return False
    days, rows = item.field.column.distinct, item.field.table.rows
    fields = (
        sentence.fields if sentence.cues("which") else [f for each in sentence.items for f in each.fields]
    )
    series = [field.column.distinct for field in fields if field.column.type == "text"]
    is_steps = bool(sentence.cues("rise", "drop", "difference")) and not sentence.cues("between")
    return not is_steps and item.field.column.type == "date" and any(days * n == rows for n in (1, *series))


def _is_aspect(sentence: Sentence, item: Item) -> bool:
    """The "price" of "the price of Brent", where the column is named after the thing alone."""
    if item.kind != "word" or not among(singular(item.text), "aspects"):
        return False
    measures = [each.field for each in sentence.items if each.is_measure]
    return (
        bool(measures)
        and not any(f.is_additive or f.is_about("quantities") for f in measures)
        and (
            sentence.near(item, 1).is_measure
            or sentence.beside(item, -1).is_measure
            or sentence.beside(sentence.beside(item, -1), -1).is_word("its")
        )
    )


def _modifies_a_measure(sentence: Sentence, item: Item) -> bool:
    """With a column for each, "sales volume" is the volume."""
    head = sentence.beside(item, 1)
    is_pair = item.is_measure and head.is_measure and sentence.text[item.end : head.start] == " "
    is_pair &= all(each.quality == 1 and " " not in each.text and not each.implied for each in (item, head))
    is_pair &= not (head.is_measure and (head.field.is_about("generic") or head.field.is_about("intensive")))
    return (
        is_pair
        and all(each.text == singular(each.text) for each in (item, head))
        and not sentence.cues("correlation")
    )


def _introduces_a_column(sentence: Sentence, item: Item) -> bool:
    """ "Years of experience", "which type of boat", "how many grams heavier"."""
    is_years = item.text == "years" and sentence.beside(item, 1).is_word("of")
    if not (item.kind == "word" or is_years) or sentence.beside(item, -1).kind == "number":
        return False
    if sentence.beside(item, -1).is_word("in") and item.text in ("seconds", "minutes", "hours"):
        seconds = lexicon().seconds[singular(item.text)]
        return any(each.is_measure and each.field.seconds == seconds for each in sentence.items)
    is_linked = sentence.beside(item, 1).is_word("of")
    column = sentence.near(item, 1) if is_linked else sentence.beside(item, 1)
    if singular(item.text) in ("type", "kind", "sort"):
        return is_linked and column.is_sure_column and not column.is_measure and not column.field.names_rows
    is_unit = among(singular(item.text), "units") and item.text.endswith("s")
    return is_unit and column.is_measure and (is_linked or column.implied) and not column.field.is_additive


def _spelt_out_as(sentence: Sentence, item: Item) -> Item:
    """The measure that stands for an implied one: "the heaviest traffic", "the heaviest by load"."""
    end = sentence.beside(item, -1)
    if item.is_measure and item.implied and end.is_cue("highest", "lowest"):
        named = (sentence.near(by, 1) for by in sentence.cues("by"))
        return next((each for each in named if each.is_measure and set(each.fields) & set(item.fields)), EDGE)
    if not (item.is_open_word and item.implied):
        return EDGE
    if sentence.beside(item, 1).is_cue("higher", "lower") and end.is_cue("how_much"):
        end, item = EDGE, sentence.beside(item, 1)  # "how much longer was the wait"
    elif not end.is_cue("highest", "lowest"):
        return EDGE
    after = sentence.near(item, 1)
    while after.kind == "condition":
        after = sentence.near(after, 1)
    others = [sentence.near(by, 1) for by in sentence.cues("by")]
    others += [sentence.near(end, -1)] if sentence.beside(end, -1).is_word("its") else []
    return next((each for each in map(sentence.past_statistic, (after, *others)) if each.is_measure), EDGE)


def _is_idle(sentence: Sentence, item: Item) -> bool:
    """The tail of a name ("zip code", "the compound score"), or a statistic that is part of one."""
    before, after = sentence.beside(item, -1), sentence.beside(item, 1)
    is_glossed = after.fields and sentence.text[item.end : after.start].strip() in ("(", "（")
    if is_glossed and not sentence.written(item).isascii() and sentence.written(after).isascii():
        return item.kind in ("word", "column")  # 重量（weight）
    if item.is_cue("mean") and after.is_cue(*COMPARISONS):  # "areas that average over 6 rooms"
        column = sentence.beside(sentence.beside(after, 1), 1)
        return column.is_sure_column and "average" in column.field.meanings
    if item.text == "count of" and before.is_measure and sentence.cues(*STATISTICS):
        return True  # "the average calorie count of soups"
    if (
        item.is_sure_column
        and not item.is_measure
        and before.kind == "column"
        and before.fields == item.fields
    ):
        return not (item.part or before.part)  # "which origin airport"
    if item.is_sure_column and item.field.is_date and after.part and after.fields == item.fields:
        return not item.part  # "which loss year"
    if item.is_word("time") and before.is_measure:
        return bool(before.field.seconds)  # "the wait time", of `wait_min`
    if item.is_word("money"):
        measures = [each for each in sentence.items if each.is_measure]
        return any(among(each.text, "payments") or each.field.is_about("money") for each in measures)
    if before.kind == "column" and sentence.near(before, -1).is_word("no"):
        return False  # "no test score" is a missing one
    if item.kind == "cue" and item.text in ("count", "counts") and before.is_measure:  # "an illness count"
        return sentence.cues("count")[0] is not item or sentence.near(item, 1).kind == "number"
    if item.text == "size" and item.implied and sentence.near(item, 1).is_cue("difference", "rise", "drop"):
        return True  # "how big is the gap"
    if item.text in ("score", "scores") and item.quality <= PARTIAL and after.is_cue("highest", "lowest"):
        return True
    if item.is_cue("share") and before.is_measure and item.text == "share":
        return before.field.is_percentage or before.field.lies_within(0, 1)
    if item.is_open_word and before.kind == "condition" and sentence.text[before.end : item.start] == "-":
        return not among(item.text, "complex")  # "white-collar"
    if item.is_measure and before.kind == "condition" and before.field is not item.field:
        return root(item.text) == root(before.field.name.casefold())  # "jet engines", beside `engines`
    if item.is_row_word and before.is_cue("count") and after.is_measure:  # "how many people [count_out]"
        return bool(after.field.meanings & {"count", "number"})
    if item.is_word("type", "types") and before.is_sure_column and before.field.column.type == "text":
        return not before.field.names_rows and before.field.column.distinct <= 30
    if among(item.text, "units") and before.is_cue("per") and after.is_measure and item.kind == "word":
        return item.text not in lexicon().seconds and (item.text,) not in lexicon().time  # "per dollar spent"
    is_unlinked = item.is_open_word or (
        item.kind == "column" and item.quality <= PARTIAL and before.is_measure
    )
    return is_unlinked and before.kind == "column" and among(singular(item.text), "tails")


def drop_idle_words(sentence: Sentence) -> None:
    """Once all is linked: words that repeat a linked column's name, or only say that a row exists."""
    linked = {root(word) for item in sentence.items for field in item.fields for word in field.meanings}
    for item in sentence.each("condition"):
        _read_span(sentence, item)
    for item in sentence.each("word"):
        is_echo = root(item.text) in linked and not item.is_row_word and not among(item.text, "complex")
        is_asked = sentence.near(item, -1).is_cue("which", "by", "per", "distinct", *STATISTICS)
        is_asked |= sentence.near(item, -1).kind == "number"
        if item.is_open_word and not item.implied and (is_echo or among(item.text, "neutral")):
            item.text = "item" if is_asked else "got"


def _read_span(sentence: Sentence, test: Item) -> None:
    """ "Over 50,000 a year". Pay is by the year, unless the column's name says otherwise."""
    joint = sentence.beside(test, 1)
    span = sentence.beside(joint, 1)
    if joint.text not in ("a", "an", "per") or span.text not in _SPANS or not test.field.is_measure:
        return
    name = test.field.name.casefold().replace("annual", "year").replace("daily", "day")
    is_pay = bool(test.field.meanings & {"salary", "wage", "income", "pay"})
    named = [each for each in _SPANS if each in name] or (["year"] if is_pay else [])
    if named and span.text not in named:
        span.kind, span.fields, span.part = "word", [], ""  # left open, so no calculation is spelt out
    elif is_pay or not sentence.timeline:
        sentence.remove(joint, span)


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
    if item.is_measure and item.implied and sentence.beside(item, -1).is_cue("what"):
        twins = [each for each in sentence.items if each is not item and each.fields == item.fields]
        return any(each.implied for each in twins)  # "how old is the youngest"
    if item.is_measure and item.quality < LITERAL and sentence.beside(item, 1).text in ("?", ""):
        earlier = sentence.items[: sentence.items.index(item)]  # "what does the cheapest one cost"
        return any(each.is_measure and each.fields == item.fields for each in earlier) and bool(
            sentence.cues("what")
        )
    if not (item.is_measure and item.text == "price" and item.quality < 0.8):
        return False
    if not item.implied and sentence.beside(item, -1).is_measure:
        return True  # "the opening price"
    return any(each.is_measure and each.quality > 0.8 and each.field is item.field for each in sentence.items)


def _is_verb(sentence: Sentence, item: Item) -> bool:
    """ "Users who click 5 adverts" is not about a column of clicks."""
    if item.is_measure and among(item.text, "dealings") and sentence.beside(item, 1).is_word("a", "an"):
        return sentence.near(item, 1).fields == item.fields  # "earn a wage"
    if item.is_sure_column and item.field.is_identifier and item.text.endswith("ed"):
        return item.quality < LITERAL  # "tested", beside test_id
    if item.is_sure_column and item.field.column.type == "text" and sentence.beside(item, -1).is_word("we"):
        return item.quality < 0.97  # "we buy", beside `buyer`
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
