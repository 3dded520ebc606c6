"""A join that multiplies rows, or drops them."""

from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding
from sandbox.contract import Step

_KEEP_ALL = (
    "Merge from the larger table with how='left', and group with dropna=False.",
    "Start from the larger table, and use LEFT JOIN.",
)


def check(case: Case) -> Iterator[CurableFinding]:
    sizes = [table.rows for table in case.program.tables]
    for step in case.execution.steps:
        # Pairing a table's rows with one another is meant to multiply or drop them.
        is_self_join = step.rows_in == step.right_rows and sizes.count(step.rows_in) < 2
        if step.kind != "join" or step.how == "cross" or is_self_join:
            continue
        keys = ", ".join(step.keys) or Message("check.its_key")
        lost, rows = _loss(step, sizes)
        if step.repeated_keys == "both":
            message = Message(
                "check.join_multiplied", keys=keys, rows_in=step.rows_in, rows_out=step.rows_out
            )
            yield case.doubt("join", message, "Before joining, reduce one table to one row for each key.")
        elif lost and len(sizes) > 1:
            message = Message("check.join_lost", keys=keys, lost=lost, rows=rows)
            yield case.doubt("join", message, _KEEP_ALL[step.query is not None])


def _loss(step: Step, whole: list[int]) -> tuple[int, int]:
    """Joining to a selection is a way to filter, and an unused entry of a look-up table is no loss."""
    if step.repeated_keys == "right":
        return step.right_rows_lost if step.rows_in in whole else 0, step.right_rows
    return step.rows_lost if step.right_rows in whole and "anti" not in step.how else 0, step.rows_in
