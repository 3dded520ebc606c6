"""Rows whose group key is missing: pandas drops them, and SQL lets them win a ranking."""

from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding

_MANY = 0.1  # of the rows: enough to upset a ranking


def check(case: Case) -> Iterator[CurableFinding]:
    yield from _dropped(case)
    yield from _ranked_first(case)


def _dropped(case: Case) -> Iterator[CurableFinding]:
    """A few such rows matter only where the groups are shown as if they made up the whole."""
    result = case.execution.result
    for step in case.execution.steps:
        if step.kind != "group" or not step.rows_lost or result is None:
            continue
        is_shown_whole = result.kind != "scalar" and (result.rows or len(case.cells)) == step.rows_out > 1
        if case.adds_up and (is_shown_whole or step.rows_lost > _MANY * step.rows_in):
            keys = ", ".join(step.keys) or Message("check.a_key")
            message = Message("check.missing_key", lost=step.rows_lost, rows=step.rows_in, keys=keys)
            yield case.doubt("missing_key", message, "Group with dropna=False." if is_shown_whole else "")
            return


def _ranked_first(case: Case) -> Iterator[CurableFinding]:
    rows = [row for row in case.value if isinstance(row, dict)] if isinstance(case.value, list) else []
    for query in case.program.queries[-1:]:
        for select in (select for select in query.selects[-1:] if select.args.get("limit")):
            for key in query.keys(select):
                use = query.column_of(key)
                if use and any(row.get(key.alias or use.name, "") is None for row in rows):
                    message = Message("check.missing_key_ranked", name=use.name)
                    yield case.doubt("missing_key", message, f'Add WHERE "{use.name}" IS NOT NULL.')
