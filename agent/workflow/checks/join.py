"""A join that multiplies rows, or drops them."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding
from sandbox.contract import Step


def check(case: Case) -> Iterator[CurableFinding]:
    for step in case.execution.steps:
        if step.kind != "join" or step.how == "cross":
            continue
        keys = ", ".join(step.keys) or "its key"
        if step.repeated_keys == "both" and not _is_self_join(step):
            message = (
                f"The join on {keys} turned {step.rows_in:,} rows into {step.rows_out:,}: the key repeats "
                "in both tables, so amounts may be counted more than once.",
                f"按 {keys} 连接后，{step.rows_in:,} 行变成了 {step.rows_out:,} 行："
                "两张表中该键都有重复，数值可能被重复计算。",
            )
            yield case.doubt("join", message, "Before merging, reduce one table to one row for each key.")
        elif step.rows_lost and _joins_whole_tables(case, step):
            message = (
                f"The join on {keys} left out {step.rows_lost:,} of {step.rows_in:,} rows with no match.",
                f"按 {keys} 连接时，{step.rows_in:,} 行中有 {step.rows_lost:,} 行没有匹配，未计入结果。",
            )
            yield case.doubt("join", message, "Merge with how='left', and group with dropna=False.")


def _is_self_join(step: Step) -> bool:
    """Pairing a table's rows with one another is meant to multiply them."""
    return step.rows_in == step.right_rows and step.expression.count(step.expression.partition(".")[0]) > 1


def _joins_whole_tables(case: Case, step: Step) -> bool:
    """Joining to a selection is a way to filter, and an unused entry of a look-up table is no loss."""
    is_whole = any(table.rows == step.right_rows for table in case.task.dataset.tables)
    return is_whole and step.repeated_keys != "right"
