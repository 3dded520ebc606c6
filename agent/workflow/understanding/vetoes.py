"""Signs that a calculation misses the point, though it accounts for every word."""

from itertools import combinations
from math import inf

from agent.workflow.meaning import Request
from agent.workflow.understanding.clause import Clause
from agent.workflow.understanding.leftovers import loose_terms
from agent.workflow.understanding.lexicon import among
from agent.workflow.understanding.owners import has_several_rows
from agent.workflow.understanding.sentence import STATISTICS
from agent.workflow.understanding.words import singular


def is_vetoed(request: Request, clause: Clause) -> bool:
    return any(veto(request, clause) for veto in _VETOES)


def _drops_a_formula(request: Request, clause: Clause) -> bool:
    used = (request.measure, request.picked_by)
    return any(item.derived and item.derived not in used for item in clause.line.items)


def _narrows_nothing(request: Request, clause: Clause) -> bool:
    """ "Counting only the late ones"."""
    leads = [clause.line.beside(item, -1) for item in clause.line.items if item.is_word("only")]
    return not request.conditions and any(lead.is_word("counting", "considering") for lead in leads)


def _lists_what_is_one_figure(request: Request, clause: Clause) -> bool:
    """ "The average total"."""
    line = clause.line
    named = line.cues(*STATISTICS, "highest", "lowest")
    is_listed = any(item.is_word("and") for item in line.items) or any(
        line.beside(item, 1).is_word(",") and line.near(line.beside(item, 1), 1) in named for item in named
    )
    return len(request.statistics) > 1 and not is_listed


def _counts_for_a_rate(request: Request, clause: Clause) -> bool:
    """What it is a rate of was not found."""
    has_outcome = len(request.subsets) > (2 if request.kind == "difference" else 0)
    has_figure = request.measure or any(
        field.is_measure for item in clause.line.items for field in item.fields
    )
    return bool(clause.line.cues("rate")) and not (has_outcome or has_figure)


def _takes_money_for_time(request: Request, clause: Clause) -> bool:
    """ "How long do clients take to pay"."""
    items = clause.line.items
    is_all_money = all(item.field.is_about("money") for item in items if item.is_measure)
    return (
        bool(request.measure)
        and is_all_money
        and any(i.text in ("long", "longest", "shortest") for i in items)
    )


def _counts_all_rows_despite_a_word(request: Request, clause: Clause) -> bool:
    others = [item for item in clause.free("column") if not item.field.names_rows]
    return not request.columns and bool(others or loose_terms(clause.line))


def _counts_for_money(request: Request, clause: Clause) -> bool:
    """ "Where did we spend the most" is not about the number of rows."""
    if request.measure or request.kind in ("count", "distinct", "values", "groups_beyond"):
        return False
    line = clause.line
    words = [item for item in line.each("word") if item.text == "money" or among(item.text, "outgoings")]
    return any(
        line.near(item, -1).kind == "cue" or line.near(item, 1).is_cue("most", "least") for item in words
    )


def _ignores_a_ledgers_sides(request: Request, clause: Clause) -> bool:
    """One column holds what came in and what went out, and "spent" means only one of them."""
    line = clause.line
    if request.measure is None or not any(among(item.text, "outgoings") for item in line.items):
        return False
    sides = [f.name for f in line.fields if any(among(str(v).casefold(), "sides") for v in f.column.values)]
    amount = clause.field(request.measure.column)
    is_signed = "amount" in amount.meanings and not amount.lies_within(0, inf)
    tests = [each for each in (*request.conditions, *request.subsets) if not each.part]
    is_one_total = request.kind == "aggregate" and request.statistics == ["sum"] and bool(tests)
    is_sided = "amount" in amount.meanings and bool(sides) and not any(t.column in sides for t in tests)
    return (is_signed or is_sided) and not is_one_total


def _tests_a_column_twice(request: Request, clause: Clause) -> bool:
    """One of "at least 10 and above 80" must be about another column; "in May but not June" is no filter."""
    lower, upper = (">", ">="), ("<", "<=")
    return any(
        (one.column, one.part, one.formula) == (other.column, other.part, other.formula)
        and bool(one.values and other.values)
        and any({one.operator, other.operator} <= set(way) for way in (lower, upper))
        for one, other in combinations(request.conditions, 2)
    ) or any(
        (one.column, one.part) == (other.column, other.part)
        and {one.operator, other.operator} == {"==", "!="}
        for one, other in combinations(request.conditions, 2)
    )


def _takes_a_row_for_its_owner(request: Request, clause: Clause) -> bool:
    """ "The average employee", or one who "never" did a thing, is all of their rows together."""
    line = clause.line
    owners = [item for item in line.each("column") if has_several_rows(clause, item)]
    if request.kind == "aggregate":
        averaged = [item for item in owners if line.beside(item, -1).is_cue("mean", "median")]
        return any(item.quality > 0.8 and not line.beside(item, 1).is_measure for item in averaged)
    is_universal = any(item.is_universal and item.condition in request.conditions for item in line.items)
    return is_universal and request.kind in ("distinct", "values") and bool(owners)


def _averages_single_rows(request: Request, clause: Clause) -> bool:
    """What is ranked by its average has several rows, so the key is the wrong column."""
    is_averaged = request.kind == "rank" and request.statistics == ["mean"] and not request.implied
    if not is_averaged or request.keys[-1].part:
        return False
    key = clause.field(request.keys[-1].column)
    is_named = any(key in item.fields for item in clause.line.items)
    return key.names_rows and not is_named and "name" not in key.meanings


def _shares_out_what_is_only_the_scope(request: Request, clause: Clause) -> bool:
    """ "Of the closed deals, what percent ...", "the click rate for Bing, as a percentage"."""
    line = clause.line
    cues = line.cues("share", "fraction")
    if request.kind != "share" or not request.subsets or not cues:
        return False
    parts = [item for item in line.each("condition") if item.condition in request.subsets]
    is_set_off = line.near(line.near(cues[0], -1), -1).is_word(",") and line.near(cues[0], -1).is_cue("what")
    is_scope = is_set_off and all(clause.precedes(item, cues[0]) for item in parts)
    return is_scope or bool(request.measure and line.cues("rate"))


def _ranks_kinds_for_things(request: Request, clause: Clause) -> bool:
    """ "Which property" asks for one of them, and not for a `property_type`."""
    asked = (clause.line.near(cue, 1) for cue in clause.line.cues("which"))
    return request.statistics in (["max"], ["min"]) and any(item.is_thing_of_a_type for item in asked)


def _takes_a_test_for_the_measure(request: Request, clause: Clause) -> bool:
    """In "among overdue loans, the average days overdue", the first word picks the rows."""
    line = clause.line
    return any(
        line.near(cue, 1).is_measure and line.near(line.near(cue, 1), 1).text.endswith("s")
        for cue in line.cues("among")
    )


def _sums_single_rows(request: Request, clause: Clause) -> bool:
    """A total for each id is no total, so "each" meant something else."""
    if request.kind != "breakdown" or request.implied or not request.statistics:
        return False
    return all(
        field.is_identifier and field.names_rows for field in (clause.field(k.column) for k in request.keys)
    )


def _adds_up_what_is_counted(request: Request, clause: Clause) -> bool:
    """ "Who paid the most claims" is about their number."""
    things = (clause.line.beside(cue, 1) for cue in clause.line.cues("most", "least"))
    is_summed = request.kind == "rank" and request.statistics == ["sum"]
    return is_summed and any(item.kind == "column" and clause.line.names_the_rows(item) for item in things)


def _counts_numbers_for_journeys(request: Request, clause: Clause) -> bool:
    """A flight number is flown again and again, so different numbers are fewer than flights."""
    line = clause.line
    if (request.kind != "distinct" and request.statistics != ["nunique"]) or line.cues("distinct"):
        return False
    counted = clause.field((request.measure or request.keys[0]).column)
    is_named = any(counted in item.fields and among(singular(item.text), "timetabled") for item in line.items)
    return is_named and counted.is_identifier and "id" not in counted.meanings


_VETOES = (
    _counts_numbers_for_journeys,
    _adds_up_what_is_counted,
    _takes_a_test_for_the_measure,
    _sums_single_rows,
    _ranks_kinds_for_things,
    _counts_for_money,
    _ignores_a_ledgers_sides,
    _tests_a_column_twice,
    _takes_a_row_for_its_owner,
    _averages_single_rows,
    _shares_out_what_is_only_the_scope,
    _drops_a_formula,
    _narrows_nothing,
    _lists_what_is_one_figure,
    _counts_for_a_rate,
    _takes_money_for_time,
    _counts_all_rows_despite_a_word,
)
