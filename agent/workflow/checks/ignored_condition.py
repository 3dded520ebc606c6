"""A value, number or period of the question that the code ignores, or tests the wrong way."""

import calendar
import re
from collections.abc import Iterator

from agent.records import Worded
from agent.workflow.checks.case import Case
from agent.workflow.explain.phrasing import condition_in_words
from agent.workflow.meaning import Condition
from agent.workflow.task import CurableFinding
from agent.workflow.understanding.hints import meaning

_SPLITS = {"groupby", "value_counts", "crosstab", "pivot_table", "pivot", "get_dummies", "group", "cut"}
_COMPUTES_DATES = {"max", "DateOffset", "Timedelta", "timedelta", "iloc", "tail"}
_BY_POSITION = {"iloc", "iat", "columns", "values", "to_numpy", "itertuples", "filter", "isna", "dropna"}
_COMPLEMENTS = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "==": "!=", "!=": "=="}


def check(case: Case) -> Iterator[CurableFinding]:
    understanding = case.understanding
    asked = [each for request in understanding.requests for each in (*request.conditions, *request.subsets)]
    for condition in {each.model_dump_json(): each for each in asked or understanding.conditions}.values():
        if not _is_applied(case, condition) or _is_applied_wrongly(case, condition):
            english, chinese = (condition_in_words(condition, each) for each in (False, True))
            message = (
                f"The question says “{condition.words}”, but the code does not seem to test that {english}.",
                f"问题中提到“{condition.words}”，但代码似乎没有使用条件“{chinese}”。",
            )
            text, private = (meaning(condition, "df", privacy) for privacy in ("default", "strict"))
            cure = Worded(text=f"Be sure to use it: {text}", private=f"Be sure to use it: {private}")
            yield case.doubt("ignored_condition", message, cure)
    if understanding.plain:
        yield from _ignored_words(case)


def _ignored_words(case: Case) -> Iterator[CurableFinding]:
    understanding, numbers = case.understanding, case.program.numbers
    for number in map(abs, understanding.numbers):
        forms = (
            number,
            number / 100,
            1 - number / 100,
            1 + number / 100,
            number - 1,
            number + 1,
            100 - number,
        )
        if number > 1 and not any(round(form, 9) in numbers for form in forms):
            message = (
                f"The question says {number:g}, which the code never uses.",
                f"问题中的 {number:g} 在代码中没有用到。",
            )
            yield case.doubt("ignored_condition", message, f"The calculation uses the number {number:g}.")
    explained = {each.column for each in understanding.conditions}
    is_narrowed = any(test.condition.column not in explained for test in case.filters)
    if (
        understanding.vague
        and not is_narrowed
        and not case.program.words & (_SPLITS | {"nlargest", "nsmallest"})
    ):
        word = understanding.vague[0]
        message = (f"Nothing in the code stands for “{word}”.", f"代码中没有与“{word}”对应的条件。")
        yield case.doubt("ignored_condition", message, f"Select the rows that {word!r} describes.")


def _is_applied(case: Case, condition: Condition) -> bool:
    program = case.program
    if case.is_dated(condition.column) and condition.values:
        return _names_the_period(case, condition)
    texts = [value.casefold() for value in condition.values if isinstance(value, str)]
    inside = "\n".join(program.strings).casefold()
    if texts and all(text in inside for text in texts) and len(texts[0]) > 3:
        return True
    if condition.column not in program.columns:
        is_by_position = not program.columns and bool(program.words & _BY_POSITION)
        return is_by_position or any(condition.column in text for text in program.strings)
    if condition.other:
        return condition.other in program.columns and not program.words & {"shift", "diff"}
    column = case.homes(condition.column)[0][1]
    if column.distinct == 2 or not condition.values:
        return True  # a flag can be summed or averaged as it is, and there are many ways to count gaps
    if texts:
        tested = [test.condition for test in case.filters if test.condition.column == condition.column]
        is_loose = any(each.operator != "==" or not each.values for each in tested)
        is_shortened = any(len(part) > 2 and part.casefold() in texts[0] for part in program.strings)
        is_split = bool(program.words & _SPLITS) and not tested
        return is_loose or is_shortened or is_split or all(text in inside for text in texts)
    wanted = [abs(float(value)) for value in condition.values]
    step = 1 if column.type == "integer" and condition.operator != "==" else 0
    return wanted == [0] or all({n, n - step, n + step, n * 100} & program.numbers for n in wanted)


def _names_the_period(case: Case, condition: Condition) -> bool:
    program = case.program
    inside = "\n".join(program.strings).casefold()
    if condition.from_data and program.words & _COMPUTES_DATES and not program.words & {"now", "today"}:
        return True
    if condition.part == "weekday":
        return bool(re.search(r"day_?name|day_?of_?week|weekday|dow|%[aw]", program.code, re.IGNORECASE))
    for value in condition.values[:1] if condition.operator == "between" else condition.values:
        year, month, quarter = re.match(r"(\d{4})?(?:-(\d\d))?(?:Q(\d))?", str(value)).groups()  # type: ignore[union-attr]
        step = 0 if condition.operator == "==" else 1
        if year and not {int(year), int(year) - step, int(year) + step} & program.numbers:
            return False
        number = int(month or 0) or (value if isinstance(value, int) and not year else 0)
        is_month = number in range(1, 13) and condition.part != "quarter"
        is_named = is_month and calendar.month_abbr[number].casefold() in inside
        is_quarter = "quarter" in program.words or re.search(r"q[1-4]", inside) is not None
        if number and condition.operator == "==" and number not in program.numbers and not is_named:
            if condition.part != "quarter" or number * 3 - 2 not in program.numbers:
                return False
        elif (
            condition.from_data
            and number
            and number not in program.numbers
            and not is_quarter
            and number != 1
        ) or (quarter and not {int(quarter), int(quarter) * 3 - 2} & program.numbers):
            return False
    return True


def _is_applied_wrongly(case: Case, condition: Condition) -> bool:
    """ "At least 4" tested as "above 4", or a flag tested for its opposite."""
    tests = [test.condition for test in case.filters if test.condition.column == condition.column]
    tests = [test for test in tests if test.part == condition.part and test.operator in _COMPLEMENTS]
    if len(tests) != 1 or condition.operator not in _COMPLEMENTS or len(condition.values) != 1:
        return False
    test, column = tests[0], case.homes(condition.column)[0][1]
    if case.program.has_negation or not case.understanding.plain:
        return False
    if test.values == condition.values:
        is_edge = condition.values[0] in (column.minimum, column.maximum) or column.distinct == 2
        return test.operator != condition.operator and not is_edge and column.type != "text"
    is_other = test.operator == condition.operator == "==" and len(test.values) == 1
    is_only = sum(each.column == column.name for each in case.understanding.conditions) == 1
    return (
        is_other
        and is_only
        and test.values[0] in column.values
        and len(case.understanding.conditions[0].values) == 1
    )
