"""Requests that set one part of the rows against another: differences and shares."""

from agent.workflow.meaning import Condition, Measure, Request
from agent.workflow.understanding.clause import Clause, key_of
from agent.workflow.understanding.lexicon import among
from agent.workflow.understanding.measuring import measured, take_rate
from agent.workflow.understanding.sentence import EDGE, Item
from agent.workflow.understanding.words import singular


def sides_of(item: Item, latest_first: bool = True) -> list[Condition]:
    """A condition with two values, as one for each."""
    pair = item.condition
    if not pair or len(pair.values) != 2 or pair.operator not in ("==", "between"):
        return []
    if pair.part == "date" and not item.joins_two:  # one stretch, such as "last quarter"
        return []
    sides = [pair.model_copy(update={"operator": "==", "values": [value]}) for value in pair.values]
    if (item.is_period or pair.operator == "between") and latest_first:
        sides.sort(key=lambda side: str(side.values[0]).zfill(8), reverse=True)
    return sides


def difference(clause: Clause) -> Request | None:
    pairs = [item for item in clause.free("condition") if sides_of(item)]
    cue = clause.take("rise", "drop", "ratio", "higher", "lower", ">", "<")
    gap = clause.take("difference")
    is_asked = (
        gap is not EDGE or cue.is_cue("rise", "drop", "ratio") or bool(clause.line.cues("how_much", "count"))
    )
    rest = _against_the_rest(clause)
    pairs = pairs or rest[:1]
    if len(pairs) != 1 or not is_asked or (cue is EDGE and gap is EDGE):
        return None
    if cue.text == "growth" and not (pairs[0].is_period or pairs[0].field.is_numeric):
        return None  # each side has a growth of its own
    counted = clause.line.near(next(iter(clause.line.cues("count")), EDGE), 1)
    if counted.kind == "column" and not counted.is_measure and not counted.part:
        return None  # "how many shops sold more in May than in June"
    sides = sides_of(pairs[0], latest_first=not cue.is_cue("higher", "lower", "ratio", ">", "<"))
    if cue.is_cue("rise", "drop") and not pairs[0].is_period and pairs[0].joins_two:
        sides.reverse()  # "from level 1 to level 3"
    if not sides and (part := pairs[0].condition):
        sides = [part, part.model_copy(update={"operator": "!="})]
    clause.use(*rest, pairs[0], clause.take("between"), clause.take("compare"), clause.take("count"))
    clause.use(*(item for item in clause.free("word") if item.text == "than"))
    clause.use(
        *(item for item in clause.line.cues("by") if clause.line.beside(item, 1).is_cue("what", "how_much"))
    )
    request = Request(kind="difference")
    is_in_points = any(item.is_word("points") for item in clause.line.items)
    is_relative = clause.take("share") is not EDGE and not is_in_points
    if clause.line.cues("rate") and not clause.measures() and (outcome := take_rate(clause)):
        request.subsets = [*(reversed(sides) if cue.is_cue("drop", "lower", "<") else sides), outcome]
        return None if is_relative or cue.cue == "ratio" else request
    if is_relative:
        request.relation = "fall" if cue.is_cue("drop") else "percent"
    elif cue.cue == "ratio":
        request.relation = "ratio"
    elif cue.is_cue("drop", "lower", "<"):
        sides.reverse()
    if measured(clause, request) is None or request.subsets or len(request.statistics) > 1:
        return None
    request.subsets = sides
    return request


def _against_the_rest(clause: Clause) -> list[Item]:
    """The one condition of "members than everyone else", and the words that stand for its other side."""
    tests = [item for item in clause.free("condition") if item.condition and item.condition.operator == "=="]
    for joint in (item for item in clause.line.items if item.is_word("than", "and")):
        other = clause.line.near(joint, 1)
        if len(tests) == 1 and other.is_word("rest", "others", "other", "everyone", "non"):
            tail = clause.line.beside(other, 1)
            return [tests[0], other, tail if tail.is_open_word else EDGE]
    return []


def share(clause: Clause) -> Request | None:
    rate = take_rate(clause) if clause.line.cues("rate") else None
    cue = clause.take("share", "fraction")
    if rate:
        return Request(kind="share", subsets=[rate])
    if cue is EDGE:
        return None
    request = Request(kind="share", percent=cue.cue == "share" or clause.take("share") is not EDGE)
    clause.take("share")  # "what share, in percent"
    clause.take("sum")
    items = clause.measures()
    head = clause.line.near(cue, 1)
    is_of_rows = head.is_row_word or (head.kind == "column" and not head.is_measure)
    is_things = head.is_open_word and head.text != singular(head.text) and not among(head.text, "dealings")
    is_of_rows |= is_things and not clause.line.beside(head, 1).is_measure  # but not "homes sold"
    if is_of_rows and all(among(item.text, "dealings") for item in items):  # "what share of guests paid"
        clause.use(*items)
        items = []
    tests = clause.line.each("condition")
    is_split = any(item.start < test.start < item.end for item in items for test in tests)
    is_split |= any(item.start < other.start < item.end for item in items for other in clause.line.items)
    if is_split or (items and is_of_rows and not clause.line.beside(head, 1).is_measure):
        return None  # the measure is not what is shared out
    fields = list(dict.fromkeys(item.field for item in items))
    if len({field.is_percentage for field in fields}) > 1:
        return None  # a percentage is no part of an amount
    if len(items) == len(fields) == 2 and clause.precedes(items[0], cue) and clause.precedes(cue, items[1]):
        if not all(item.is_sure_column for item in items) or not clause.line.beside(cue, 1).is_word("of"):
            return None
        clause.use(*items, clause.take("sum"))  # "tips are what percentage of bills"
        request.measure = Measure(column=fields[0].name, operator="/", second=fields[1].name)
        return request
    if (
        len(fields) == 2
        and all(item.is_sure_column for item in items)
        and _verb_between(clause, items[0], items[-1])
    ):
        clause.use(*items)
        request.measure = Measure(column=fields[1].name, operator="/", second=fields[0].name)
        return request
    request.measure = clause.take_measure()
    if groups := clause.take_groups():
        request.keys = [key_of(item) for item in groups]
        is_rate = any(not item.is_period for item in clause.free("condition"))
        return None if is_rate else request
    parts = _parts_of_share(clause, cue)
    last = next((item for item in reversed(clause.line.items) if item.text not in "?." or item.fields), EDGE)
    if last.is_open_word and clause.line.beside(last, -1).is_word("are", "were", "is", "was"):
        return None  # the part is what was not understood
    if items and all(item.is_period for item in parts):
        is_rate = items[0].field.is_percentage or not items[0].field.is_additive
        if is_rate or clause.precedes(items[0], cue):
            return None  # "the turnout percentage in 2020" is a column's own value
    clause.use(*parts)
    request.subsets = [item.condition for item in parts if item.condition]
    return request if parts else None


def _verb_between(clause: Clause, first: Item, second: Item) -> bool:
    items = clause.line.items
    return any(among(item.text, "verbs") for item in items[items.index(first) : items.index(second)])


def _parts_of_share(clause: Clause, cue: Item) -> list[Item]:
    """In "what share of women are managers", women are the whole and managers the part."""
    items = clause.free("condition")
    items = [item for item in items if not clause.line.near(item, -1).is_cue("among")]
    items = [item for item in items if not item.is_period] or items[-1:]
    if len(items) <= 1:
        return items
    later = [item for item in items if clause.precedes(cue, item)]
    if predicates := [item for item in later if _verb_between(clause, cue, item)]:
        return predicates
    placed = [item for item in later if clause.line.beside(item, -1).is_word("in", "for", "at", "from")]
    flags = [item for item in later if item.field.flag]
    rest = [item for item in later if item not in placed]
    return rest if len(rest) == 1 else flags[-1:] or items[-1:]
