"""A filter that has no source in the question or the conversation."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.explain.phrasing import condition_in_words
from agent.workflow.meaning import Condition
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    understanding = case.understanding
    drops_rows = any(step.kind == "filter" and step.rows_out < step.rows_in for step in case.execution.steps)
    if not (drops_rows or case.program.embedded or understanding.requests):
        return  # a test that only labels rows may be part of any calculation
    doubted = set()
    for condition in (test.condition for test in case.filters):
        if condition.values and condition.column not in doubted and not _has_source(case, condition):
            doubted.add(condition.column)
            english, chinese = (condition_in_words(condition, each) for each in (False, True))
            message = (
                f"The code tests whether {english}, which the question does not ask for.",
                f"代码使用了条件“{chinese}”，但问题中没有这个要求。",
            )
            yield case.doubt("unasked_filter", message, f"Keep the rows of every {condition.column!r}.")


def _has_source(case: Case, condition: Condition) -> bool:
    understanding, name = case.understanding, condition.column
    asked = understanding.every_condition
    is_dated = case.is_dated(name)
    if any(each.column == name or (is_dated and case.is_dated(each.column)) for each in asked):
        return True
    texts = [
        f"{value:g}" if isinstance(value, float) else str(value).casefold() for value in condition.values
    ]
    if any(case.was_said(text) or (is_dated and case.was_said(text[:4])) for text in texts):
        return True
    if condition.operator in (">", "!=") and condition.values == [0] and name in case.program.divisors:
        return True
    if understanding.requests:
        return bool(understanding.loose) or not understanding.plain
    # The question was not understood in full, so the part that was not may be the source.
    is_concerned = any(ref.column == name for ref in understanding.concerned)
    return not understanding.plain or is_concerned or bool(understanding.unread)
