"""Arithmetic between two columns, brought to one form: a column, a word such as "plus", and a column."""

from itertools import pairwise

from agent.workflow.meaning import Measure
from agent.workflow.understanding.sentence import EDGE, STATISTICS, Item, Sentence

_SIGNS = {"plus": "+", "minus": "-", "times": "*", "divided": "/", "per": "/"}
_ASIDES = ("the", "its", "their", "number of", "from", "between", "points", ",")
_JOINING = ("combined", "altogether", "together", "add up", "sum")


def formula(first: Item, joint: Item, second: Item) -> Measure | None:
    if joint.text not in _SIGNS or not all(
        each.is_sure_column and each.is_measure and not each.derived for each in (first, second)
    ):
        return None
    names = {"column": first.field.name, "second": second.field.name}
    return Measure.model_validate({**names, "operator": _SIGNS[joint.text]})


def read_formulas(sentence: Sentence) -> None:
    measures = [item for item in sentence.items if item.is_sure_column and item.is_measure]
    for first, second in pairwise(measures):
        if first.field is not second.field and first in sentence.items:
            _read_pair(sentence, first, second)


def _read_pair(sentence: Sentence, first: Item, second: Item) -> None:
    between = sentence.items[sentence.items.index(first) + 1 : sentence.items.index(second)]
    changes = sentence.cues("rise", "drop", "difference")
    words = [item.text for item in between if item.text not in _ASIDES and item not in changes]
    lead, tail = sentence.near(first, -1), sentence.beside(second, 1)
    has_extreme = bool(sentence.cues("highest", "lowest"))
    has_between = any(item.is_cue("between") for item in (lead, *between))
    statistics = sentence.cues(*STATISTICS)

    def join(left: Item, word: str, right: Item, *spent: Item) -> None:
        place = sentence.items.index(first)
        joined = [left, Item("word", word, first.end, second.start), right]
        sentence.items[place : place + len(between) + 2] = joined
        sentence.remove(*spent)

    if words in (["divided", "by"], ["multiplied", "by"], ["x"]):
        join(first, "divided" if words[0] == "divided" else "times", second)
    elif words == ["minus", "total"] and not (first.field.column.missing or second.field.column.missing):
        join(first, "minus", second)
    elif words == ["to"] and (ratio := next((e for e in (lead, tail) if e.is_cue("ratio")), None)):
        if has_extreme or any(item.cue != "sum" for item in statistics):  # else it may be of the totals
            join(first, "divided", second, ratio)
    elif words == ["per"] and has_extreme and not statistics:
        join(first, "divided", second)
    elif words == ["and"] and (adder := _adder(lead, sentence.near(second, 1))):
        join(first, "plus", second, adder if len(statistics) > 1 or has_extreme else EDGE)
    elif words == ["and"] and lead.is_cue("between") and (gap := sentence.near(lead, -1)).is_cue("range"):
        join(first, "minus", second, lead, gap)
    elif words in (["to"], ["and"]) and len(changes) == 1:
        is_span = words == ["to"] or (has_between and changes[0].text not in ("gap", "difference"))
        if is_span and not sentence.cues("share"):
            ends = (first, second) if changes[0].cue == "drop" else (second, first)
            join(ends[0], "minus", ends[1], changes[0], lead if lead.is_cue("between") else EDGE)


def _adder(lead: Item, tail: Item) -> Item | None:
    """ "Total a and b" may ask for two totals; "a and b combined" does not."""
    return next((item for item in (tail, lead) if item.is_cue("sum") and item.text in _JOINING), None)
