"""What a clause measures, and with which statistic."""

from agent.workflow.explain.phrasing import STATISTICS
from agent.workflow.meaning import Condition, Key, Measure, Request
from agent.workflow.understanding.clause import Clause
from agent.workflow.understanding.lexicon import among
from agent.workflow.understanding.sentence import EDGE


def _implied_statistic(clause: Clause, measure: Measure | None, otherwise: str) -> list[str]:
    """Amounts add up; for anything else the reading is a guess, and the report says so."""
    if measure is None:
        return []
    are_amounts = all(clause.field(name).is_additive for name in measure.columns)
    is_summed = any(item.text in ("how much", "top") for item in clause.line.items)
    for item in clause.line.items if is_summed else ():  # "how much came in fees", "top clients by fees"
        is_fees = item.is_measure and bool({"fees", "charges"} & set(item.text.split()))
        are_amounts |= is_fees and not clause.line.cues("higher", "lower", "compare", "difference")
    if measure.operator == "*" or (are_amounts and measure.operator != "/"):
        return ["sum"]
    if otherwise != "sum":
        english, chinese = STATISTICS[otherwise]
        clause.assume(
            f"Where several rows match, the {english} of {measure.column} is taken.",
            f"有多行符合时，取 {measure.column} 的{chinese}。",
        )
    return [otherwise]


def asks_for_one_row(clause: Clause) -> bool:
    """ "The biggest single sale", "the largest payment"."""
    line = clause.line
    is_one = any(
        among(line.beside(cue, 1).text, "occasions") and cue.text in ("largest", "biggest", "smallest")
        for cue in line.cues("highest", "lowest")
    )
    return is_one or any(item.is_word("single", "reached", "ever") for item in line.items)


def _divides_totals(clause: Clause, request: Request, measure: Measure) -> bool:
    """With gaps in either column, the two totals would be of different rows."""
    is_ratio = measure.operator == "/" and measure.factor == 1 and request.kind in ("rank", "breakdown")
    is_of_a_row = asks_for_one_row(clause) or any(item.field.names_rows for item in clause.free("column"))
    fields = [clause.field(name) for name in measure.columns]
    is_sound = any(field.is_additive for field in fields) and not any(f.column.missing for f in fields)
    return is_ratio and is_sound and not is_of_a_row and request.statistics in ([], ["sum"])


def measured(clause: Clause, request: Request, otherwise: str = "mean") -> Request | None:
    """Fills in what is measured and how: a column, the rate of a flag, or else the number of rows."""
    request.statistics = clause.take_statistics()
    if flag := take_rate(clause):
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
            and not counted[0].is_dated_event
            and Key(column=counted[0].field.name) not in request.keys
        ):
            if counted[0].field.meanings & {"number", "count"} and not counted[0].field.is_identifier:
                return None  # a count that is stored as text
            is_varied = clause.take("distinct") is not EDGE or counted[0].field.column.distinct > 2
            clause.use(counted[0])
            if not is_varied or (counted[0].is_thing_of_a_type and not clause.line.cues("distinct")):
                return request  # "the most purchases", where `purchase` says which of two brands
            request.measure, request.statistics = Measure(column=counted[0].field.name), ["nunique"]
            return request
        if any(
            item.is_dated_event
            and item.field.column.missing
            and item.field.name not in {key.column for key in request.keys}
            for item in counted
        ):
            return None
        is_plain_count = not request.statistics or (
            request.statistics == ["sum"] and (is_counted or bool(counted))
        )
        request.statistics = []
        return request if is_plain_count and not clause.measures() else None
    if _divides_totals(clause, request, request.measure):
        request.measure = request.measure.model_copy(update={"of_totals": True})
        request.statistics, request.implied = ["sum"], True
        first, second = request.measure.columns
        clause.assume(
            f"The total of {first} is divided by that of {second}.",
            f"用 {first} 的总和除以 {second} 的总和。",
        )
    if not request.statistics:
        request.statistics = swallowed or _implied_statistic(clause, request.measure, otherwise)
        request.implied = True
    return request


def take_rate(clause: Clause) -> Condition | None:
    """ "The survival rate", or "the percentage of smokers"."""
    for item in clause.free("column"):
        if item.is_sure_column and item.field.flag and clause.line.beside(item, 1).is_cue("rate"):
            clause.use(item, clause.take("share", "fraction"))
            field = item.field
            return Condition(
                table=field.table.name, column=field.name, operator="==", values=[item.field.flag[0]]
            )
    for item in clause.free("condition"):  # "the rejection rate", where a status says "Rejected"
        if (
            item.text
            and not item.is_period
            and clause.line.beside(item, 1).is_cue("rate")
            and not clause.measures()
        ):
            clause.use(item, clause.take("share", "fraction"))
            return item.condition
    for cue in clause.line.cues("likely"):
        if (outcome := clause.line.near(cue, 1)).condition and outcome not in clause.used:
            clause.use(cue, outcome)
            return outcome.condition
    parts = [item for item in clause.line.each("condition") if not item.is_period]
    if len(parts) == 1 and not clause.measures() and clause.take("share", "fraction") is not EDGE:
        clause.use(parts[0])
        return parts[0].condition
    return None
