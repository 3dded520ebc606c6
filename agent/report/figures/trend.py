"""A rise that is claimed where the series falls, or the reverse."""

import re
from itertools import pairwise

from agent.report.figures.clauses import Clause, amounts_meant, words
from agent.report.figures.periods import Period
from agent.report.shapes import Section

_RISES = words(
    r"rose|ris(?:e|es|en|ing)|gr[eo]w(?:s|n|ing|th)?|increas\w+|climb\w*|jump\w*|surg\w+|recover\w*|rebound\w*"
    r"|upwards?|(?<!made )(?<!make )(?<!makes )(?<!making )up(?! to)"
    r"|stieg\w*|gestiegen|aument\w+|subi\w+|augment\w+|hausse|cres?c[ei]\w+",
    "上升|上涨|增长|增加|攀升|走高|回升|升至|上昇|増加",
)
FALLS = words(
    r"fell|fall(?:s|en|ing)?|declin\w+|decreas\w+|drop\w*|down(?:wards?)?|dip\w*|shr[aiu]nk\w*|sank\w*"
    r"|gesunken|rückgang|baj[óa]\w*|disminu\w+|diminu\w+|baiss\w+|ca(?:yó|iu|ída)|queda",
    "下降|下跌|下滑|减少|降低|回落|走低|降至|減少",
)
_STEADY = words(
    r"steadily|steady|consistent\w*|continu\w+|(?:every|each) \w+", "持续|逐[月年季日步]|连续|稳步"
)
_ONWARDS = words("from|between|after|since|than|over|von|desde|entre", "从|比|较|由|后")
_HOLDS_CHANGES = re.compile("growth|change|diff|delta|pct|yoy|增|变化|环比|同比", re.IGNORECASE)


def wrong_direction(clauses: list[Clause], table: Section, periods: dict[int, Period]) -> bool:
    """`periods` gives each row's place in time."""
    is_series = len(set(periods.values())) == len(table.rows) > 1
    if not is_series or _HOLDS_CHANGES.search(" ".join(table.columns)):
        return False
    # Months with no year may run over a new year, so they keep the order they came in.
    timeline = sorted(periods, key=lambda row: periods[row].order if periods[row].year else (row,))
    series = amounts_meant(table, clauses)
    for position, clause in enumerate(clauses):
        rises = bool(_RISES.search(clause.text))
        if rises == bool(FALLS.search(clause.text)) or not series:
            continue
        statement = _statement(clauses[position:])
        steady = bool(_STEADY.search(clause.text))
        readings = _readings(statement, clauses, timeline)
        if not any(
            all(_moves(values, span, rises, steady) for span in spans)
            for values in series
            for spans in readings
        ):
            return True
    return False


def _statement(clauses: list[Clause]) -> list[Clause]:
    """The first clause, and those that a "to" or the "and" of "between" joins to it."""
    statement = clauses[:1]
    for before, clause in pairwise(clauses):
        joined = re.search(r"\bto$|\bbetween\b.*\band$", before.text, re.IGNORECASE)
        if not (joined or clause.text == " to") or _RISES.search(clause.text) or FALLS.search(clause.text):
            break
        statement.append(clause)
    return statement


def _readings(statement: list[Clause], sentence: list[Clause], timeline: list[int]) -> list[list[list[int]]]:
    """The ways to read a statement. Each is the spans of rows that must all move as it says."""

    def places(clauses: list[Clause]) -> list[int]:
        return [place for place, row in enumerate(timeline) if any(row in clause.rows for clause in clauses)]

    named = places(statement) or places(sentence)
    if not named:
        return [[timeline]]
    between = [timeline[named[0] : named[-1] + 1]]
    arrivals = [timeline[place - 1 : place + 1] for place in named if place]
    since_start, to_end = [timeline[: named[-1] + 1]], [timeline[named[0] :]]
    if not places(statement):
        return [[timeline], between, *([arrival] for arrival in arrivals)]
    onwards = any(_ONWARDS.search(clause.text) for clause in statement)
    if len(named) > 1:
        is_range = onwards or len(statement) == 1 or not arrivals
        return [between if is_range else arrivals]
    if onwards or not arrivals:
        return [arrivals or to_end, to_end, [timeline[named[0] : named[0] + 2]]]
    # "Sales rose to 9 in December" may look back to the start; "sales rose in December" does not.
    return [arrivals, since_start] if len(statement) > 1 or "到" in statement[0].text else [arrivals]


def _moves(values: dict[int, float], span: list[int], rises: bool, steady: bool) -> bool:
    amounts = [values[row] for row in span if row in values]
    steps = list(pairwise(amounts if steady else amounts[:1] + amounts[1:][-1:]))
    return bool(steps) and all(after > before if rises else after < before for before, after in steps)
