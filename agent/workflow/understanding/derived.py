"""Measures that are worked out for each row, such as the days between two dates."""

from agent.workflow.meaning import Measure
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import lexicon
from agent.workflow.understanding.sentence import STATISTICS, Item, Sentence
from agent.workflow.understanding.words import singular, stem

_SPANNING = ("pass", "passed", "elapse", "elapsed", "take", "takes", "took", "long", "time", "length", "stay")
_OTHER_UNITS = ("minutes", "hours", "weeks", "months", "years")


def derive_measures(sentence: Sentence) -> None:
    _days_between(sentence)
    _long_sum(sentence)
    _revenue(sentence)
    _percentage_of(sentence)
    _in_another_unit(sentence)


def _days_between(sentence: Sentence) -> None:
    """ "How many days pass between ordering and shipping", "the length of stay"."""
    dates = [field for field in sentence.fields if field.is_date and field.days]
    days = [item for item in sentence.each("column") if item.part == "date" and item.text == "days"]
    words = [item for item in sentence.each("word") if item.text in _SPANNING]
    if len(dates) < 2 or any(item.is_measure for item in sentence.items):
        return
    events = {item: _dated_by(item, dates) for item in sentence.items if item.kind in ("column", "word")}
    named = [item for item, fields in events.items() if len(fields) == 1 and not item.part]
    ends = list(dict.fromkeys(events[item][0] for item in named))
    is_told = bool(words) or (bool(days) and any(sentence.near(item, -1).is_cue("between") for item in named))
    is_told |= bool(days) and sentence.beside(days[0], 1).is_word("to", "from") and bool(named)
    is_asked = bool(days) or any(item.text in ("long", "stay") for item in words)
    if len(ends) == 1 and len(dates) == 2 and ends[0] is max(dates, key=_middle):
        ends = dates  # "days to ship"
    elif not ends and any(item.text == "stay" for item in words):
        ends = [field for field in dates if field.is_about("stays")]
    is_in_days = not any(item.text in _OTHER_UNITS for item in sentence.items)
    if not (is_told and is_asked and is_in_days) or len(ends) != 2:
        return
    earlier, later = sorted(ends, key=_middle)
    span, *spent = *days, *words, *named
    for item in (span, *spent):
        before = sentence.beside(item, -1)
        if before.is_cue("between") or before.is_word("how") or (before.is_cue("count") and item is span):
            spent.append(before)
    sentence.remove(*spent)
    span.kind, span.fields, span.part, span.quality, span.text = "column", [later], "", 1, "days"
    span.derived = Measure(column=later.name, operator="-", second=earlier.name, in_days=True)
    sentence.assumptions.append(
        (
            f"Days are counted from {earlier.name} to {later.name}.",
            f"天数从 {earlier.name} 算到 {later.name}。",
        )
    )


def _dated_by(item: Item, dates: list[Field]) -> list[Field]:
    """The columns that say when it happened. "Orders" are things, and "ordering" is an event."""
    if item.is_sure_column and item.field in dates:
        return item.fields
    is_event = item.text.endswith(("ing", "ed")) or (item.text == singular(item.text) and not item.is_filler)
    return [field for field in dates if is_event and stem(item.text) in map(stem, field.words)]


def _middle(dates: Field) -> int:
    return sum(day.toordinal() for day in dates.days or ())


def _long_sum(sentence: Sentence) -> None:
    """ "The highest combined reading, writing and maths score"."""
    terms = [item for item in sentence.items if item.is_sure_column and item.is_measure]
    adders = [cue for cue in sentence.cues("sum") if cue.text in ("combined", "sum", "together")]
    is_each = bool(adders and sentence.cues("highest", "lowest", "mean", "median"))
    if len({item.field for item in terms}) < 3 or not (
        is_each or sentence.beside(terms[0], 1).is_word("plus")
    ):
        return
    stretch = sentence.items[sentence.items.index(terms[0]) + 1 : sentence.items.index(terms[-1]) + 1]
    if all(item in terms or item.is_word(",", "and", "plus") for item in stretch):
        first, second, *more = (item.field.name for item in terms)
        terms[0].derived = Measure(column=first, operator="+", second=second, more=more)
        sentence.remove(*stretch, *adders[:is_each])


def _revenue(sentence: Sentence) -> None:
    """Price times quantity, where the table has no other figure that could enter into it."""
    measures = [field for field in sentence.fields if field.is_measure]
    prices = [field for field in measures if "price" in field.meanings]
    units = [field for field in measures if "quantity" in field.meanings]
    others = [field for field in measures if field not in (*prices, *units)]
    if (
        len(prices) != 1
        or len(units) != 1
        or any(f.is_about("money") or f.is_about("deductions") for f in others)
    ):
        return
    if (prices[0].meanings | units[0].meanings) & {"purchase", "cost", "stock", "hand", "available"}:
        return  # what is held, and not what was sold
    for item in sentence.each("word"):
        if item.text in ("revenue", "turnover"):
            price, quantity = prices[0].name, units[0].name
            item.kind, item.fields = "column", units
            item.derived = Measure(column=price, operator="*", second=quantity)
            words = sentence.written(item)
            sentence.assumptions.append(
                (
                    f"“{words}” is taken to mean {price} times {quantity}.",
                    f"“{words}”按 {price} 乘以 {quantity} 计算。",
                )
            )


def _percentage_of(sentence: Sentence) -> None:
    """ "The highest tip as a percentage of the bill" goes row by row. With no statistic, it may not."""
    for cue in sentence.cues("share"):
        part, whole = sentence.near(cue, -1), sentence.near(cue, 1)
        if not all(item.is_sure_column and item.is_measure for item in (part, whole)):
            continue
        lead = sentence.near(part, -1)
        is_each = lead.is_cue("highest", "lowest", *STATISTICS) and lead.cue != "sum"
        if is_each and sentence.beside(part, 1).is_word("as") and part.field is not whole.field:
            part.derived = Measure(column=part.field.name, operator="/", second=whole.field.name, factor=100)
            sentence.remove(cue, whole)


def _in_another_unit(sentence: Sentence) -> None:
    """ "The average length in minutes", of `duration_ms`."""
    measures = [item for item in sentence.items if item.is_sure_column and item.is_measure]
    for unit in sentence.each("word"):
        asked = lexicon().seconds.get(singular(unit.text))
        before = sentence.beside(unit, -1)
        if asked and len(measures) == 1 and (before.is_word("in") or before.is_cue("count")):
            _convert(sentence, measures[0], unit, asked)


def _convert(sentence: Sentence, measure: Item, unit: Item, seconds: float) -> None:
    if measure.field.seconds not in (0, seconds):
        measure.derived = Measure(column=measure.field.name, factor=measure.field.seconds / seconds)
        sentence.remove(unit)
