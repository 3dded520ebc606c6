"""Turns of phrase whose meaning is not that of their words."""

from agent.workflow.meaning import DatePart, Operator
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.sentence import COMPARISONS, EDGE, STATISTICS, Item, Sentence, whole
from agent.workflow.understanding.words import singular

_BOUNDS: dict[str, Operator] = {"before": "<", "after": ">="}  # of hours: 17:20 is after 5 pm
_ARRANGING = ("grouped", "sorted", "ranked", "ordered", "divided", "multiplied", "weighted", "measured")


def recast_cues(sentence: Sentence) -> None:
    """Before conditions are read, gives each cue the sense that its neighbours call for."""
    for item in list(sentence.items):
        if item not in sentence.items:
            continue
        if _is_mere_grammar(sentence, item):
            item.kind, item.cue, item.text = "word", "", "of"
        elif cue := _other_sense(sentence, item):
            item.kind, item.cue = "cue", cue
        elif item.text == "one" and _is_single(sentence, item):
            item.kind, item.text = "word", "single"
        if item.is_cue("highest", "lowest") and item.text in ("best", "worst", "better"):
            _read_merit(sentence, item)


def _is_single(sentence: Sentence, one: Item) -> bool:
    """ "In one game"."""
    return sentence.beside(one, -1).is_word("in", "on") and sentence.beside(one, 1).is_open_word


def _is_mere_grammar(sentence: Sentence, item: Item) -> bool:
    before, after = sentence.beside(item, -1), sentence.beside(item, 1)
    following = sentence.near(item, 1)
    if item.is_cue("contains"):
        is_amount = following.is_word("no") or following.is_cue(*COMPARISONS)
        return is_amount or following.is_cue("most", "least", "highest", "lowest")
    if (
        item.is_cue("rise", "drop")
        and after.is_cue(*COMPARISONS)
        and after.text in ("above", "below", "under")
    ):
        return True
    if item.text == "over" and after.is_word("all"):  # but "all clicks over all views" divides
        return not (sentence.near(item, -1).is_measure and following.is_measure)
    if item.text == "under":
        return following.kind == "condition" and not following.text[:1].isdigit()
    if item.is_cue("by") and item.text == "by" and after.is_word("a", "an", "the"):  # "taught by a woman"
        return before.is_open_word and before.text not in _ARRANGING and not following.is_cue("count")
    if item.text == "by" and before.is_word("was", "were") and following.text.endswith("s"):
        return following.kind == "column" and bool(
            sentence.cues("count")
        )  # "visits were by patients over 65"
    if item.is_word("both"):
        second = sentence.near(sentence.near(following, 1), 1)
        return all(each.fields and (each.field.flag or not each.is_measure) for each in (following, second))
    if item.is_cue("when", "where", "who") and not (before.is_word("and", ",", "?", ";") or before is EDGE):
        askers = sentence.cues("what", "which", "count", "how_much", "when", "where", "who")
        return askers[0] is not item and item.text != "whose"
    return item.text == "draw" and before.is_word("a")


def _other_sense(sentence: Sentence, item: Item) -> str:
    before, after = sentence.near(item, -1), sentence.beside(item, 1)
    if item.is_word("fall", "falls") and (
        sentence.cues("how_much") or sentence.items[0].is_cue("by", "difference")
    ):
        return "drop"
    if item.is_word("passed") and after.kind == "number" and not after.ordinal:
        return ">"
    if item.text == "top" and before.is_measure and after.kind == "number" and sentence.cues("count"):
        return ">"  # "how often did sales top 500"
    is_placing = any(each.is_word("stand") or each.text.startswith("rank") for each in sentence.items)
    is_placing = is_placing and after.is_word("does", "did")
    if item.is_cue("where") and (is_placing or (after.is_word("was") and sentence.near(item, 1).is_measure)):
        item.text = "what"
        return "what"
    is_choice = bool(sentence.cues("which", "who")) and not any(e.is_word("than") for e in sentence.items)
    if item.is_cue("higher", "lower") and is_choice and not sentence.cues("how_much", "count", "most"):
        amounts = {"more": "most", "less": "least", "fewer": "least"}  # "which city has more shops"
        return amounts.get(item.text, "highest" if item.cue == "higher" else "lowest")
    is_figure = before.is_cue("what") and after.is_measure and after.quality > 0.9
    if item.is_cue("most", "least") and is_figure and after.text.endswith(("s", "ed")):
        is_described = after.text.endswith("ed") and " " not in after.text  # "the most cited journal"
        return "" if is_described else "highest" if item.cue == "most" else "lowest"
    return ""


def _read_merit(sentence: Sentence, cue: Item) -> None:
    """The worst delay is the highest."""
    measure = sentence.past_statistic(sentence.near(cue, 1))
    if measure.is_sure_column and measure.field.is_numeric and measure.field.is_about("unwanted"):
        cue.cue, chinese = ("highest", "最高") if cue.text == "worst" else ("lowest", "最低")
        name = measure.field.name
        sentence.assumptions.append(
            (f"“{cue.text}” is taken to mean the {cue.cue} {name}.", f"按 {name} {chinese}理解。")
        )


def _read_hour(sentence: Sentence, number: Item, field: Field) -> None:
    def hour_of(item: Item) -> int:
        return int(item.number) % 12 + 12 * (sentence.beside(item, 1).text == "pm")

    before, after = sentence.near(number, -1), sentence.beside(number, 1)
    joint = sentence.beside(after, 1)
    end = sentence.beside(joint, 1)
    part: DatePart = "hour" if field.is_date else ""
    is_range = joint.is_word("to", "until") or (joint.is_word("and") and before.is_cue("between"))
    if is_range and end.kind == "number" and sentence.beside(end, 1).is_word("am", "pm"):
        if hour_of(number) < hour_of(end):  # the last hour ends as the range does
            used = [
                before if before.is_cue("between") else EDGE,
                number,
                after,
                joint,
                end,
                sentence.beside(end, 1),
            ]
            sentence.settle(used, field, "between", [hour_of(number), hour_of(end) - 1], part)
    elif not before.is_word("and", "since", "until", "am", "pm") and before.kind != "cue":
        sign = _BOUNDS.get(before.text)
        sentence.settle(
            [number, after, before if sign else EDGE], field, sign or "==", [hour_of(number)], part
        )


def _numbered_by(sentence: Sentence, thing: Item, number: Item) -> Field | None:
    """The column of ids behind "member 712"."""
    keys = [f for f in sentence.fields if f.is_identifier and f.is_numeric and f.words == (thing.text, "id")]
    is_bare = not number.ordinal and number.text.isdigit() and not sentence.beside(number, 1).is_measure
    return keys[0] if keys and is_bare and sentence.beside(number, 1).kind != "cue" else None


def read_idiom(sentence: Sentence, item: Item) -> None:
    """ "At 5 pm", "in their 40s", "a negative balance", "over the last year"."""
    before, after = sentence.near(item, -1), sentence.beside(item, 1)
    if item.kind == "number" and after.is_word("am", "pm") and item.number in range(1, 13):
        hours = [f for f in sentence.fields if "hour" in f.meanings and f.lies_within(0, 24)]
        for field in (hours or [f for f in sentence.fields if f.column.type == "datetime"])[:1]:
            _read_hour(sentence, item, field)
    elif item.kind == "number" and after.is_word("s") and sentence.beside(item, -1).is_word("their"):
        for field in sentence.ages[:1]:
            sentence.settle([item, after], field, "between", [whole(item.number), whole(item.number + 9)])
    elif item.kind == "number" and before.is_sure_column and before.text in ("rank", "ranked", "ranks"):
        if before.field.is_numeric and not sentence.near(item, 1).is_word("to", "and", "or", "through"):
            sentence.settle([before, item], before.field, "==", [whole(item.number)])
    elif item.is_word("loss", "unprofitable", "profitable") and not sentence.near(item, -1).is_cue(
        *STATISTICS, "highest", "lowest"
    ):
        profits = [field for field in sentence.fields if field.is_measure and field.meanings == {"profit"}]
        if profits:
            sentence.settle([item], profits[0], ">" if item.text == "profitable" else "<", [0])
    elif item.kind == "number" and (key := _numbered_by(sentence, sentence.beside(item, -1), item)):
        sentence.settle([sentence.beside(item, -1), item], key, "==", [whole(item.number)])
    elif item.is_word("zeros", "zeroes") and before.is_cue("except"):
        measures = [each for each in sentence.items if each.is_sure_column and each.is_measure]
        if len(measures) == 1:
            sentence.settle([before, item], measures[0].field, "!=", [0])
    elif item.is_word("free") and not (
        before.is_open_word and before.text == singular(before.text)
    ):  # "sugar free"
        prices = [field for field in sentence.fields if field.is_measure and field.meanings == {"price"}]
        fields = after.fields if after.is_measure else prices
        if len(fields) == 1 and fields[0].column.minimum == 0:
            sentence.settle([item, after if after.is_measure else EDGE], fields[0], "==", [0])
    elif item.is_word("negative", "positive"):
        measures = [each for each in sentence.items if each.is_measure]
        is_named_by_value = after.kind == "condition" and len(measures) == 1  # in a table of indicators
        column = after if after.is_measure else measures[0] if is_named_by_value else before
        if column.is_sure_column and column.is_measure:
            sentence.settle([item, column], column.field, "<" if item.text == "negative" else ">", [0])
    elif (item.text == "over" and (sentence.near(item, 1).is_period or sentence.near(item, 1).part)) or (
        item.text == "one" and sentence.beside(item, -1).kind == "condition" and after.kind != "column"
    ):
        sentence.remove(item)
