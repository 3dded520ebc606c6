"""Signs that a calculation misses the point, though it accounts for every word."""

from agent.workflow.meaning import Request
from agent.workflow.understanding.clause import Clause
from agent.workflow.understanding.leftovers import loose_terms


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
    return len(request.statistics) > 1 and not any(item.is_word("and", ",") for item in clause.line.items)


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


_VETOES = (
    _drops_a_formula,
    _narrows_nothing,
    _lists_what_is_one_figure,
    _counts_for_a_rate,
    _takes_money_for_time,
    _counts_all_rows_despite_a_word,
)
