"""Measures that are worked out for each row, such as price times quantity."""

from agent.workflow.meaning import Measure
from agent.workflow.understanding.lexicon import lexicon
from agent.workflow.understanding.sentence import STATISTICS, Item, Sentence
from agent.workflow.understanding.words import singular


def derive_measures(sentence: Sentence) -> None:
    _long_sum(sentence)
    _revenue(sentence)
    _percentage_of(sentence)
    _in_another_unit(sentence)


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
        if sentence.beside(unit, -1).is_cue("count"):  # "how many hours did she talk"
            sentence.remove(measure)
            sentence.items.insert(sentence.items.index(unit), measure)
        sentence.remove(unit)
