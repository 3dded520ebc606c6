"""Recognises the common calculations. A pattern holds only if it accounts for its whole clause."""

from collections.abc import Callable
from datetime import date

from agent.workflow.meaning import DatePart, Key, Measure, Request
from agent.workflow.understanding.changes import first_time, first_to_last, most_changed, steps
from agent.workflow.understanding.clause import Clause, key_of
from agent.workflow.understanding.comparing import difference, share
from agent.workflow.understanding.conditions import label_field, person_field
from agent.workflow.understanding.counting import count
from agent.workflow.understanding.inventory import closest_column, inventory
from agent.workflow.understanding.leftovers import is_dimension
from agent.workflow.understanding.measuring import measured
from agent.workflow.understanding.owners import average_total, owners_who_never
from agent.workflow.understanding.ranking import (
    across,
    among_the_top,
    groups_beyond,
    nth_value,
    rank,
    top_share,
)
from agent.workflow.understanding.rows import attribute_of_top_row, lookup, newest_row
from agent.workflow.understanding.sentence import EDGE


def _correlation(clause: Clause) -> Request | None:
    items = [item for item in clause.free("column") if item.is_sure_column and item.field.is_numeric]
    names = list(dict.fromkeys(item.field.name for item in items))
    cue = clause.take("correlation", "scatter")
    if cue is EDGE or len(names) != 2:
        return None
    clause.use(
        *items, clause.take("between"), clause.take("compare"), clause.take("count"), clause.take("count")
    )
    kind = "correlation" if cue.cue == "correlation" else "scatter"
    return Request.model_validate({"kind": kind, "keys": [Key(column=name) for name in names]})


def _histogram(clause: Clause) -> Request | None:
    is_drawn = clause.take("histogram") is not EDGE or bool(clause.line.cues("chart"))
    if not is_drawn or (clause.take("breakdown") is EDGE and not clause.line.cues("histogram")):
        return None
    measure = clause.take_measure()
    return Request(kind="histogram", measure=measure) if measure else None


def _breakdown(clause: Clause) -> Request | None:
    groups = clause.take_groups()
    rates = [
        clause.line.beside(item, 1) for item in groups if clause.line.near(item, -1).cue not in ("by", "per")
    ]
    if clause.line.cues("what") and any(item.is_measure and not item.field.is_additive for item in rates):
        return None  # an "annual salary" is not a salary for each year
    keys = [key_of(item) for item in groups]
    if clause.take("trend") is not EDGE and not any(key.part for key in keys):
        if (timeline := _timeline(clause)) is None:
            return None
        keys.insert(0, timeline)
    is_compared = clause.take("compare", "breakdown") is not EDGE
    if any(len(item.condition.values) == 2 for item in clause.free("condition") if item.condition):
        is_compared |= not keys and clause.take(">", "<", "higher", "lower") is not EDGE
        clause.use(*(item for item in clause.free("word") if is_compared and item.text == "than"))
    for item in clause.line.each("condition"):
        condition = item.condition
        is_choice = condition and condition.operator == "==" and len(condition.values) > 1
        if (
            condition
            and is_choice
            and not keys
            and (is_compared or len(condition.values) == item.field.column.distinct)
        ):
            keys.append(Key(column=condition.column, part=condition.part))
            clause.use(clause.take("between"), clause.take("compare"))
    if is_compared and not keys:
        named = [item for item in clause.free("column") if item.is_sure_column and not item.is_measure][:1]
        clause.use(*named, clause.take("between"))
        keys = [key_of(item) for item in named]
    if not 0 < len(keys) <= 2:
        return None
    extreme = clause.take("highest", "lowest")
    request = measured(clause, Request(kind="breakdown", keys=keys))
    if request and extreme is not EDGE:
        request.statistics = ["max" if extreme.cue == "highest" else "min"]
        clause.line.assumptions.clear()
        return request if request.implied and extreme.text not in ("top", "best", "worst") else None
    return request


def _timeline(clause: Clause) -> Key | None:
    """Days, months or years, whichever gives a readable number of points."""
    field = clause.line.timeline
    if field is None or field.days is None:
        return Key(column=field.name) if field else None
    days = (field.days[1] - field.days[0]).days
    for condition in (item.condition for item in clause.whole.each("condition") if item.is_period):
        if condition and condition.operator == "between" and condition.part == "date":
            first, last = (str(value) for value in condition.values)
            days = (date.fromisoformat(last) - date.fromisoformat(first)).days
        elif condition and condition.operator == "==" and len(condition.values) == 1:
            days = min(days, {"year": 365, "month": 31}.get(condition.part, days))
    part: DatePart = "date" if days < 80 else "month" if days < 6 * 365 else "year"
    return Key(column=field.name, part=part)


def _aggregate(clause: Clause) -> Request | None:
    extremes = [clause.take("highest", "lowest") for _ in clause.line.cues("highest", "lowest")]
    for noun in (clause.line.beside(item, 1) for item in extremes if item.text in ("top", "bottom")):
        if not noun.is_measure or noun.field.is_additive:  # "the top speed", but not "the top sellers"
            return None
    named = clause.take_statistics()
    is_listed = any(item.is_word("and", ",") for item in clause.line.items)
    statistics = named + ["max" if item.cue == "highest" else "min" for item in extremes]
    if {*statistics} - {"range"} == {"max", "min"} and (
        clause.take("difference") is not EDGE or ("range" in named and clause.line.cues("between"))
    ):
        statistics = ["range"]
        clause.take("between")
        extremes.clear()
    if len(statistics) > 1 and not is_listed:
        return None
    if statistics and (items := clause.measures()):
        for extreme in (item for item in extremes if clause.line.written(item).isascii()):
            noun = clause.line.beside(items[0], 1)
            if clause.precedes(items[0], extreme) or (
                extreme.implied and noun.is_open_word and not clause.line.items[0].implied
            ):
                return None  # "the cheapest flight" asks for the flight
        measure = clause.take_measure()
        return Request(kind="aggregate", measure=measure, statistics=statistics) if measure else None
    years = [item for item in clause.free("column") if item.is_sure_column and item.field.is_year]
    if (
        len(years) == len(statistics) == 1
        and statistics != ["sum"]
        and clause.line.near(years[0], -1) in clause.used
    ):
        clause.use(*years)  # "the median model year"
        return Request(kind="aggregate", measure=Measure(column=years[0].field.name), statistics=statistics)
    if statistics or not clause.line.cues("what", "how_much") or not clause.measures():
        return None
    if clause.line.cues("what") and clause.line.cues("what")[0].text != "what":
        return None
    amount = clause.line.beside(next(iter(clause.line.cues("how_much")), EDGE), 1)  # "how much tax was paid"
    is_total = amount.is_measure and clause.line.beside(amount, 1).is_word("was", "were", "did", "fell")
    is_total = is_total and not amount.field.is_about("intensive")
    request = measured(clause, Request(kind="aggregate"), "sum" if is_total else "mean")
    is_pinned = bool(clause.line.each("condition")) or (request and request.statistics == ["sum"])
    return request if request and request.measure and (is_pinned or not clause.line.assumptions) else None


def _ratio(clause: Clause) -> Request | None:
    items = clause.measures()
    joint = clause.take("ratio", "per")
    if joint is EDGE or len(items) != 2 or not all(item.is_sure_column for item in items):
        return None
    if joint.cue == "per" and (clause.line.near(items[0], 1), clause.line.near(items[1], -1)) != (
        joint,
        joint,
    ):
        return None
    if clause.take("sum") is EDGE and not any(item.is_word("overall") for item in clause.line.items):
        return None  # of the totals, or row by row?
    clause.use(*items, clause.take("sum"), clause.take("count"))
    measure = Measure(column=items[0].field.name, operator="/", second=items[1].field.name)
    return Request(kind="share", measure=measure, percent=False)


def _values(clause: Clause) -> Request | None:
    """ "Which regions are there", "which country is Lyon in"."""
    asker = clause.take("which", "what", "who")
    clause.take("distinct")
    columns = clause.free("column")
    if not columns and clause.free("condition") and asker.is_cue("which", "who"):
        label = (person_field if asker.cue == "who" else label_field)(clause.line)
        is_row = asker.cue == "who" or not is_dimension(clause.line.near(asker, 1))
        return Request(kind="values", keys=[Key(column=label.name)]) if label and is_row else None
    if asker is EDGE or len(columns) != 1 or columns[0].is_measure or not columns[0].is_sure_column:
        return None
    if not clause.free("condition") and any(item.is_open_word for item in clause.line.items):
        return None
    clause.use(columns[0])
    return Request(kind="values", keys=[key_of(columns[0])])


PATTERNS: tuple[Callable[[Clause], Request | None], ...] = (
    _correlation,
    _histogram,
    inventory,
    owners_who_never,
    average_total,
    closest_column,
    first_to_last,
    most_changed,
    difference,
    steps,
    top_share,
    share,
    among_the_top,
    nth_value,
    lookup,
    attribute_of_top_row,
    newest_row,
    rank,
    across,
    _breakdown,
    groups_beyond,
    _ratio,
    count,
    _aggregate,
    first_time,
    _values,
)
