"""Requests about the table itself: its columns, its gaps, its repeated rows."""

from agent.workflow.meaning import Key, Request
from agent.workflow.understanding.clause import Clause
from agent.workflow.understanding.sentence import EDGE, Item

_COLUMNS = ("column", "columns", "field", "fields", "variable", "variables", "feature", "features")
_REPEATS = ("duplicate", "duplicates", "duplicated")


def _take_word(clause: Clause, *words: str) -> Item:
    item = next((item for item in clause.free("word") if item.text in words), EDGE)
    clause.use(item)
    return item


def inventory(clause: Clause) -> Request | None:
    if clause.free("column"):
        return None
    noun, counter = _take_word(clause, *_COLUMNS), clause.take("count")
    head = clause.line.near(counter, 1)
    is_counted = counter is not EDGE and clause.line.beside(counter, 1) is noun
    if _take_word(clause, *_REPEATS) is not EDGE:
        fact = "duplicates" if counter is not EDGE and noun is EDGE else ""
    elif clause.take("missing") is EDGE:
        fact = "columns" if is_counted and not clause.free("condition") else ""
    elif is_counted:
        fact = "columns_with_gaps"
    elif noun is not EDGE and clause.take("most", "highest") is not EDGE:
        fact = "most_gaps" if clause.take("which", "what") is not EDGE else ""
    elif noun is not EDGE and clause.take("by", "per", "which") is not EDGE:
        fact = "gaps_by_column"
    elif head.is_row_word:
        if (one := clause.line.near(clause.take(">="), 1)).number == 1:
            clause.use(one)
        fact = "rows_with_gaps"
    else:
        clause.take("sum")
        fact = "gaps" if head.is_cue("missing") else ""
    return Request(kind="inventory", outer=fact) if fact else None


def closest_column(clause: Clause) -> Request | None:
    """ "Which column is most correlated with price"."""
    items = clause.measures()
    cues = [clause.take("correlation"), clause.take("most", "highest"), clause.take("which", "what")]
    if EDGE in cues or len(items) != 1 or _take_word(clause, *_COLUMNS, "factor", "factors") is EDGE:
        return None
    clause.use(*items, _take_word(clause, "other"), _take_word(clause, "numeric", "numerical"))
    clause.assume(
        "Columns are ranked by the size of their correlation, whether it is positive or negative.",
        "各列按相关系数的绝对值排序。",
    )
    return Request(kind="closest", keys=[Key(column=items[0].field.name)], top=clause.take_count() or 1)
