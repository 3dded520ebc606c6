"""Requests about change through time: from first to last, from each period to the next, the first time."""

from agent.workflow.meaning import Condition, DatePart, Key, Measure, Request
from agent.workflow.understanding.clause import SUPERLATIVES, Clause, key_of
from agent.workflow.understanding.comparing import sides_of
from agent.workflow.understanding.measuring import measured
from agent.workflow.understanding.sentence import EDGE, Item

_ENDS = {"first": "min", "earliest": "min", "start": "min", "beginning": "min"}
_ENDS |= {"last": "max", "latest": "max", "end": "max"}


def _times(clause: Clause) -> list[Item]:
    items = (item for item in clause.free("column") if item.is_sure_column)
    return [item for item in items if item.field.is_date or item.field.is_year]


def _ends(clause: Clause) -> list[Item]:
    return [item for item in clause.line.items if item.kind != "column" and (item.cue or item.text) in _ENDS]


def _take_relation(clause: Clause, request: Request) -> None:
    request.relation = "percent" if clause.take("share") is not EDGE else "minus"
    clause.use(*(by for by in clause.line.cues("by") if clause.line.beside(by, 1).is_cue("what", "how_much")))


def first_to_last(clause: Clause) -> Request | None:
    """ "How much did the price rise from the first day to the last"."""
    ends, times, cue = _ends(clause), _times(clause), clause.take("rise", "drop", "difference")
    field = times[0].field if times else clause.line.timeline
    if cue is EDGE or field is None or [_ENDS[end.cue or end.text] for end in ends] != ["min", "max"]:
        return None
    if any(item.part not in ("", "date") for item in times) or (
        cue.cue == "drop" and clause.line.cues("share")
    ):
        return None
    clause.use(*ends, *times, clause.take("between"))
    request = Request(kind="difference")
    _take_relation(clause, request)
    if measured(clause, request) is None or request.measure is None or len(request.statistics) > 1:
        return None
    request.subsets = [
        Condition(table=field.table.name, column=field.name, operator="==", statistic=name, words=end.text)
        for name, end in zip(("max", "min"), reversed(ends), strict=True)
    ][:: -1 if cue.cue == "drop" else 1]
    return request


def first_time(clause: Clause) -> Request | None:
    """ "The earliest date", "the first year with a loss", "when did it last pass 100"."""
    ends, times, asker = _ends(clause), _times(clause), clause.take("when")
    field = times[0].field if times else clause.line.timeline if asker is not EDGE else None
    if len(ends) != 1 or field is None or any(item.part not in ("", "date") for item in times):
        return None
    if ends[0].kind == "word" and not (ends[0].text in ("first", "last") and clause.free("condition")):
        return None
    if not field.names_rows and any(item.field.is_additive for item in clause.free("condition")):
        return None  # "the first day with revenue over 500" is about the day's total
    clause.use(*ends, *times, clause.take("which"))
    if not all(item.field.is_identifier for item in clause.free("column")):
        return None
    statistic = _ENDS[ends[0].cue or ends[0].text]
    return Request(kind="aggregate", measure=Measure(column=field.name), statistics=[statistic])


def most_changed(clause: Clause) -> Request | None:
    """ "Which product grew most from 2023 to 2024"."""
    pairs = [item for item in clause.free("condition") if item.is_period and sides_of(item)]
    cue, superlative = clause.take("rise", "drop"), clause.take(*SUPERLATIVES)
    if len(pairs) != 1 or EDGE in (cue, superlative) or (subject := clause.take_subject(superlative)) is EDGE:
        return None
    is_most = superlative.cue in ("highest", "most")
    if subject.field is pairs[0].field or (cue.cue == "drop" and not is_most):
        return None
    clause.use(pairs[0], clause.take("between"), clause.take("compare"))
    highest = is_most and cue.cue == "rise"
    request = Request(kind="change", keys=[key_of(subject)], top=clause.take_count() or 1, highest=highest)
    _take_relation(clause, request)
    if measured(clause, request) is None or request.subsets or len(request.statistics) > 1:
        return None
    request.subsets = sides_of(pairs[0])
    if request.relation == "minus":
        clause.assume(
            "The change is measured as an amount, not in percent.", "变化按差额计算，而不是百分比。"
        )
    return request


def steps(clause: Clause) -> Request | None:
    """ "The biggest one-day drop", "month-over-month growth"."""
    times, cue = _times(clause), clause.take("rise", "drop", "difference")
    parts = {item.part or ("date" if item.field.is_date else "") for item in times}
    if cue is EDGE or cue.text in ("gap", "difference") or len(parts) != 1 or len(clause.measures()) > 1:
        return None
    part: DatePart = parts.pop()
    field, outer = times[0].field, clause.take("highest", "lowest", "most", "mean", "median")
    is_rhythm = any(item.text.endswith(("ly", "annual")) for item in times)
    is_extreme = outer.is_cue("highest", "most")
    earlier = [item for item in clause.free("word") if item.text in ("previous", "prior", "before")]
    clause.use(*earlier)
    is_rhythm |= bool(earlier)
    is_counted = (
        outer is EDGE and cue.cue != "difference" and clause.line.near(clause.take("count"), 1) in times
    )
    if part in ("weekday", "hour") or outer.cue == "lowest" or not (is_rhythm or is_extreme):
        return None
    if (is_extreme and cue.cue == "difference") or (cue.cue == "drop" and not (is_extreme or is_counted)):
        return None  # the largest change may be up or down
    asker = clause.line.near(times[0], -1)
    is_asked = clause.take("when", "which") is not EDGE or (asker.cue == "what" and not is_rhythm)
    request = Request(kind="steps", keys=[Key(column=field.name, part=part)], highest=cue.cue != "drop")
    request.outer = "when" if is_asked and is_extreme else "max" if is_extreme else outer.cue
    request.outer = "count" if is_counted else request.outer
    clause.use(*times)
    _take_relation(clause, request)
    if cue.text == "growth" and request.relation == "minus" and not is_extreme:
        request.relation = "percent"
    if measured(clause, request) is None or request.subsets or len(request.statistics) > 1:
        return None
    english, chinese = ("in percent", "百分比") if request.relation == "percent" else ("as an amount", "差额")
    clause.assume(
        f"Each change is from the {part or 'year'} before it in the data, {english}.",
        f"每次变化都与数据中的上一期相比，按{chinese}计算。",
    )
    return request
