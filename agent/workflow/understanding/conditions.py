"""Finds the conditions that a question puts on rows: comparisons, yes-or-no columns, absence, text."""

from typing import cast

from agent.workflow.meaning import DatePart, Operator
from agent.workflow.understanding.columns import PARTIAL
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import among
from agent.workflow.understanding.sentence import EDGE, Item, Sentence, whole
from agent.workflow.understanding.words import singular

COMPARISONS = (">", ">=", "<", "<=")
STATISTICS = ("sum", "mean", "median", "std", "var", "skew", "kurt", "percentile", "range")
_OPPOSITES: dict[Operator, Operator] = {
    **{"==": "!=", ">": "<=", ">=": "<", "<": ">=", "<=": ">", "missing": "present"}
}


def read_conditions(sentence: Sentence) -> None:
    _read_text(sentence)
    for item in sentence.each("number"):
        _read_number(sentence, item)
    for item in sentence.cues(*COMPARISONS):
        _read_comparison(sentence, item)
    for item in list(sentence.items):
        _read_first_or_last(sentence, item)
    for item in sentence.cues("missing"):
        _read_missing(sentence, item)
    for item in sentence.each("column"):
        if item in sentence.items and item.is_sure_column:
            is_flag = item.field.flag and not (
                item.field.column.missing and among(sentence.beside(item, 1).text, "unrecorded")
            )
            (_read_flag if is_flag else _read_presence)(sentence, item)
    for item in sentence.each("word"):
        _read_opposite_flag(sentence, item)
    _merge_alternatives(sentence)
    for item in sentence.each("condition"):
        _read_negation(sentence, item)


def label_field(sentence: Sentence) -> Field | None:
    """The column that says who or what a row is."""
    texts = [field for field in sentence.fields if field.column.type == "text"]
    named = [field for field in texts if field.meanings & {"name", "title"}]
    return max(named, key=lambda field: field.column.distinct, default=None)


def _read_text(sentence: Sentence) -> None:
    """ "Smith in their name", and "whose name contains Smith"."""
    for item in list(sentence.items):
        is_text = item.is_sure_column and item.field.column.type == "text"
        field = item.field if is_text and item.text != "name" else None
        if singular(item.text) in ("name", "title") and item.kind != "condition":
            field = label_field(sentence)
        if field is None or item not in sentence.items:
            continue
        cue, owner = sentence.beside(item, 1), sentence.beside(item, -1)
        if cue.is_cue("contains"):
            text = sentence.near(cue, 1)
            text = sentence.beside(text, 1) if text.is_word("word") else text
        elif owner.is_word("their", "its", "the") and sentence.beside(owner, -1).is_word("in"):
            cue, text = EDGE, sentence.beside(owner, -2)
        else:
            continue
        written = text.text if text.kind == "condition" else sentence.written(text)
        is_marked = written[:1].isupper() or sentence.text[: text.start][-1:] in tuple("\"'“‘")
        is_alone = not any(each.kind == "word" and sentence.written(each)[:1].isupper() and each.start
                           for each in (sentence.beside(text, -1), sentence.beside(text, 1)))  # fmt: skip
        if (
            written
            and is_alone
            and (cue is not EDGE or (is_marked and singular(item.text) in ("name", "title")))
        ):
            sentence.settle([item, cue, text], field, "contains", [written])


def _is_quantity(item: Item) -> bool:
    if not item.is_sure_column or (item.field.is_identifier and item.quality < 1):  # "orders", for order_id
        return False
    return item.field.is_numeric or item.part == "hour"


def _read_number(sentence: Sentence, item: Item) -> None:
    if item not in sentence.items:
        return
    used, values = [item], [whole(item.number)]
    operator: Operator = "=="
    before, joint = sentence.near(item, -1), sentence.beside(item, 1)
    second = sentence.beside(joint, 1)
    if second.kind == "number" and (
        joint.is_word("to") or (joint.is_word("and") and before.is_cue("between"))
    ):
        operator, values = "between", [values[0], whole(second.number)]
        used = [*([before] if before.is_cue("between") else []), item, joint, second]
    elif second.kind == "number" and joint.is_word("or", "and"):
        values, used = [values[0], whole(second.number)], [item, joint, second]
    elif before.is_cue(*COMPARISONS):
        operator, used = cast(Operator, before.cue), [before, item]
    elif before.is_cue("highest", "lowest", "which", "what") and not item.ordinal:
        return
    if is_percent := sentence.beside(used[-1], 1).text in ("%", "percent"):
        used.append(sentence.beside(used[-1], 1))

    unit, subject = sentence.beside(used[-1], 1), sentence.near(used[0], -1)
    if unit.is_word("s"):  # a Chinese measure word
        unit = sentence.beside(unit, 1)
    bound = sentence.near(unit, 1) if _is_quantity(unit) or unit.kind == "word" else unit
    bound = unit if unit.kind == "cue" else bound
    if operator == "==" and bound.is_cue("or_more", "or_less"):
        operator, used = ">=" if bound.cue == "or_more" else "<=", [*used, bound]
        unit = sentence.beside(bound, 1) if bound is unit else unit
    field = _subject_of(sentence, subject, unit, operator, item)
    if field is None:
        return
    named = [each for each in (subject, unit) if each.kind == "column" and field in each.fields]
    lead = sentence.near(named[0], -1) if named else EDGE
    is_aggregate = lead.is_cue(*STATISTICS) and sentence.near(lead, -1).kind != "cue" and named[0] is subject
    if operator != "==" and (is_aggregate or sentence.near(used[-1], 1).text == "in total"):
        return  # a test on groups, not on rows
    scale = item.number / float(item.text.replace(",", "")) if item.number and item.text[-1].isdigit() else 1
    if scale >= 1000 and field.lies_within(float("-inf"), item.number / scale * 100) and len(values) == 1:
        values, words = [whole(item.number / scale)], f"{scale:,.0f}"
        sentence.assumptions.append(
            (f"{field.name} is taken to be in units of {words}.", f"{field.name} 的单位按 {words} 理解。")
        )
    if subject.implied and subject.kind == "word":
        used.append(subject)  # the "length" of "longer than 5 minutes"
    if is_percent and field.lies_within(-1, 1):
        values = [round(value / 100, 10) for value in values]
    if named and named[0] is subject and lead.is_cue(*STATISTICS) and len(named) == 1:
        named = []  # "the average price above 100" names the measure too
    sentence.settle([*used, *named], field, operator, list(values), "hour" if field.is_date else "")


def _subject_of(
    sentence: Sentence, subject: Item, unit: Item, operator: Operator, number: Item
) -> Field | None:
    """The column that a number is about."""
    if operator == "==":
        is_code = (
            sentence.text[: number.start][-1:].isalpha() and sentence.text[: number.start][-1:].isascii()
        )
        stands_close = sentence.beside(number, -1) is subject or sentence.beside(number, -2) is subject
        for each in (unit, subject if stands_close and not number.ordinal else EDGE):
            if _is_quantity(each) and not is_code and _may_hold(each, number):
                return each.field
        return None
    if _is_quantity(unit) and not (
        _is_quantity(subject) and subject.implied is False and unit.quality <= PARTIAL
    ):
        is_next_measure = _is_quantity(subject) and subject.field is not unit.field and unit.is_measure
        if not is_next_measure or subject.implied or sentence.near(subject, -1).is_cue(*STATISTICS):
            return unit.field
    if unit.kind == "column" and not unit.part and not _is_quantity(subject):
        return None  # "more than 10 hotels" counts rows
    earlier = sentence.near(subject, -1) if subject.is_word("and", "but") else EDGE
    if earlier.condition and earlier.condition.operator in COMPARISONS and earlier.field.is_measure:
        return earlier.field
    words = sentence.written(subject) if subject.kind == "condition" else subject.text
    is_person = among(singular(words.casefold()), "people")
    ages = [field for field in sentence.fields if field.meanings == {"age"} and field.is_numeric]
    if _is_quantity(subject):
        return subject.field
    is_bare = not unit.is_row_word and (is_person or subject.kind == "condition")
    return ages[0] if ages and is_bare and number.number < 120 else None


def _may_hold(column: Item, number: Item) -> bool:
    field = column.field
    if field.is_date:
        return True
    is_outside = field.lies_within(float("-inf"), number.number - 1e-9) or field.lies_within(
        number.number + 1e-9, float("inf")
    )
    return not is_outside and (not number.ordinal or field.column.distinct <= 12)


def _read_comparison(sentence: Sentence, cue: Item) -> None:
    """One column against another, or against its own average."""
    left, right = sentence.near(cue, -1), sentence.near(cue, 1)
    used = [cue, right]
    if right.is_cue("mean", "median"):
        after = sentence.near(right, 1)
        named = [each for each in (left, after) if each.is_sure_column and each.is_measure]
        if named and all(each.field is named[0].field for each in named):
            settled = sentence.settle([*used, *named], named[0].field, cast(Operator, cue.cue), [])
            if settled.condition:
                settled.condition.statistic = right.cue
    elif (
        all(each.is_sure_column and each.is_measure for each in (left, right))
        and left.field is not right.field
    ):
        if not sentence.near(left, -1).is_cue(*STATISTICS):
            settled = sentence.settle([left, *used], left.field, cast(Operator, cue.cue), [])
            if settled.condition:
                settled.condition.other = right.field.name


def _read_first_or_last(sentence: Sentence, cue: Item) -> None:
    """The rows of the earliest or latest date, where something is measured on it."""
    statistic = {"earliest": "min", "first": "min", "latest": "max", "last": "max"}.get(cue.cue or cue.text)
    column = sentence.near(cue, 1)
    if not statistic or not column.is_sure_column or sentence.beside(column, 1).is_word("of"):
        return
    is_dated = (column.field.is_date and column.part in ("", "date")) or column.field.is_year
    if is_dated and (sentence.cues("count") or any(item.is_measure for item in sentence.items)):
        part: DatePart = "date" if column.field.column.type == "datetime" else ""
        settled = sentence.settle([cue, column], column.field, "==", [], part)
        settled.is_period = True
        if settled.condition:
            settled.condition.statistic = statistic


def _read_missing(sentence: Sentence, cue: Item) -> None:
    after = sentence.near(cue, 1)
    column = after if after.kind == "column" else sentence.near(cue, -1)
    if column.is_sure_column and not sentence.near(column, 1).is_word("and", "or"):
        sentence.settle([cue, column], column.field, "missing", [])


def _negation_before(sentence: Sentence, item: Item) -> Item:
    before = sentence.near(item, -1)
    return before if before.kind == "word" and among(before.text, "negations") else EDGE


def _read_flag(sentence: Sentence, item: Item) -> None:
    before, after = sentence.near(item, -1), sentence.beside(item, 1)
    is_subject = (
        before.is_cue("by", "per", "between", "which", "breakdown")
        or sentence.beside(item, -1).is_cue(*STATISTICS)
        or after.is_cue("rate")
        or after.is_word("status", "column")
        or bool(sentence.cues("correlation") and len(sentence.each("column")) <= 2)
    )
    if item.field.flag and not is_subject and (item.quality > PARTIAL or len(item.field.meanings) <= 2):
        negation = _negation_before(sentence, item)
        if sentence.near(item, 1).is_word("no") and sentence.near(sentence.near(item, 1), 1).kind != "column":
            negation = sentence.near(item, 1)
        settled = sentence.settle([item, negation], item.field, "==", [item.field.flag[negation is not EDGE]])
        settled.quality = item.quality


def _read_opposite_flag(sentence: Sentence, item: Item) -> None:
    """ "Unmarried", where a column says "married"."""
    for field in sentence.fields if item.text.startswith("un") else ():
        if field.meanings - {"is"} == {item.text[2:]} and field.flag and item in sentence.items:
            sentence.settle([item], field, "==", [field.flag[1]])


def _read_presence(sentence: Sentence, item: Item) -> None:
    """ "No children" is zero of them, "no age recorded" is a missing value, "with children" is some."""
    negation, field = _negation_before(sentence, item), item.field
    has_zero = field.is_numeric and field.column.minimum == 0
    after = sentence.beside(item, 1)
    if negation is EDGE:
        owner = sentence.beside(item, -1)
        owner = sentence.beside(owner, -1) if owner.is_word("a", "any") else owner
        is_had = owner.is_word("with", "have", "has", "had") and sentence.near(item, 1).kind not in (
            "cue",
            "number",
        )
        if is_had and among(after.text, "unrecorded"):
            sentence.settle([item], field, "present", [])
        elif is_had and has_zero and not sentence.cues("correlation", "compare"):
            sentence.settle([item], field, ">", [0])
        return
    if not has_zero and not field.column.missing:
        return
    is_zero = has_zero and not (field.column.missing and among(after.text, "unrecorded"))
    joint = sentence.near(item, 1)
    following = sentence.near(joint, 1)
    sentence.settle([negation, item], field, "==" if is_zero else "missing", [0] if is_zero else [])
    if joint.is_word(",", "or", "nor") and following.kind == "column":
        joint.text = "no"  # the negation carries along a list


def _merge_alternatives(sentence: Sentence) -> None:
    """Two values of one column cannot both hold, so they are alternatives, or the ends of a range."""
    earlier: dict[tuple[str, str], Item] = {}
    for item in sentence.each("condition"):
        condition = item.condition
        if (
            not condition
            or not condition.values
            or condition.operator != "=="
            or _negation_before(sentence, item) is not EDGE
        ):
            continue
        first = earlier.setdefault((condition.column, condition.part), item)
        if first is item or not first.condition or first.condition.operator != "==":
            continue
        if type(first.condition.values[0]) is not type(condition.values[0]):
            year, dash, _ = str(condition.values[0]).partition("-")  # "from March to May 2024"
            if not dash or not isinstance(first.condition.values[0], int):
                continue
            first.condition.values = [f"{year}-{value:02}" for value in first.condition.values]
        between = sentence.items[sentence.items.index(first) + 1 : sentence.items.index(item)]
        if any(each.is_word("?", ".", ";") or each.is_cue("what", "count", "which") for each in between):
            earlier[condition.column, condition.part] = item
            continue
        opener = sentence.near(first, -1)
        is_range = any(each.is_word("to", "through") for each in between[:1]) or not between
        if item.is_period and (opener.is_cue("between") or is_range) and condition.part != "weekday":
            first.condition.operator = "between"
        first.condition.values += [value for value in condition.values if value not in first.condition.values]
        first.condition.words = f"{first.condition.words}, {condition.words}"
        if item.is_period and opener.is_cue("between"):
            sentence.remove(opener)
        first.text = f"{first.text}\n{item.text}".strip()
        sentence.remove(item, *(each for each in between if each.is_word("and", "or", ",", "through")))


def _read_negation(sentence: Sentence, item: Item) -> None:
    before = sentence.near(item, -1)
    negation = before if before.is_cue("except") else _negation_before(sentence, item)
    if negation is EDGE or not item.condition:
        return
    if opposite := _OPPOSITES.get(item.condition.operator):
        item.condition.operator = opposite
        item.condition.words = sentence.written(negation, item)
        sentence.remove(negation)
    else:
        item.fields = item.fields * 2  # no longer sure
