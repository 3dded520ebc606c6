"""Recognises the common calculations. A pattern holds only if it accounts for its whole clause."""

from collections.abc import Callable

from agent.workflow.meaning import Condition, DatePart, Key, Measure, Request
from agent.workflow.phrasing import STATISTICS
from agent.workflow.understanding.clause import SUPERLATIVES, Clause, key_of
from agent.workflow.understanding.lexicon import among
from agent.workflow.understanding.sentence import EDGE, Item

_MANY_GROUPS = 50


def _implied_statistic(clause: Clause, measure: Measure | None, otherwise: str) -> list[str]:
    """Amounts add up; for anything else the reading is a guess, and the report says so."""
    if measure is None:
        return []
    if measure.operator == "*" or (clause.field(measure.column).is_additive and not measure.operator):
        return ["sum"]
    if otherwise != "sum":
        english, chinese = STATISTICS[otherwise]
        clause.assume(
            f"Where several rows match, the {english} of {measure.column} is taken.",
            f"有多行符合时，取 {measure.column} 的{chinese}。",
        )
    return [otherwise]


def _measured(clause: Clause, request: Request, otherwise: str = "mean") -> Request | None:
    """Fills in what is measured and how: a column, the rate of a flag, or else the number of rows."""
    request.statistics = clause.take_statistics()
    if flag := _take_rate(clause):
        request.subsets, request.statistics = [flag], []
        return request
    swallowed = [item.cue for item in clause.measures() if item.cue in ("mean", "median")]
    request.measure = clause.take_measure()
    if request.measure is None:
        is_counted = clause.take("count") is not EDGE
        counted = [
            item
            for item in clause.free("column")
            if clause.line.near(item, -1).is_cue("count", "most", "least", "distinct")
        ]
        if (
            counted
            and counted[0].is_sure_column
            and not counted[0].is_measure
            and not counted[0].field.names_rows
        ):
            clause.use(counted[0], clause.take("distinct"))
            request.measure, request.statistics = Measure(column=counted[0].field.name), ["nunique"]
            return request
        is_plain_count = not request.statistics or (
            request.statistics == ["sum"] and (is_counted or bool(counted))
        )
        request.statistics = []
        return request if is_plain_count and not clause.measures() else None
    if not request.statistics:
        request.statistics = swallowed or _implied_statistic(clause, request.measure, otherwise)
        request.implied = True
    return request


def _take_rate(clause: Clause) -> Condition | None:
    """ "The survival rate", or "the percentage of smokers"."""
    for item in clause.free("column"):
        if item.is_sure_column and item.field.flag and clause.line.beside(item, 1).is_cue("rate"):
            clause.use(item, clause.take("share", "fraction"))
            field = item.field
            return Condition(
                table=field.table.name, column=field.name, operator="==", values=[item.field.flag[0]]
            )
    parts = [item for item in clause.line.each("condition") if not item.is_period]
    if len(parts) == 1 and not clause.measures() and clause.take("share", "fraction") is not EDGE:
        clause.use(parts[0])
        return parts[0].condition
    return None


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
    return measure and Request(kind="histogram", measure=measure)


def _difference(clause: Clause) -> Request | None:
    pairs = [item for item in clause.free("condition") if item.condition and len(item.condition.values) == 2]
    cue = clause.take("rise", "drop", "ratio", "higher", "lower")
    gap = clause.take("difference")
    is_asked = (
        gap is not EDGE or cue.is_cue("rise", "drop", "ratio") or bool(clause.line.cues("how_much", "count"))
    )
    if len(pairs) != 1 or not (pair := pairs[0].condition) or not is_asked or (cue is EDGE and gap is EDGE):
        return None
    if pair.operator not in ("==", "between") or pair.part == "date":
        return None
    sides = [pair.model_copy(update={"operator": "==", "values": [value]}) for value in pair.values]
    if pairs[0].is_period and not cue.is_cue("higher", "lower", "ratio"):
        sides.sort(key=lambda side: str(side.values[0]).zfill(8), reverse=True)
    clause.use(pairs[0], clause.take("between"), clause.take("compare"), clause.take("count"))
    clause.use(*(item for item in clause.free("word") if item.text == "than"))
    request = Request(kind="difference")
    if clause.take("share") is not EDGE:
        request.relation = "percent"
    elif cue.cue == "ratio":
        request.relation = "ratio"
    elif cue.is_cue("drop", "lower"):
        sides.reverse()
    if _measured(clause, request) is None or request.subsets or len(request.statistics) > 1:
        return None
    request.subsets = sides
    return request


def _share(clause: Clause) -> Request | None:
    rate = _take_rate(clause) if clause.line.cues("rate") else None
    cue = clause.take("share", "fraction")
    if rate:
        return Request(kind="share", subsets=[rate])
    if cue is EDGE:
        return None
    request = Request(kind="share", percent=cue.cue == "share")
    clause.take("sum")
    items = clause.measures()
    fields = list(dict.fromkeys(item.field for item in items))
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


def _rank(clause: Clause) -> Request | None:
    superlative = clause.take(*SUPERLATIVES)
    if superlative is EDGE:
        return None
    highest = superlative.cue in ("highest", "most", "commonest")
    if superlative.text == "top" and (second := clause.take(*SUPERLATIVES)) is not EDGE:
        superlative, highest = second, second.cue in ("highest", "most", "commonest")
    groups = clause.take_groups()
    subject = clause.take_subject(superlative)
    if subject is EDGE or len(groups) > 1:
        return None
    top = clause.take_count()
    if not top and subject.text.endswith("s") and not subject.field.name.casefold().endswith("s"):
        top = 5
    keys = [key_of(item) for item in (*groups, subject)]
    request = Request(kind="rank", keys=keys, highest=highest, top=top or 1)
    is_one_row = any(item.is_word("single", "reached", "ever") for item in clause.line.items)
    extreme = "max" if highest else "min"
    is_amount = superlative.cue in ("most", "least")
    assumed = len(clause.line.assumptions)
    if _measured(clause, request, "sum" if is_amount else extreme) is None or len(request.statistics) > 1:
        return None
    if request.measure is None and not request.subsets and superlative.cue in ("highest", "lowest"):
        return request if clause.line.cues("count") else None
    if request.implied and is_one_row:
        request.statistics = [extreme]
    if request.implied and subject.field.names_rows and not groups and subject.part in ("", "date"):
        request.kind = "top_rows"
        del clause.line.assumptions[assumed:]
    return request


def _lookup(clause: Clause) -> Request | None:
    """ "The price of the heaviest parcel"."""
    superlative = clause.take("highest", "lowest", "most", "least")
    items = clause.measures()
    if superlative is EDGE or len(items) != 2 or not all(item.is_sure_column for item in items):
        return None
    if not clause.precedes(items[0], superlative) or clause.line.near(superlative, 1) is not items[1]:
        return None
    if any(not item.field.names_rows for item in clause.free("column") if item not in items):
        return None
    clause.use(*items)
    highest = superlative.cue in ("highest", "most")
    measure = Measure(column=items[1].field.name)
    return Request(kind="lookup", keys=[key_of(items[0])], measure=measure, highest=highest)


def _across(clause: Clause) -> Request | None:
    """ "The highest monthly total", "the average revenue per order"."""
    outer = clause.take("highest", "lowest", "most")
    outer = clause.take("mean", "median") if outer is EDGE else outer
    groups = clause.take_groups()
    if not groups and outer.is_cue("highest", "lowest", "most"):
        spans = [item for item in clause.free("column") if item.is_sure_column and not item.is_measure]
        groups = [item for item in spans if item.part or clause.line.cues("sum")]
    if outer is EDGE or len(groups) != 1 or clause.line.near(groups[0], -1).is_cue("by"):
        return None
    key = groups[0]
    is_unit = (
        key.part in ("year", "quarter", "month", "week", "date") or key.field.column.distinct > _MANY_GROUPS
    )
    if outer.is_cue("mean", "median") and not is_unit:
        return None
    clause.use(key)
    name = {"highest": "max", "most": "max", "lowest": "min"}.get(outer.cue, outer.cue)
    request = _measured(clause, Request(kind="across", keys=[key_of(key)], outer=name), otherwise=name)
    if request is None or request.subsets or len(request.statistics) > 1:
        return None
    is_each_row = key.field.names_rows and key.part in ("", "date") and key.field.column.type != "datetime"
    if request.measure and (is_each_row or (request.statistics == [name] and key.part in ("", "date"))):
        clause.line.assumptions.clear()
        return Request(kind="aggregate", measure=request.measure, statistics=[name])
    return None if request.statistics == [name] else request


def _breakdown(clause: Clause) -> Request | None:
    keys = [key_of(item) for item in clause.take_groups()]
    if clause.take("trend") is not EDGE and not any(key.part for key in keys):
        if (timeline := _timeline(clause)) is None:
            return None
        keys.insert(0, timeline)
    is_compared = clause.take("compare", "breakdown") is not EDGE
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
    request = _measured(clause, Request(kind="breakdown", keys=keys))
    if request and extreme is not EDGE:
        request.statistics = ["max" if extreme.cue == "highest" else "min"]
        clause.line.assumptions.clear()
        return request if request.implied and extreme.text not in ("top", "best", "worst") else None
    return request


def _timeline(clause: Clause) -> Key | None:
    """Days, months or years, whichever gives a readable number of points."""
    named = [item.field for item in clause.line.items if item.fields]
    field = next((each for each in named + clause.line.fields if each.is_date or each.is_year), None)
    if field is None or field.days is None:
        return field and Key(column=field.name)
    days = (field.days[1] - field.days[0]).days
    for condition in (item.condition for item in clause.whole.each("condition") if item.is_period):
        if condition and condition.operator == "between" and condition.part == "date":
            first, last = (str(value) for value in condition.values)
            days = (field.days[0].fromisoformat(last) - field.days[0].fromisoformat(first)).days
        elif condition and condition.operator == "==" and len(condition.values) == 1:
            days = min(days, {"year": 365, "month": 31}.get(condition.part, days))
    part: DatePart = "date" if days < 80 else "month" if days < 6 * 365 else "year"
    return Key(column=field.name, part=part)


def _count(clause: Clause) -> Request | None:
    cue = clause.take("count")
    is_distinct = clause.take("distinct") is not EDGE
    if cue is EDGE:
        return None
    clause.take("sum")
    head = clause.line.near(cue, 1)
    while head.is_cue("distinct", "sum") or (
        head.kind == "condition" and clause.line.beside(head, 1).kind == "column"
    ):
        head = clause.line.near(head, 1)
    if head.kind != "column" or (
        head.is_measure and head.quality < 0.8 and not head.field.column.type == "integer"
    ):
        clause.use(head if head.kind == "column" and head.text == "sales" else EDGE)
        return None if is_distinct else Request(kind="count")
    clause.use(head)
    if not head.is_sure_column:
        return None
    if head.is_measure and not is_distinct:
        return Request(
            kind="aggregate", measure=Measure(column=head.field.name), statistics=["sum"], implied=True
        )
    if (
        head.field.names_rows
        and not is_distinct
        and head.part in ("", "date")
        and head.field.column.type != "datetime"
    ):
        return Request(kind="count")
    return Request(kind="distinct", keys=[key_of(head)])


def _aggregate(clause: Clause) -> Request | None:
    extremes = [clause.take("highest", "lowest") for _ in clause.line.cues("highest", "lowest")]
    if any(item.text in ("top", "bottom") for item in extremes):
        return None
    named = clause.take_statistics()
    is_listed = any(item.is_word("and", ",") for item in clause.line.items)
    statistics = named + ["max" if item.cue == "highest" else "min" for item in extremes]
    if len(statistics) > 1 and not is_listed:
        return None
    if statistics and (items := clause.measures()):
        if any(
            clause.line.near(item, 1).kind == "word"
            and clause.line.beside(item, -1).implied
            and not clause.line.near(item, 1).text in "?."
            for item in items
        ):
            return None  # "the cheapest flight" asks for the flight
        measure = clause.take_measure()
        return measure and Request(kind="aggregate", measure=measure, statistics=statistics)
    if statistics or not clause.line.cues("what", "how_much") or not clause.measures():
        return None
    if clause.line.cues("what") and clause.line.cues("what")[0].text != "what":
        return None
    request = _measured(clause, Request(kind="aggregate"))
    is_pinned = bool(clause.line.each("condition")) or (request and request.statistics == ["sum"])
    return request if request and request.measure and (is_pinned or not clause.line.assumptions) else None


def _first_date(clause: Clause) -> Request | None:
    cue, dates = (
        clause.take("earliest", "latest"),
        [item for item in clause.free("column") if item.field.is_date],
    )
    if cue is EDGE or not dates or any(item.part not in ("", "date") for item in dates):
        return None
    clause.use(*dates, clause.take("when"))
    if clause.free("column") and not all(item.field.is_identifier for item in clause.free("column")):
        return None
    statistic = "min" if cue.cue == "earliest" else "max"
    return Request(kind="aggregate", measure=Measure(column=dates[0].field.name), statistics=[statistic])


def _values(clause: Clause) -> Request | None:
    """ "Which regions are there", "which country is Lyon in"."""
    asker = clause.take("which", "what")
    clause.take("distinct")
    columns = clause.free("column")
    if asker is EDGE or len(columns) != 1 or columns[0].is_measure or not columns[0].is_sure_column:
        return None
    if any(item.kind == "word" and not item.is_filler and item.text.isalpha() for item in clause.line.items):
        return None
    clause.use(columns[0])
    return Request(kind="values", keys=[key_of(columns[0])])


PATTERNS: tuple[Callable[[Clause], Request | None], ...] = (
    _correlation,
    _histogram,
    _difference,
    _share,
    _lookup,
    _rank,
    _across,
    _breakdown,
    _count,
    _aggregate,
    _first_date,
    _values,
)
