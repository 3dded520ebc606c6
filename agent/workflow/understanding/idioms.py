"""Turns of phrase whose meaning is not that of their words."""

from agent.workflow.understanding.sentence import STATISTICS, Item, Sentence, whole


def read_idiom(sentence: Sentence, item: Item) -> None:
    """ "At 5 pm", "in their 40s", "a negative balance", "over the last year"."""
    before, after = sentence.near(item, -1), sentence.beside(item, 1)
    if item.kind == "number" and after.is_word("am", "pm") and item.number in range(1, 13):
        hours = [f for f in sentence.fields if "hour" in f.meanings and f.lies_within(0, 24)]
        for field in (hours or [f for f in sentence.fields if f.column.type == "datetime"])[:1]:
            if not before.is_word("after", "before", "and", "since", "until") and before.kind != "cue":
                hour = int(item.number) % 12 + 12 * (after.text == "pm")
                sentence.settle([item, after], field, "==", [hour], "hour" if field.is_date else "")
    elif item.kind == "number" and after.is_word("s") and sentence.beside(item, -1).is_word("their"):
        for field in sentence.ages[:1]:
            sentence.settle([item, after], field, "between", [whole(item.number), whole(item.number + 9)])
    elif item.kind == "number" and before.is_sure_column and before.text in ("rank", "ranked", "ranks"):
        if before.field.is_numeric and not sentence.near(item, 1).is_word("to", "and", "or", "through"):
            sentence.settle([before, item], before.field, "==", [whole(item.number)])
    elif item.text == "draw" and sentence.beside(item, -1).is_word("a"):
        item.kind, item.cue = "word", ""
    elif item.is_word("fall", "falls") and sentence.cues("how_much"):
        item.kind, item.cue = "cue", "drop"
    elif item.is_cue("where") and after.is_word("does", "did"):
        if any(each.is_word("stand") or each.text.startswith("rank") for each in sentence.items):
            item.cue = item.text = "what"
    elif item.is_cue("highest", "lowest") and item.text in ("best", "worst"):
        _read_merit(sentence, item)
    elif item.is_word("negative", "positive"):
        column = after if after.is_measure else before
        if column.is_sure_column and column.is_measure:
            sentence.settle([item, column], column.field, "<" if item.text == "negative" else ">", [0])
    elif (item.text == "over" and (sentence.near(item, 1).is_period or sentence.near(item, 1).part)) or (
        item.text == "one" and sentence.beside(item, -1).kind == "condition" and after.kind != "column"
    ):
        sentence.remove(item)


def _read_merit(sentence: Sentence, cue: Item) -> None:
    """The worst delay is the highest."""
    measure = sentence.near(cue, 1)
    measure = sentence.near(measure, 1) if measure.is_cue(*STATISTICS) else measure
    if measure.is_sure_column and measure.field.is_numeric and measure.field.is_about("unwanted"):
        cue.cue, chinese = ("lowest", "最低") if cue.text == "best" else ("highest", "最高")
        name = measure.field.name
        sentence.assumptions.append(
            (f"“{cue.text}” is taken to mean the {cue.cue} {name}.", f"按 {name} {chinese}理解。")
        )
