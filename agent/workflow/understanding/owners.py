"""Requests about those who have several rows each, such as the customers in a table of orders."""

from agent.workflow.meaning import Measure, Request
from agent.workflow.understanding.clause import Clause, key_of
from agent.workflow.understanding.sentence import EDGE, Item

_MANY = 20  # with fewer values, a column sorts rows into kinds


def has_several_rows(clause: Clause, item: Item) -> bool:
    if not item.is_sure_column or item.is_measure or item.field.is_date or item.is_thing_of_a_type:
        return False
    return not clause.line.tells_rows_apart(item.field) and item.field.column.distinct > 1


def owners_who_never(clause: Clause) -> Request | None:
    """ "How many accounts never paid late" counts those whose every row passes the test."""
    asker = clause.take("count", "which")
    owner = clause.line.near(asker, 1)
    tests = [item for item in clause.free("condition") if item.is_universal and item.condition]
    if len(tests) != 1 or not has_several_rows(clause, owner):
        return None
    clause.use(owner, tests[0])
    return Request(
        kind="groups_beyond",
        keys=[key_of(owner)],
        subsets=[item.condition for item in tests if item.condition],
        limit="== 100",
        outer="count" if asker.cue == "count" else "",
    )


def average_total(clause: Clause) -> Request | None:
    """ "On average, how much was each patient billed in total"."""
    outer, total = clause.take("mean", "median"), clause.take("sum")
    owners = [item for item in clause.free("column") if has_several_rows(clause, item)]
    if EDGE in (outer, total) or len(owners) != 1 or owners[0].field.column.distinct < _MANY:
        return None
    lead, items = clause.line.near(owners[0], -1), clause.measures()
    if any(item.is_word("and") for item in clause.line.items) or len(items) != 1 or lead.text == "by":
        return None
    clause.use(owners[0], items[0], lead if lead.is_cue("by", "per") else EDGE)
    measure = items[0].derived or Measure(column=items[0].field.name)
    request = Request(
        kind="across", keys=[key_of(owners[0])], measure=measure, statistics=["sum"], outer=outer.cue
    )
    return request if items[0].is_sure_column else None
