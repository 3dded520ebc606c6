"""Conditions on numbers: which column "over 50" is about, and how it is compared."""

import re
from math import inf
from typing import cast

from agent.workflow.meaning import DatePart, Measure, Operator, Value
from agent.workflow.understanding.amounts import only_amount, only_money
from agent.workflow.understanding.columns import PARTIAL
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.formulas import formula
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import COMPARISONS, EDGE, STATISTICS, Item, Sentence, whole
from agent.workflow.understanding.words import means_people, singular


def _is_quantity(item: Item) -> bool:
    if not item.is_sure_column or (item.field.is_identifier and item.quality < 1):  # "orders", for order_id
        return False
    return item.field.is_numeric or bool(item.derived) or item.part == "hour" or bool(item.field.bands)


def _is_verb(item: Item) -> bool:
    return among(item.text, "dealings") or (item.kind == "column" and among(item.text, "neutral"))


def read_number(sentence: Sentence, item: Item) -> None:
    if item not in sentence.items:
        return
    used, values = [item], [whole(item.number)]
    operator: Operator = "=="
    before, joint = sentence.near(item, -1), sentence.beside(item, 1)
    second = sentence.beside(joint, 1)
    if second.kind == "number" and (
        joint.is_word("to", "through") or (joint.is_word("and") and before.is_cue("between"))
    ):
        operator, values = "between", [values[0], whole(second.number)]
        used = [*([before] if before.is_cue("between") else []), item, joint, second]
    elif second.kind == "number" and joint.is_word("or", "and"):
        values, used = [values[0], whole(second.number)], [item, joint, second]
    elif item.ordinal and (earlier := _same_scale(sentence, item)):
        sentence.settle([item], earlier, "==", [whole(item.number)])
        return
    elif before.is_cue(*COMPARISONS):
        operator, used = cast(Operator, before.cue), [before, item]
    elif before.is_cue("highest", "lowest", "which", "what") and not item.ordinal:
        return
    elif (
        before.is_measure
        and sentence.near(before, -1).is_cue(*COMPARISONS)
        and sentence.beside(item, -1).is_word("of")
    ):
        sign = sentence.near(before, -1)  # "exceed a strength of 50"
        sentence.settle([sign, before, item], before.field, cast(Operator, sign.cue), list(values))
        return
    elif before.is_word("and") and (last := sentence.beside(before, -1).condition) and joint.is_measure:
        operator = ">=" if last.words.casefold().startswith("at least") else operator  # "and 20 runs"
    if is_percent := sentence.beside(used[-1], 1).text in ("%", "percent"):
        used.append(sentence.beside(used[-1], 1))
        if sentence.beside(used[-1], 1).is_word("of") and before.is_cue(*COMPARISONS):
            _read_share_of(sentence, used, operator, item.number)
            return

    unit, subject = sentence.beside(used[-1], 1), sentence.near(used[0], -1)
    if subject.is_open_word and not subject.is_row_word and _is_quantity(sentence.beside(subject, -1)):
        subject = sentence.beside(subject, -1) if operator != "==" else subject  # "oleic acid above 70"
    if unit.is_word("s"):  # a Chinese measure word
        unit = sentence.beside(unit, 1)
    if (
        sentence.beside(unit, 1).is_word("of")
        and unit.kind != "cue"
        and not unit.is_measure
        and _is_quantity(sentence.near(unit, 1))
    ):
        used.append(unit)  # "20 years of service"
        unit = sentence.near(unit, 1)
    described = sentence.beside(unit, 1)
    if unit.kind == "word" and described.text in ("tall", "long", "deep", "wide") and _is_quantity(described):
        if not _may_hold(described, item):
            return  # the column is in another unit
        used.append(unit)
        unit = described
    bound = sentence.near(unit, 1) if _is_quantity(unit) or unit.kind == "word" else unit
    bound = unit if unit.kind == "cue" else bound
    if operator == "==" and bound.is_cue("or_more", "or_less"):
        operator, used = ">=" if bound.cue == "or_more" else "<=", [*used, bound]
        unit = sentence.beside(bound, 1) if bound is unit else unit
        unit = sentence.near(unit, 1) if unit.is_word("of") else unit
    is_marked = sentence.beside(used[0], -1).is_word("scored", "score", "scoring", "rated")
    is_marked |= operator != "==" and unit.is_word("on") and not _is_quantity(subject)
    is_marked |= operator != "==" and sentence.near(unit, 1).text.isdigit()  # a column for each year
    if singular(unit.text) in lexicon().seconds and not (_is_quantity(subject) or _is_quantity(unit)):
        span = sentence.near(unit, 1)  # "over an hour for a reply"
        subject = span if span.is_sure_column and span.field.seconds else subject
    if operator in COMPARISONS and _read_for_both(sentence, used, operator, values):
        return
    if is_marked and unit.is_word("for", "on", "in") and sentence.near(unit, 1).is_measure:
        unit = sentence.near(unit, 1)  # "scored above 7 for service"
    field = _subject_of(sentence, subject, unit, operator, item)
    if field is None and operator != "==" and sentence.text[: item.start].endswith(tuple("$€£¥")):
        field = only_money(sentence)
    elif field is None and operator != "==" and sentence.names_the_rows(subject):  # "gifts over 100"
        field = only_amount(sentence) if unit.is_filler or not unit.text.isalpha() else None
    if field is None:
        return
    asked = lexicon().seconds.get(singular(unit.text))
    if asked and unit.fields != [field] and (seconds := field.seconds or _guess_unit(sentence, field)):
        values = [whole(round(value * asked / seconds, 9)) for value in values]
        used.append(unit)
    elif unit.kind == "word" and singular(unit.text) in (*field.meanings, *_time_units(field)):
        used.append(unit)
    named = [each for each in (subject, unit) if each.kind == "column" and field in each.fields]
    lead = sentence.near(named[0], -1) if named else EDGE
    is_aggregate = lead.is_cue(*STATISTICS) and sentence.near(lead, -1).kind != "cue" and named[0] is subject
    if operator != "==" and (is_aggregate or sentence.near(used[-1], 1).text == "in total"):
        return  # a test on groups, not on rows
    scale = item.number / float(item.text.replace(",", "")) if item.number and item.text[-1].isdigit() else 1
    if declared := max(lexicon().multipliers.get(word, 0) for word in field.meanings | {""}):
        scale = declared if field.lies_within(-inf, item.number) and item.number >= declared else 1
    is_scaled = declared or field.lies_within(-inf, item.number / scale * 100)
    if scale >= 1000 and is_scaled and len(values) == 1:
        values, words = [whole(item.number / scale)], f"{scale:,.0f}"
        sentence.assumptions.append(
            (f"{field.name} is taken to be in units of {words}.", f"{field.name} 的单位按 {words} 理解。")
        )
    is_defined = field in sentence.ages and among(singular(subject.text), "vague")  # "kids under 10"
    if (subject.implied and subject.kind == "word") or _is_verb(subject) or is_defined:
        used.append(subject)  # the "length" of "longer than 5 minutes"
    if is_percent and field.lies_within(-1, 1):
        values = [round(value / 100, 10) for value in values]
    if named and named[0] is subject and lead.is_cue(*STATISTICS) and len(named) == 1:
        named = []  # "the average price above 100" names the measure too
    if field.bands:
        if bands := _bands_that_pass(field, operator, values):
            sentence.settle([*used, *named], field, "==", bands)
        return
    joint = sentence.near(subject, -1)
    tested = formula(sentence.near(joint, -1), joint, subject) if named == [subject] else None
    used += [sentence.near(joint, -1), joint] if tested else []
    part: DatePart = "hour" if field.is_date and not any(each.derived for each in named) else ""
    settled = sentence.settle([*used, *named], field, operator, list(values), part)
    if settled.condition and tested:
        settled.condition.formula = tested


def _read_for_both(
    sentence: Sentence, used: list[Item], operator: Operator, values: list[int | float]
) -> bool:
    """ "At least 70 in both maths and reading"."""
    lead, both, first, joint, second = (sentence.beside(used[-1], step) for step in range(1, 6))
    are_measures = all(item.is_sure_column and item.is_measure for item in (first, second))
    if not (
        lead.is_word("in", "on", "for") and both.is_word("both") and joint.is_word("and") and are_measures
    ):
        return False
    if sentence.cues("share", "fraction"):
        return False  # one test would be taken for the whole, and the other for the part
    sentence.settle([*used, both, first], first.field, operator, list(values))
    sentence.settle([second], second.field, operator, list(values))
    return True


def _same_scale(sentence: Sentence, place: Item) -> Field | None:
    """In "higher in first class than in third", the column of classes."""
    earlier = [
        item for item in sentence.each("condition") if item.end <= place.start and item.field.is_numeric
    ]
    is_bare = sentence.beside(place, -1).is_word("in") and sentence.beside(place, 1).text in ("?", "")
    return earlier[-1].field if earlier and is_bare and earlier[-1].field.column.distinct <= 12 else None


def _read_share_of(sentence: Sentence, used: list[Item], operator: Operator, percent: float) -> None:
    """ "A balance of more than 20% of their limit"."""
    part, base = sentence.near(used[0], -1), sentence.near(used[-1], 1)
    are_plain = all(each.is_sure_column and each.is_measure and not each.derived for each in (part, base))
    if are_plain and not (part.field.is_percentage or base.field.is_percentage):
        settled = sentence.settle([part, *used, base], part.field, operator, [whole(percent)])
        if settled.condition:
            settled.condition.formula = Measure(
                column=part.field.name, operator="/", second=base.field.name, factor=100
            )


def _guess_unit(sentence: Sentence, field: Field) -> float:
    """Running times that reach 60 and stay below 1,000 are minutes."""
    if not field.meanings & {"runtime", "duration", "length", "time"}:
        return 0
    if field.lies_within(0, 60) or not field.lies_within(0, 1000):
        return 0
    sentence.assumptions.append(
        (f"{field.name} is taken to be in minutes.", f"{field.name} 的单位按分钟理解。")
    )
    return 60


def _time_units(field: Field) -> list[str]:
    return re.findall("year|month|week|day|hour", field.name.casefold())


def _bands_that_pass(field: Field, operator: Operator, values: list[int | float]) -> list[Value]:
    """Empty where an open band, such as 3+, lies on both sides of the limit."""

    def passes(number: float) -> bool:
        low, high = values[0], values[-1]
        tests = {">": number > low, ">=": number >= low, "<": number < low, "<=": number <= low}
        return tests.get(operator, low <= number <= high if operator == "between" else number in values)

    if any(passes(number) != passes(inf) for text, number in field.bands.items() if text.endswith("+")):
        return []
    return sorted(text for text, number in field.bands.items() if passes(number))


def _subject_of(
    sentence: Sentence, subject: Item, unit: Item, operator: Operator, number: Item
) -> Field | None:
    """The column that a number is about."""
    if operator == "==":
        is_code = (
            sentence.text[: number.start][-1:].isalpha() and sentence.text[: number.start][-1:].isascii()
        )
        stands_close = sentence.beside(number, -1) is subject or sentence.beside(number, -2) is subject
        stands_close |= sentence.beside(number, -1).is_word("exactly")
        stands_close &= not sentence.near(subject, -1).is_cue(*STATISTICS)  # that is what is measured
        stands_close &= not (number.text == "one" and unit.is_row_word)  # "the hours one person worked"
        for each in (unit, subject if stands_close and not number.ordinal else EDGE):
            if _is_quantity(each) and not is_code and _may_hold(each, number):
                return each.field
        return None
    is_action = among(unit.text, "dealings") and not _is_quantity(subject)  # "women under 25 earn"
    if (
        _is_quantity(unit)
        and not (unit.field.flag or is_action)
        and not (_is_quantity(subject) and subject.implied is False and unit.quality <= PARTIAL)
    ):
        is_next_measure = _is_quantity(subject) and subject.field is not unit.field and unit.is_measure
        is_verb = _is_verb(subject) or sentence.beside(number, -1).is_word("with")
        if (
            not is_next_measure
            or is_verb
            or subject.implied
            or sentence.near(subject, -1).is_cue(*STATISTICS)
        ):
            return unit.field
    if unit.kind == "column" and not (is_action or unit.part or unit.field.flag or _is_quantity(subject)):
        return None  # "more than 10 hotels" counts rows
    if sentence.beside(number, -2).is_word("scored", "scoring") and not _is_quantity(subject):
        scores = [field for field in sentence.fields if field.is_measure and "score" in field.meanings]
        if scores:
            return scores[0] if len(scores) == 1 else None
    earlier = sentence.near(subject, -1) if subject.is_word("and", "but") else EDGE
    if earlier.condition and earlier.condition.operator in COMPARISONS and earlier.field.is_measure:
        return earlier.field
    words = sentence.written(subject) if subject.kind == "condition" else subject.text
    is_person = means_people(words)
    is_counted = subject.is_open_word and sentence.beside(subject, -1).is_cue("count")  # "how many victims"
    is_person |= (
        is_counted and unit.text in ("?", "") and sentence.beside(number, -1).text in ("under", "over")
    )
    ages = sentence.ages or _ages_of(sentence, words)
    if _is_quantity(subject):
        is_time = (unit.text,) in lexicon().time  # "longer than 5 days" is no distance
        return None if is_time and subject.implied and "distance" in subject.field.meanings else subject.field
    is_bare = not unit.is_row_word and (is_person or subject.kind == "condition")
    return ages[0] if ages and is_bare and number.number < 120 else None


def _ages_of(sentence: Sentence, people: str) -> list[Field]:
    """The only column of ages, or among `f_age` and `m_age` the one for "mothers"."""
    ages = [
        f
        for f in sentence.fields
        if f.is_measure and ("age" in f.words or f.name[1:] == "age") and f.lies_within(0, 120)
    ]
    theirs = [field for field in ages if field.name[0].casefold() == people[:1].casefold()]
    return (
        theirs if len(theirs) == 1 else [field for field in ages if len(ages) == 1 and "age" in field.words]
    )


def _may_hold(column: Item, number: Item) -> bool:
    field = column.field
    if field.is_date:
        return True
    is_outside = field.lies_within(float("-inf"), number.number - 1e-9) or field.lies_within(
        number.number + 1e-9, float("inf")
    )
    return not is_outside and (not number.ordinal or field.column.distinct <= 12)
