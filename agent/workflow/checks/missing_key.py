"""Rows that fall out of a grouping because their key is missing."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding

_MANY = 0.1  # of the rows: enough to upset a ranking


def check(case: Case) -> Iterator[CurableFinding]:
    """A few such rows matter only where the groups are shown as if they made up the whole."""
    result = case.execution.result
    for step in case.execution.steps:
        if step.kind != "group" or not step.rows_lost or result is None:
            continue
        is_shown_whole = result.kind != "scalar" and (result.rows or len(case.cells)) == step.rows_out > 1
        is_added_up = bool(case.program.words & {"sum", "size", "count", "value_counts"})
        if is_added_up and (is_shown_whole or step.rows_lost > _MANY * step.rows_in):
            keys = ", ".join(step.keys) or "key"
            message = (
                f"{step.rows_lost:,} of {step.rows_in:,} rows have no {keys}, and are in none of the groups.",
                f"{step.rows_in:,} 行中有 {step.rows_lost:,} 行缺少 {keys}，没有计入任何分组。",
            )
            yield case.doubt("missing_key", message, "Group with dropna=False." if is_shown_whole else "")
            return
