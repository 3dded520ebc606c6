"""A filter that takes one spelling of a value and misses another, as with 'R1' beside 'r1'."""

from collections.abc import Iterator

from agent.messages import Message, clipped
from agent.types import Redactable
from agent.workflow.checks.case import Case, folded, listed
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    tests = [
        test
        for test in case.tests_of_values
        if test.operator in ("==", "!=") and not (test.column.tidied or test.ignores_case)
    ]
    for test in tests:
        name, held = test.column.name, case.values_of(test.column.name) or []
        sought = {value for each in tests if each.column.name == name for value in each.values}
        found = {folded(value) for value in test.values if value in held}
        if missed := [clipped(each, 40) for each in held if each not in sought and folded(each) in found][:5]:
            message = Message("check.other_spelling", name=name, values=listed(missed))
            tidied = f'lower(trim("{name}"))' if test.in_sql else f"[{name!r}].str.strip().str.lower()"
            cure = f"Compare {tidied} with lower-case text."
            worded = Redactable(text=f"{name!r} also holds {listed(missed)}. {cure}", private=cure)
            yield case.doubt("other_spelling", message, worded)
