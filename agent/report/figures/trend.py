"""A rise that is claimed where the series falls, or the reverse."""

import re
from collections.abc import Sequence
from itertools import pairwise

from agent.report.figures.clauses import Clause, Mention, amounts_meant, rows_of
from agent.report.figures.periods import Period
from agent.report.figures.wording import FALLS, RISES, last_of, words
from agent.report.shapes import Section

_STEADY = words(
    r"steadily|steady|consistent\w*|continu\w+|(?:every|each) \w+", "持续|逐[月年季日步]|连续|稳步"
)
_ONWARDS = words("from|between|after|since|than|over|von|desde|entre", "从|比|较|由|后")
_FROM = re.compile(r"(?:\bfrom |[从由]\0*的?) ?$", re.IGNORECASE)
_TO = re.compile(r"(?: \w+)? (?:in \0+ )?to |[^\0，；]{0,4}[到至]\0*的? ?")
_HOLDS_CHANGES = re.compile("growth|change|diff|delta|pct|yoy|增|变化|环比|同比", re.IGNORECASE)


def moves_against_its_figures(sentence: str, mentions: Sequence[Mention]) -> bool:
    """As in "rose from 9 to 7"."""
    for first, second in pairwise(mention.figure for mention in mentions if mention.figure):
        between = sentence[first.end : second.start]
        if _FROM.search(first.before) and _TO.fullmatch(between) and first.percent == second.percent:
            direction = last_of(re.split(r"[,;，；]\D", first.before)[-1] + between, RISES, FALLS)
            if direction and (second.value > first.value) != (direction is RISES):
                return True
    return False


def wrong_direction(clauses: list[Clause], table: Section, periods: dict[int, Period]) -> bool:
    if _HOLDS_CHANGES.search(" ".join(table.columns)):
        return False
    for position, clause in enumerate(clauses):
        rises = bool(RISES.search(clause.text))
        timeline = _timeline(clauses[: position + 1], periods)
        # In "Online rose, while Store fell", each clause has a column of its own.
        series = min(amounts_meant(table, [clause]), amounts_meant(table, clauses), key=len)
        if rises == bool(FALLS.search(clause.text)) or not series or not timeline:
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


def _timeline(clauses: list[Clause], periods: dict[int, Period]) -> list[int]:
    """The rows in order of time. Where periods repeat, those of the group that was named last."""
    groups = [rows_of(name) & periods.keys() for clause in reversed(clauses) for name in clause.names]
    for rows in (set(periods), *groups):
        if len({periods[row] for row in rows}) == len(rows) > 1:
            # Months with no year may run over a new year, so they keep the order they came in.
            return sorted(rows, key=lambda row: periods[row].order if periods[row].year else (row,))
    return []


def _statement(clauses: list[Clause]) -> list[Clause]:
    """The first clause, and those that a "to" or the "and" of "between" joins to it."""
    statement = clauses[:1]
    for before, clause in pairwise(clauses):
        joined = re.search(r"\bto$|\bbetween\b.*\band$", before.text, re.IGNORECASE)
        if not (joined or clause.text == " to") or RISES.search(clause.text) or FALLS.search(clause.text):
            break
        statement.append(clause)
    return statement


def _readings(statement: list[Clause], sentence: list[Clause], timeline: list[int]) -> list[list[list[int]]]:
    """The ways to read a statement. Each is the spans of rows that must all move as it says."""

    def places(clauses: list[Clause]) -> list[int]:
        return [place for place, row in enumerate(timeline) if any(row in clause.rows for clause in clauses)]

    named = places(statement) or places(sentence)
    if not named:
        text = "".join(clause.text for clause in sentence)
        turns = RISES.search(text) and FALLS.search(text)  # "rose, then fell"
        return [[list(step)] for step in pairwise(timeline)] if turns else [[timeline]]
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
