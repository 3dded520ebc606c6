"""The question asks about something that the data does not name, such as profit with no costs."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    """It has no cure: only the user can say whether the columns used are what they meant."""
    used = ", ".join(case.program.columns[:6])
    searched = [str(value).casefold() for test in case.filters for value in test.condition.values]
    understanding = case.understanding
    expected = {name for request in understanding.requests for name in request.columns}
    keys = {name for join in case.task.dataset.joins for name in (join.left_column, join.right_column)}
    is_left_out = set(case.program.columns) - keys <= expected and not (
        understanding.unknown or understanding.vague
    )
    if understanding.loose and is_left_out and (understanding.requests or understanding.shape):
        words = " ".join(understanding.loose)
        message = (
            f"“{words}” matches nothing in the data, and the answer takes no account of it.",
            f"“{words}”在数据中没有对应的内容，答案没有考虑它。",
        )
        yield case.doubt("unknown_term", message)
    for term, ingredients in understanding.unknown.items():
        is_derived = bool(ingredients) and all(ref.column in case.program.columns for ref in ingredients)
        if not is_derived and not any(term.casefold() in text for text in searched):
            yield case.doubt(
                "unknown_term",
                (
                    f"Nothing in the data is called “{term}”."
                    + (
                        f" The answer was worked out from {used}, which may not be what you meant."
                        if used
                        else ""
                    ),
                    f"数据中没有“{term}”。"
                    + (f"答案是根据 {used} 算出的，可能并非您的本意。" if used else ""),
                ),
            )
