"""Tables with several dates: which one a verb speaks of, and how two of them are compared."""

from typing import cast

from agent.workflow.meaning import Measure, Operator
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.sentence import COMPARISONS, EDGE, Item, Sentence, whole
from agent.workflow.understanding.words import singular, stem

_OTHER_UNITS = ("minutes", "hours", "weeks", "months", "years")
_ORDERS: dict[str, Operator] = {"after": ">", "later": ">", "past": ">", "before": "<", "earlier": "<"}


def read_events(sentence: Sentence) -> None:
    dates = [field for field in sentence.fields if field.is_date and field.days]
    if len(dates) > 1:
        for joint in [item for item in sentence.each("word") if item.text in _ORDERS]:
            _one_after_another(sentence, joint, dates)
        _days_between(sentence, dates)


def dated_by(item: Item, dates: list[Field]) -> list[Field]:
    """The columns that say when it happened. "Orders" are things, and "ordering" is an event."""
    if item.is_sure_column and item.field in dates:
        return item.fields
    word = item.text.casefold()
    if item.kind in ("cue", "number") or item.part or (word.endswith("s") and word != singular(word)):
        return []
    if item.is_filler and not word.endswith("ed"):
        return []
    names = {stem(each) for each in (word, *lexicon().events.get(word, []))}
    return [field for field in dates if names & set(map(stem, field.meanings - {"date"}))]


def date_of_verb(sentence: Sentence, period: Item) -> Field | None:
    """In "cancelled in 2023", the date of cancelling."""
    lead = sentence.beside(period, -1)
    while lead.is_word("the", "of") or (lead.part and not lead.is_period):
        lead = sentence.beside(lead, -1)
    if not (lead.is_word("in", "on", "during", "since", "before", "after", "from") or lead.is_cue("between")):
        return None
    verb = sentence.beside(lead, -1)
    dates = dated_by(verb, [field for field in sentence.fields if field.is_date and field.days])
    is_verb = verb.text.casefold().endswith("ed") or verb.text.casefold() in lexicon().events
    is_denied = among(sentence.near(verb, -1).text, "negations")
    return dates[0] if len(dates) == 1 and is_verb and not is_denied else None


def _one_after_another(sentence: Sentence, joint: Item, dates: list[Field]) -> None:
    """ "Paid after the due date", "reported more than 14 days after the loss"."""
    than = sentence.beside(joint, 1) if sentence.beside(joint, 1).is_word("than") else EDGE
    other = sentence.near(joint if than is EDGE else than, 1)
    unit, number, sign = (sentence.beside(joint, -step) for step in (1, 2, 3))
    has_limit = unit.text == "days" and number.kind == "number"
    limit = [sign, number, unit] if has_limit else []
    if has_limit and not (sign.is_cue(*COMPARISONS) or sign.is_word("within")):
        return
    event = sentence.beside(limit[0] if limit else joint, -1)
    while (event.is_filler or event.is_word("that")) and not dated_by(event, dates):
        event = sentence.beside(event, -1)
    ends = [*dated_by(event, dates), *dated_by(other, dates)]
    if len(ends) != 2 or ends[0] is ends[1] or not dated_by(event, dates) or not dated_by(other, dates):
        return
    used = [event, *limit, joint, than, other]
    if not limit:
        is_alike = ends[0].column.type == ends[1].column.type  # noon on the due date is not after it
        if is_alike and (test := sentence.settle(used, ends[0], _ORDERS[joint.text], []).condition):
            test.other = ends[1].name
        return
    later, earlier = ends if _ORDERS[joint.text] == ">" else reversed(ends)
    operator = cast(Operator, sign.cue or "<=")
    may_be_negative = _middle(later) < _middle(earlier) or any(each.is_about("deadlines") for each in ends)
    if operator in ("<", "<=") and may_be_negative:
        return  # every row that is the other way round would pass
    if test := sentence.settle(used, later, operator, [whole(number.number)]).condition:
        test.formula = Measure(column=later.name, operator="-", second=earlier.name, in_days=True)


def _days_between(sentence: Sentence, dates: list[Field]) -> None:
    """ "How many days pass between ordering and shipping", "the length of stay"."""
    days = [item for item in sentence.each("column") if item.part == "date" and item.text == "days"]
    words = [item for item in sentence.each("word") if among(item.text, "spanning")]
    if any(item.is_measure for item in sentence.items):
        return
    events = {item: dated_by(item, dates) for item in sentence.items if item.kind in ("column", "word")}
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
    if (kind := sentence.beside(span, -1)).is_word("calendar"):
        sentence.remove(kind)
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


def _middle(dates: Field) -> int:
    return sum(day.toordinal() for day in dates.days or ())
