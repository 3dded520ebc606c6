"""Conditions that compare a column with something in the data, and not with a number."""

from typing import cast

from agent.workflow.meaning import Operator
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.sentence import EDGE, STATISTICS, Item, Sentence


def _names_one_row(item: Item) -> bool:
    condition, column = item.condition, item.fields[0].column if item.fields else None
    if not condition or not column or len(condition.values) != 1 or condition.operator != "==":
        return False
    return not condition.part and column.distinct == item.field.table.rows


def _counterpart(sentence: Sentence, left: Item, right: Item) -> Field | None:
    """In "longer than planned", `actual_days`: the one column named as `planned_days` is, but for a word."""
    if any(item.is_sure_column and item.is_measure and item is not right for item in sentence.items):
        return None
    words = set(right.field.words)
    twins = [
        field
        for field in sentence.fields
        if field.is_measure and len(field.words) == len(words) > 1 and len(words - set(field.words)) == 1
    ]
    twins = [field for field in twins if field.is_about("actuals") and right.field.is_about("plans")]
    is_counted = sentence.items[0].text in ("how many", "on", "in") or sentence.cues("share", "fraction")
    return twins[0] if len(twins) == 1 and is_counted and not left.is_cue("count", "how_much") else None


def read_comparison(sentence: Sentence, cue: Item) -> None:
    """One column against another, against its own average, or against its value in a named row."""
    left, right, used = sentence.near(cue, -1), sentence.near(cue, 1), [cue]
    operator = cast(Operator, {"higher": ">", "lower": "<"}.get(cue.cue, cue.cue))
    if cue.is_cue("higher", "lower"):  # "more wins than losses"
        left, than = (left, right) if right.is_word("than") else (right, sentence.near(right, 1))
        counter = sentence.beside(cue, -1)
        if not than.is_word("than") or counter.is_cue("count", "how_much"):
            return
        right, used = sentence.near(than, 1), [cue, than]
    if cue.text == "over" and sentence.beside(cue, 1).is_word("all"):
        return  # "all clicks over all views" divides
    used.append(right)
    if right.is_cue("mean", "median"):
        after = sentence.near(right, 1)
        named = [each for each in (left, after) if each.is_sure_column and each.is_measure]
        if named and all(each.field is named[0].field for each in named):
            settled = sentence.settle([*used, *named], named[0].field, operator, [])
            if settled.condition:
                settled.condition.statistic = right.cue
    elif (
        _names_one_row(right)
        and not left.derived
        and left.is_sure_column
        and left.is_measure
        and sentence.cues("count", "which")
    ):
        settled = sentence.settle([left, *used], left.field, operator, [])
        if settled.condition:
            settled.condition.anchor = right.condition
    elif right.is_sure_column and right.is_measure and (twin := _counterpart(sentence, left, right)):
        settled = sentence.settle([*used, left if left.implied else EDGE], twin, operator, [])
        if settled.condition:
            settled.condition.other = right.field.name
    elif all(each.is_sure_column and each.is_measure for each in (left, right)):
        is_of_rows = left.field is not right.field and not sentence.near(left, -1).is_cue(*STATISTICS)
        is_of_rows &= not (left.implied and left.quality < 0.8)  # "longer than promised"
        settled = sentence.settle([left, *used], left.field, operator, []) if is_of_rows else EDGE
        if settled.condition:
            settled.condition.other = right.field.name
