"""A column compared with a value that it does not hold, as with 'yes' where it holds 'Yes'."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rapidfuzz import fuzz, process, utils

from agent.messages import Message, clipped
from agent.tables.query import holds_value
from agent.types import Redactable
from agent.workflow.checks.case import Case, folded, listed
from agent.workflow.explain.terms import Condition, Value
from agent.workflow.task import CurableFinding

_MOST_ROWS = 5_000_000  # to be searched for a value that the profile does not list
_SEARCHES = {"contains": str.__contains__, "startswith": str.startswith, "endswith": str.endswith}


def check(case: Case) -> Iterator[CurableFinding]:
    tests = [test for test in case.tests_of_values if test.operator in ("==", "!=", *_SEARCHES)]
    for name in dict.fromkeys(test.column.name for test in tests):
        sought = [(test, value) for test in tests if test.column.name == name for value in test.values]
        present = [value for test, value in sought if _holds(case, test, value)]
        for test, value in sought:
            if value not in present:
                yield from _judge(case, test, value, present)


def _holds(case: Case, test: Condition, value: Value) -> bool:
    """True where it cannot be told."""
    name, places = test.column.name, case.columns_named(test.column.name)
    is_text = any(column.type == "text" for _, column in places)
    if is_text != isinstance(value, str):
        # SQL casts one side to the other's type, and pandas reads text as a date.
        return test.in_sql or any(column.type in ("date", "datetime") for _, column in places)
    if not isinstance(value, str) or not value.strip():
        return True  # a number that no row has is an answer, and a test for blanks is a precaution
    is_pattern = test.operator in _SEARCHES and re.search(r"[\\.^$*+?|()\[\]{}]", value)
    held = case.values_of(name)
    if held is None or is_pattern:
        is_exact = test.operator not in _SEARCHES and not (test.column.tidied or test.ignores_case)
        return not is_exact or any(t.rows > _MOST_ROWS or holds_value(t, name, value) for t, _ in places)
    for method in (*test.column.tidied, *["lower"] * test.ignores_case):
        held = list(map(getattr(str, method), held))
    matches = _SEARCHES.get(test.operator, str.__eq__)
    return any(matches(each, value.lower() if test.ignores_case else value) for each in held)


def _judge(case: Case, test: Condition, value: Value, present: list[Value]) -> Iterator[CurableFinding]:
    name, held = test.column.name, case.values_of(test.column.name) or []
    near = _nearest(str(value), held)
    is_misspelt = near is not None and folded(near) == folded(value)
    if near is not None and folded(near) in map(folded, present):
        return  # one of several spellings, tried in case
    if test.operator == "!=" and not is_misspelt:
        return  # leaving out what is not there does no harm
    if present and not is_misspelt and (len(str(value)) < 3 or not case.was_said(str(value))):
        return  # a synonym, tried in case
    message = Message("check.absent_value", value=repr(value), name=name)
    if near is not None:
        message = Message("check.nearest_value", absent=message, near=repr(clipped(near, 100)))
    is_certain = is_misspelt and test.operator == "==" and not (present or case.program.has_alternatives)
    report = case.fault if is_certain else case.doubt
    yield report("absent_value", message, _cure(case, test, value, near))


def _nearest(value: str, held: list[str]) -> str | None:
    same = next((each for each in held if folded(each) == folded(value)), None)
    near = process.extractOne(
        value, held, scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=80
    )
    return same or (near[0] if near else None)


def _cure(case: Case, test: Condition, value: Value, near: str | None) -> Redactable:
    name, kind = test.column.name, case.program.known[test.column.name].type
    if kind != "text":
        return Redactable.public(
            f"{name!r} holds {'True and False' if kind == 'boolean' else 'numbers'}, not text."
        )
    search = f"\"{name}\" ILIKE '%…%'" if test.in_sql else f"[{name!r}].str.contains('…', case=False)"
    private = f"Search {name!r} without regard to case: {search}."
    if near is not None and not test.column.tidied and (test.operator != "==" or len(near) <= 100):
        return Redactable(text=f"In {name!r} it is spelt {clipped(near, 100)!r}.", private=private)
    anywhere = replace(test, operator="contains", ignores_case=True)
    held = case.values_of(name) or []
    if held and len(str(value)) > 2 and _holds(case, anywhere, str(value)):
        within = [clipped(each, 60) for each in held if folded(value) in each.casefold()][:3]
        if within:
            return Redactable(text=f"{name!r} holds {listed(within)}. {private}", private=private)
    values = listed(clipped(each, 40) for each in held[:10])
    text = f"{name!r} holds {values}. Use the one that means {value!r}; if none does, keep the code as it is."
    return Redactable(text=text if held else private, private=private)
