"""Finds the conditions that a question puts on rows: comparisons, yes-or-no columns, absence, text."""

from dataclasses import replace
from typing import cast

from agent.workflow.meaning import DatePart, Operator, Value
from agent.workflow.understanding.columns import PARTIAL
from agent.workflow.understanding.comparisons import read_number
from agent.workflow.understanding.contrasts import read_comparison
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.idioms import read_idiom
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import COMPARISONS, EDGE, STATISTICS, Item, Sentence
from agent.workflow.understanding.words import means_people, root, singular, stem

_OPPOSITES: dict[Operator, Operator] = {
    "==": "!=",
    ">": "<=",
    ">=": "<",
    "<": ">=",
    "<=": ">",
    "missing": "present",
}


def read_conditions(sentence: Sentence) -> None:
    _read_text(sentence)
    for item in list(sentence.items):
        read_idiom(sentence, item)
    for item in sentence.each("number"):
        read_number(sentence, item)
    for item in sentence.cues(*COMPARISONS, "higher", "lower"):
        read_comparison(sentence, item)
    for item in list(sentence.items):
        _read_first_or_last(sentence, item)
    for item in sentence.cues("highest", "lowest"):
        _read_extreme(sentence, item)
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
        item.is_universal = bool(item.condition and item.condition.words.casefold().startswith("never"))
        _drop_what_it_defines(sentence, item)
        _drop_inclusion(sentence, item)


def _drop_inclusion(sentence: Sentence, item: Item) -> None:
    """ "Including cancelled ones" leaves the rows as they are."""
    before, after = sentence.near(item, -1), sentence.beside(item, 1)
    is_added = "included" in (after.text, sentence.beside(item, 2).text)
    if before.is_word("including", "counting") or (before.is_word(",") and is_added):
        sentence.remove(item, before, after if after.is_word("ones") else EDGE)
    elif before.is_word(",", "whether") and after.is_word("or") and sentence.beside(after, 1).is_word("not"):
        sentence.remove(item, before, after, sentence.beside(after, 1))


def _drop_what_it_defines(sentence: Sentence, item: Item) -> None:
    """In "overdue (days above 30)", the brackets say all that the word before them means."""
    term = sentence.beside(item, -1)
    if term.kind == "word" and sentence.text[term.end : item.start].strip() in ("(", "（"):
        lead = sentence.beside(term, -1)
        sentence.remove(term, lead if lead.is_cue(*COMPARISONS) else EDGE)


def label_field(sentence: Sentence) -> Field | None:
    """The column that says who or what a row is."""
    texts = [field for field in sentence.fields if field.column.type == "text"]
    named = [field for field in texts if field.meanings & {"name", "title"}]
    named = [field for field in named if field.column.distinct >= min(5, field.table.rows / 2)]
    unique = [field for field in texts if field.names_rows and not field.is_identifier]
    return max(named or unique[: len(unique) == 1], key=lambda field: field.column.distinct, default=None)


def person_field(sentence: Sentence) -> Field | None:
    """The column that answers "who"."""
    label = label_field(sentence)
    texts = [field for field in sentence.fields if field.column.type == "text" and not field.flag]
    roles = [field for field in texts if field.is_about("roles") or among(field.name.casefold(), "people")]
    roles = roles or [field for field in texts if means_people(field.name)]
    return roles[0] if len(roles) == 1 and (label is None or "name" not in label.meanings) else label


def _read_text(sentence: Sentence) -> None:
    """ "Smith in their name", and "whose name contains Smith"."""
    for item in list(sentence.items):
        is_text = item.is_sure_column and item.field.column.type == "text"
        field = item.field if is_text and item.text != "name" else None
        if singular(item.text) in ("name", "title") and item.kind != "condition":
            owners = [each.field for each in sentence.each("column") if each.field.column.type == "text"]
            beside = [each for each in sentence.beside(item, -1).fields if each in owners]  # "vendor name"
            field = next(iter(beside), None) or label_field(sentence) or next(iter(owners), None)
        if field is None or item not in sentence.items:
            continue
        cue, owner = sentence.beside(item, 1), sentence.beside(item, -1)
        cue = sentence.beside(cue, 1) if cue.is_word("that", "name", "names") else cue
        owner = sentence.beside(owner, -1) if item.text in ("name", "title") and owner.fields else owner
        if cue.is_cue("contains", "startswith", "endswith"):
            text = sentence.beside(cue, 1)
            while text.is_word("the", "word", "letter"):
                text = sentence.beside(text, 1)
            sentence.remove(*(e for e in sentence.each("word") if cue.end <= e.start < text.start))
        elif owner.is_word("their", "its", "the") and sentence.beside(owner, -1).is_word("in"):
            text = sentence.beside(owner, -2)
            if text.is_word("somewhere", "anywhere"):
                text, aside = sentence.beside(text, -1), text
                sentence.remove(aside)
            cue = sentence.near(text, -1) if sentence.near(text, -1).is_cue("contains") else EDGE
        else:
            continue
        written = text.text if text.kind == "condition" else sentence.written(text)
        is_marked = written[:1].isupper() or sentence.text[: text.start][-1:] in tuple("\"'“‘")
        is_marked |= text.is_open_word and sentence.beside(text, -1).is_word("have", "has", "with")
        neighbours = [each for each in (sentence.beside(text, -1), sentence.beside(text, 1)) if each.start]
        is_alone = not any(
            each.kind == "word" and sentence.written(each)[:1].isupper() for each in neighbours
        )
        is_searched = cue is not EDGE or (is_marked and singular(item.text) in ("name", "title"))
        if written and is_alone and is_searched:
            sentence.settle([item, cue, text], field, cast(Operator, cue.cue or "contains"), [written])


def _read_first_or_last(sentence: Sentence, cue: Item) -> None:
    """The rows of the earliest or latest date, where something is measured on it."""
    statistic = {"earliest": "min", "first": "min", "latest": "max", "last": "max"}.get(cue.cue or cue.text)
    column = sentence.near(cue, 1)
    if not statistic or sentence.cues("rise", "drop", "difference"):
        return
    is_thing = column.is_open_word or (column.is_sure_column and not column.field.is_numeric)
    is_thing &= not any(field.is_date for field in column.fields) or column.quality <= PARTIAL
    if cue.kind == "cue" and is_thing and (timeline := sentence.timeline):  # "the newest model"
        is_dated = any(item.fields == [timeline] for item in sentence.each("column"))
        if not is_dated and not sentence.cues("when") and sentence.beside(cue, -1).kind != "number":
            _settle_end(sentence, [cue], timeline, statistic)
            return
    if not column.is_sure_column:
        return
    if any(item.is_word("and", "to") for item in (sentence.near(cue, -1), sentence.near(column, 1))):
        return  # "between the first and last date"
    if sentence.beside(column, 1).is_word("of") and not sentence.near(column, 1).is_period:
        return
    is_figure = column.is_measure and (cue.kind == "cue" or sentence.near(cue, -1).is_cue("what"))
    if is_figure and (field := sentence.timeline):  # "the latest price"
        is_one_series = field.names_rows or any(item.text for item in sentence.each("condition"))
        if is_one_series:
            _settle_end(sentence, [cue], field, statistic)
            if column.field.column.missing:  # the latest that was recorded
                sentence.items.append(recorded := replace(column))
                sentence.settle([recorded], column.field, "present", [])
        return
    is_dated = (column.field.is_date and column.part in ("", "date")) or column.field.is_year
    if is_dated and (sentence.cues("count") or any(item.is_measure for item in sentence.items)):
        part: DatePart = "date" if column.field.column.type == "datetime" else ""
        _settle_end(sentence, [cue, column], column.field, statistic, part)


def _read_extreme(sentence: Sentence, cue: Item) -> None:
    """ "How many reviews gave the lowest rating"."""
    first, column = sentence.items[0], sentence.beside(cue, 1)
    is_counted = first.text == "how many" and sentence.beside(cue, -1).is_word("the") and not column.implied
    is_alone = [item for item in sentence.items if item.is_measure] == [column] and column.is_sure_column
    if is_counted and is_alone and not any(item.is_word("does", "did", "do") for item in sentence.items):
        head = sentence.beside(first, 1)
        if head.kind == "word" or (head.is_sure_column and head.field.names_rows):
            settled = sentence.settle([cue, column], column.field, "==", [])
            if settled.condition:
                settled.condition.statistic = "max" if cue.cue == "highest" else "min"


def _settle_end(sentence: Sentence, used: list[Item], dates: Field, end: str, part: DatePart = "") -> None:
    settled = sentence.settle(used, dates, "==", [], part)
    settled.is_period = True
    if settled.condition:
        settled.condition.statistic = end


def _read_missing(sentence: Sentence, cue: Item) -> None:
    after = sentence.near(cue, 1)
    column = after if after.kind == "column" else sentence.near(cue, -1)
    if column.is_measure and cue.text == "empty" and sentence.beside(column, -1).is_cue("count"):
        return  # "how many seats were empty"
    if column.is_sure_column and not sentence.near(column, 1).is_word("and", "or"):
        spelt: list[Value] = [str(v) for v in column.field.column.values if str(v).casefold() == cue.text]
        is_value = bool(spelt) and cue.text != "missing"  # a column may say "unknown" in so many words
        sentence.settle([cue, column], column.field, "==" if is_value else "missing", spelt * is_value)


def _negation_before(sentence: Sentence, item: Item) -> Item:
    after = sentence.beside(item, 1)
    before = after if item.start < after.start < item.end else sentence.near(item, -1)  # "stole no bases"
    return before if before.kind == "word" and among(before.text, "negations") else EDGE


def _read_flag(sentence: Sentence, item: Item) -> None:
    before, after = sentence.near(item, -1), sentence.beside(item, 1)
    is_subject = (
        before.is_cue("by", "per", "between", "breakdown")
        or (before.is_cue("which") and not (after.is_sure_column or sentence.names_the_rows(after)))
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
    word = singular(item.text)
    opposites = [word[2:]] if word.startswith("un") else lexicon().opposites.get(word, [])
    for field in sentence.fields if opposites else ():
        name = "".join(word for word in field.words if word != "is")
        is_opposite = any(root(name) == root(each) or stem(name) == stem(each) for each in opposites)
        if is_opposite and field.flag and item in sentence.items:
            sentence.settle([item], field, "==", [field.flag[1]])


def _read_presence(sentence: Sentence, item: Item) -> None:
    """ "No children" is zero of them, "no age recorded" is a missing value, "with children" is some."""
    negation, field = _negation_before(sentence, item), item.field
    has_zero = (field.is_numeric and field.column.minimum == 0) or "0" in field.bands
    zero = "0" if field.bands else 0
    after = sentence.beside(item, 1)
    if negation is EDGE:
        owner = sentence.beside(item, -1)
        owner = sentence.beside(owner, -1) if owner.is_word("a", "an", "any") else owner
        is_had = owner.kind == "word" and among(owner.text, "having")
        is_had &= sentence.near(item, 1).kind not in ("cue", "number")
        is_optional = field.column.missing and not has_zero and owner is not sentence.beside(item, -1)
        is_optional = is_optional and (not field.is_numeric or after.text in ("?", ""))
        is_had |= (
            owner.is_word("is", "was") and among(after.text, "unrecorded") and bool(field.column.missing)
        )
        is_had |= item.is_dated_event and item.text.endswith("ed") and owner.is_word("have", "has")
        is_optional = is_optional or (
            item.is_dated_event and field.column.missing and after.text in ("?", "")
        )
        is_had &= not sentence.cues("what") or bool(sentence.cues("share", "fraction")) or owner.text != "is"
        if is_had and (among(after.text, "unrecorded") or is_optional):
            sentence.settle([item], field, "present", [])
        elif is_had and has_zero and item.quality > PARTIAL and not sentence.cues("correlation", "compare"):
            others: list[Value] = sorted(set(field.bands) - {"0"})
            sentence.settle([item], field, "==" if others else ">", others or [0])
        return
    is_always_there = field.column.type != "text" or negation.text in ("not", "never")
    if not has_zero and not field.column.missing and is_always_there:
        return
    is_zero = has_zero and not (field.column.missing and among(after.text, "unrecorded"))
    joint = sentence.near(item, 1)
    following = sentence.near(joint, 1)
    sentence.settle([negation, item], field, "==" if is_zero else "missing", [zero] if is_zero else [])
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
        is_joined = any(each.kind == "cue" or among(each.text, "joints") for each in between)
        if item.is_period and between and not is_joined and sum(f.is_date for f in sentence.fields) > 1:
            item.fields = item.fields * 2  # "closed in 2023, were from 2022": no longer sure of the column
            continue
        opener = sentence.near(first, -1)
        is_range = any(each.is_word("to", "through") for each in between[:1]) or not between
        if item.is_period and (opener.is_cue("between") or is_range) and condition.part != "weekday":
            first.condition.operator = "between"
        first.condition.values += [value for value in condition.values if value not in first.condition.values]
        first.condition.words = f"{first.condition.words}, {condition.words}"
        if item.is_period and opener.is_cue("between"):
            sentence.remove(opener)
        first.joins_two = True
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
