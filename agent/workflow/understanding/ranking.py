"""Requests that pick among groups or rows: the highest, the lowest, those above a limit."""

from agent.workflow.meaning import Measure, Request
from agent.workflow.understanding.clause import SUPERLATIVES, Clause, key_of
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.leftovers import means_a_row
from agent.workflow.understanding.lexicon import among
from agent.workflow.understanding.measuring import asks_for_one_row, measured
from agent.workflow.understanding.sentence import COMPARISONS, EDGE, STATISTICS, Item, whole

_MANY_GROUPS = 50


def rank(clause: Clause) -> Request | None:
    superlative = clause.take(*SUPERLATIVES)
    if superlative is EDGE:
        return None
    highest = superlative.cue in ("highest", "most", "commonest")
    if superlative.text == "top" and (second := clause.take(*SUPERLATIVES)) is not EDGE:
        superlative, highest = second, second.cue in ("highest", "most", "commonest")
    each = _take_per_row(clause)
    groups = clause.take_groups()
    subject = clause.take_subject(superlative)
    is_amount_asked = clause.line.items[0].text in ("how many", "how much") and clause.line.cues("sum")
    if subject is EDGE or len(groups) > 1 or clause.line.cues("range") or is_amount_asked:
        return None
    asked = clause.line.near(next(iter(clause.line.cues("what")), EDGE), 1)
    if asked.is_measure and (
        asked.field.column.distinct > _MANY_GROUPS if asked is subject else asked.implied
    ):
        return None  # "what price", "how old": a value of the top row is wanted
    limit = "" if groups else _take_least_rows(clause, subject)
    top = clause.take_count()
    statistics = [cue for cue in clause.line.cues(*STATISTICS) if clause.precedes(cue, superlative)]
    is_summary = bool(statistics) and subject.field.names_rows and not clause.line.cues("which", "who")
    if top > 1 and (is_summary or clause.line.items[0].text == "how many"):
        return None  # one figure about the top few is wanted
    is_plural = subject.text.endswith("s") and not subject.field.name.casefold().endswith("s")
    if not top and is_plural and not clause.line.near(subject, -1).is_cue("among"):
        top = 5
    keys = [key_of(item) for item in (*groups, subject)]
    request = Request(kind="rank", keys=keys, highest=highest, top=top or 1, limit=limit)
    place = clause.line.near(superlative, -1)
    if place.kind == "number" and place.ordinal and not top and not groups and 1 < place.number < 100:
        clause.use(place)
        request.top, request.only_last = int(place.number), True
    extreme = "max" if highest else "min"
    is_amount = superlative.cue in ("most", "least")
    assumed = len(clause.line.assumptions)
    if measured(clause, request, "sum" if is_amount else extreme) is None or len(request.statistics) > 1:
        return None
    if each and (request.measure is None or not (request.implied or request.statistics == ["mean"])):
        return None
    if each:
        request.statistics, request.implied = ["mean"], False
        del clause.line.assumptions[assumed:]
    if request.measure and superlative.cue in ("commonest", "rarest"):
        return None
    if request.measure is None and not request.subsets and _has_one_row_each(subject):
        return None
    if request.measure is None and not request.subsets and superlative.cue in ("highest", "lowest"):
        return request if clause.line.cues("count") else None
    if request.implied and asks_for_one_row(clause):
        request.statistics = [extreme]
    if request.implied and not groups and subject.part in ("", "date"):
        name = subject.field.name
        is_mostly_unique = subject.field.column.distinct > subject.field.table.rows / 2
        may_mean_one_row = is_mostly_unique or _names_one_entry(clause, superlative)
        if is_each_row := clause.line.tells_rows_apart(subject.field):
            request.kind = "top_rows"
            del clause.line.assumptions[assumed:]
        if is_each_row and not subject.field.names_rows:
            clause.assume(f"Rows with the same {name} are ranked separately.", f"{name} 相同的行分别排名。")
        elif may_mean_one_row and request.kind == "rank" and request.statistics == ["sum"]:
            clause.assume(f"Rows with the same {name} are added up.", f"{name} 相同的行已合并计算。")
    return request


def _names_one_entry(clause: Clause, superlative: Item) -> bool:
    """ "The highest amount" may be one row's, where "the highest revenue" is a total."""
    noun = clause.line.beside(superlative, 1).text
    return superlative.is_cue("highest", "lowest") and (noun == "amount" or among(noun, "occasions"))


def _take_per_row(clause: Clause) -> bool:
    """ "The most revenue per order" is an average, where each row is an order."""
    for per in clause.line.cues("per"):
        row = clause.line.beside(per, 1)
        if clause.line.near(per, -1).is_measure and not row.part and means_a_row(clause.line, row):
            clause.use(per, row)
            return True
    return False


def _take_least_rows(clause: Clause, subject: Item) -> str:
    """ "Directors with at least 10 films"."""
    for sign in clause.line.cues(">", ">="):
        number = clause.line.beside(sign, 1)
        rows = clause.line.beside(number, 1)
        is_rows = rows.is_row_word or means_a_row(clause.line, rows)
        is_led = clause.line.beside(sign, -1).is_word("with", "have", "having", "has")
        if number.kind == "number" and is_led and is_rows and not clause.line.tells_rows_apart(subject.field):
            clause.use(sign, number, rows)
            return f"{sign.cue} {whole(number.number)}"
    return ""


def among_the_top(clause: Clause) -> Request | None:
    """ "The average price of the ten heaviest parcels"."""
    statistics, superlative = clause.take_statistics(), clause.take("highest", "lowest", "most", "least")
    top, items = clause.take_count(), clause.measures()
    if len(statistics) != 1 or superlative is EDGE or top < 2 or not 0 < len(items) <= 2:
        return None
    if not all(item.is_sure_column for item in items) or clause.line.cues("which", "per"):
        return None
    first = clause.line.cues(*STATISTICS)[0]
    is_of_rows = all(item.field.names_rows for item in clause.free("column") if item not in items)
    if (
        not is_of_rows
        or not (clause.precedes(first, superlative) or clause.take("count", "how_much") is not EDGE)
        or clause.line.beside(first, 1).kind == "number"
    ):
        return None
    if len(items) == 2 and not (
        clause.precedes(items[0], superlative) and clause.precedes(superlative, items[1])
    ):
        return None
    clause.use(*items)
    return Request(
        kind="aggregate",
        measure=items[0].derived or Measure(column=items[0].field.name),
        statistics=statistics,
        picked_by=items[-1].derived or Measure(column=items[-1].field.name),
        top=top,
        highest=superlative.cue in ("highest", "most"),
    )


def nth_value(clause: Clause) -> Request | None:
    """ "The second highest price"."""
    superlative, items = clause.take("highest", "lowest"), clause.measures()
    place = clause.line.beside(superlative, -1)
    if not place.ordinal or not 1 < place.number < 100 or len(items) != 1 or clause.free("column") != items:
        return None
    if not clause.line.near(place, -1).is_cue("what") or not (measure := clause.take_measure()):
        return None
    clause.use(place)
    clause.assume("Equal values share one place.", "相同的值占同一名次。")
    return Request(kind="nth", measure=measure, top=int(place.number), highest=superlative.cue == "highest")


def top_share(clause: Clause) -> Request | None:
    """ "What share of revenue do the top three products bring"."""
    cue, superlative = clause.take("share"), clause.take("highest")
    if EDGE in (cue, superlative) or not clause.precedes(cue, superlative) or clause.line.cues("which"):
        return None
    top = clause.take_count() or 1
    subjects = [item for item in clause.free("column") if item.is_sure_column and not item.is_measure]
    if len(subjects) != 1 or not clause.precedes(superlative, subjects[0]):
        return None
    clause.use(subjects[0])
    request = measured(clause, Request(kind="top_share", keys=[key_of(subjects[0])], top=top), "sum")
    return request if request and request.statistics in ([], ["sum"]) and not request.subsets else None


def across(clause: Clause) -> Request | None:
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
    is_unit |= key.field.is_year and bool(clause.line.cues("count"))
    if outer.is_cue("mean", "median") and not is_unit:
        return None
    clause.use(key)
    name = {"highest": "max", "most": "max", "lowest": "min"}.get(outer.cue, outer.cue)
    request = measured(clause, Request(kind="across", keys=[key_of(key)], outer=name), otherwise=name)
    if request is None or request.subsets or len(request.statistics) > 1:
        return None
    is_each_row = key.field.names_rows and key.part in ("", "date") and key.field.column.type != "datetime"
    if request.measure and (is_each_row or (request.statistics == [name] and key.part in ("", "date"))):
        clause.line.assumptions.clear()
        return Request(kind="aggregate", measure=request.measure, statistics=[name])
    return None if request.statistics == [name] else request


def groups_beyond(clause: Clause) -> Request | None:
    """ "How many cities have more than 10 shops", "which products sold over 500 units"."""
    asker = clause.take("count", "which")
    subject = clause.line.near(asker, 1)
    if not subject.is_sure_column or subject.is_measure:
        return None
    if clause.line.tells_rows_apart(subject.field) and not subject.part:
        return None
    clause.use(subject)
    request = Request(
        kind="groups_beyond", keys=[key_of(subject)], outer="count" if asker.cue == "count" else ""
    )
    tests = [item for item in clause.free("condition") if _is_of_a_total(clause, item)]
    if len(tests) == 1 and (test := tests[0].condition) and test.operator in COMPARISONS and test.values:
        clause.use(tests[0], clause.take("sum"))
        request.measure, request.statistics = test.formula or Measure(column=test.column), ["sum"]
        request.limit = f"{test.operator} {test.values[0]}"
        name = f" {request.measure.operator} ".join(request.measure.columns)
        clause.assume(
            f"{name} is added up for each {subject.field.name} before it is compared.",
            f"先按 {subject.field.name} 汇总 {name}，再进行比较。",
        )
        return request
    sign = clause.take(*COMPARISONS, "or_more", "or_less")
    if sign is EDGE:
        sign = next((item for item in clause.line.items if item.is_word("exactly")), EDGE)
    trailing = {"or_more": ">=", "or_less": "<="}.get(sign.cue)
    number = clause.line.near(sign, -1 if trailing else 1)
    unit = clause.line.beside(sign if trailing else number, 1)
    if number.kind != "number" or measured(clause, request) is None or request.subsets:
        return None
    is_times = unit.text in ("time", "times")
    if (sign.kind == "word" and not unit.text.isalpha()) or (
        is_times and _has_finer_ids(subject, clause.line.fields)
    ):
        return None
    clause.use(number)
    if request.measure is None and unit.is_sure_column and not unit.field.names_rows:
        request.measure, request.statistics = Measure(column=unit.field.name), ["nunique"]
    request.limit = f"{trailing or sign.cue or '=='} {whole(number.number)}"
    is_reachable = number.number <= subject.field.table.rows - subject.field.column.distinct + 1 or bool(
        subject.part not in ("", "date")
    )
    is_counted = unit.kind in ("word", "column") and is_reachable and not _has_one_row_each(subject)
    return request if request.measure or is_counted else None


def _is_of_a_total(clause: Clause, test: Item) -> bool:
    """ "Sold over 500 units" and "waited 9 hours in total" are, and "gifts over 500" is not."""
    if test.is_period or clause.line.names_the_rows(clause.line.near(test, -1)):
        return False
    return test.field.is_additive or (test.field.is_measure and clause.line.beside(test, 1).is_cue("sum"))


def _has_finer_ids(key: Item, fields: list[Field]) -> bool:
    """Then a customer's rows are lines of orders, and not the times that they ordered."""
    ids = [field for field in fields if field.is_identifier and not field.names_rows]
    return any(field.column.distinct > key.field.column.distinct for field in ids)


def _has_one_row_each(key: Item) -> bool:
    """Then there is nothing to learn from counting rows."""
    is_moment = key.field.column.type == "datetime"
    return (
        key.field.column.distinct >= 0.98 * key.field.table.rows
        and key.part in ("", "date")
        and not is_moment
    )
