"""Works the answer out a second time, by other means, and compares the two results."""

import re

from agent.messages import Message, clipped
from agent.tables.query import distinct_values
from agent.types import Redactable
from agent.workflow.attempts import whole_result
from agent.workflow.checks.comparison import confirms
from agent.workflow.context import Context
from agent.workflow.gateway import Part
from agent.workflow.generation.prompting import CodeRequest, code_of, needs_no_retry, small_request
from agent.workflow.generation.replies import means_of, same_code
from agent.workflow.generation.write_up import ResultPart
from agent.workflow.state import Comparison, State
from agent.workflow.task import Attempt, Means

STOPPED = Message("failure.stopped")
_ATTEMPTS = {"second": 2, "third": 1}
_COLUMNS_SEARCHED = 60
_READING = re.compile(r"^\W*([12])\W*[:：.][\s*]*(.+)$", re.MULTILINE)


def is_due(state: State) -> bool:
    """Whether a result awaits its cross-check. Only the model's code gets one, merged parts included."""
    own = not state.user_code or bool(state.plan and state.plan.parts)
    return state.options.cross_check and own and state.chosen is not None and state.comparison is None


def cross_check(state: State, context: Context) -> None:
    """Starts the next calculation, or says what the finished ones come to."""
    first, second, third = state.best("first"), state.best("second"), state.best("third")
    assert first is not None
    if state.calculation == "first":
        state.calculation = "second"
        if state.stopped or whole_result(state.attempts[first], context) is None:
            state.comparison = Comparison(outcome="none")
    elif second is None:
        state.comparison = Comparison(outcome="none")
    elif _agree(state, context, first, second):
        state.comparison = Comparison(outcome="agreed")
    elif not _differ(state, context, first, second):
        state.comparison = Comparison(outcome="none")
    elif state.calculation == "second" and not state.small_model and not state.stopped:
        state.calculation = "third"
    elif third is None:
        readings = dict(_READING.findall(state.words))
        told = [clipped(readings[n], 300) for n in "12"] if len(readings) == 2 else []
        if state.small_model and _is_unreduced(state.attempts[first], state.attempts[second]):
            first, second = second, first
        state.comparison = Comparison(outcome="differed", rivals=[first, second], readings=told)
        state.chosen = first
    else:
        _weigh_mended(state, context, first, second, third)


def _is_unreduced(one: Attempt, other: Attempt) -> bool:
    """Beside a single value, a small model's many rows mostly lack their last step."""
    sizes = [(attempt.result.rows or 1) if attempt.result else 1 for attempt in (one, other)]
    return sizes[0] > sizes[1] == 1 and not one.images


def _weigh_mended(state: State, context: Context, first: int, second: int, mended: int) -> None:
    """Mended code counts only against the other means: a copy of the winner proves nothing."""
    by_first_means = means_of(state.attempts[mended].code) == means_of(state.attempts[first].code)
    kept, replaced = (second, first) if by_first_means else (first, second)
    shown, check = (mended, kept) if by_first_means else (kept, mended)
    if _agree(state, context, shown, check):
        state.comparison, state.chosen = Comparison(outcome="agreed", mended=True), shown
    else:
        likelier = mended if _differ(state, context, replaced, mended) else replaced
        state.comparison = Comparison(outcome="differed", rivals=[likelier, kept])
        state.chosen = likelier


def may_retry(state: State) -> bool:
    attempts = state.attempts_of()
    cap = min(_ATTEMPTS[state.calculation], state.options.max_attempts)
    return not state.stopped and not needs_no_retry(attempts) and len(attempts) < cap


def code_request(state: State, context: Context) -> CodeRequest:
    first, second = (state.best(calculation) for calculation in ("first", "second"))
    assert first is not None
    if state.calculation == "third":
        assert second is not None
        return CodeRequest(instructions=_both(state.attempts[first], state.attempts[second]))
    attempt = state.attempts[first]
    means: Means = "SQL" if context.asked.too_large() or means_of(attempt.code) == "pandas" else "pandas"
    form = _form(attempt, context)
    if state.small_model:
        several = attempt.result is not None and attempt.result.kind == "dict" and state.user_code
        failed = [each for each in state.attempts_of("first") if each.code and not each.usable]
        plain = small_request([*failed, *state.attempts_of()], means)
        return CodeRequest(plain.attempts, [*form[:several], *plain.instructions])
    request = (
        f"\nThis question has been answered once. To check that answer, work it out yourself, in {means} "
        "as far as that goes, and with no chart. If no second calculation could give the same figures, "
        "say so in words."
    )
    return CodeRequest(state.attempts_of(), [Redactable.public(request), *form])


def _form(attempt: Attempt, context: Context) -> list[Redactable]:
    """Tells the second calculation the result's shape, but no name or order that came from the data."""
    value = attempt.result.value if attempt.result else None
    if not isinstance(value, list | dict):
        return [Redactable.public("Give one value.")]
    row = value[0] if isinstance(value, list) and value else value
    columns = {column.name for table in context.asked.dataset.tables for column in table.columns}
    names = sorted(row) if isinstance(row, dict) else []
    if not names or not all(name in columns or _spelt_in(attempt.code, name) for name in names):
        return []
    form = f"Give a {'dict with the keys' if isinstance(value, dict) else 'table with the columns'} {names}."
    for key, part in value.items() if isinstance(value, dict) else []:
        inner = part[0] if isinstance(part, list) and part else part
        own = list(inner) if isinstance(inner, dict) else []
        if own and all(name in columns or _spelt_in(attempt.code, name) for name in own):
            shape = "a dict with the keys" if inner is part else "a table with the columns"
            form += f" Under {key!r}, {shape} {own}."
    # Which keys a result has can depend on the data, even where the code spells them all.
    return [Redactable(text=form, private="")]


def _spelt_in(code: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code))


def _both(*attempts: Attempt) -> list[Part]:
    told: list[Part] = []
    for number, attempt in enumerate(attempts, 1):
        assert attempt.result is not None
        told += [Redactable.public(f"\nCalculation {number}:"), code_of(attempt)]
        told += [Redactable.public("It gave:"), ResultPart(attempt.result)]
    request = (
        "\nThe two results differ. If one calculation is mistaken, send that one again, mended, by its own "
        "means. If the question has two fair readings, send no code, but two lines that begin `1:` and `2:`, "
        "each saying in plain words, in the language of the question, how that calculation reads it."
    )
    return [*told, Redactable.public(request)]


def _agree(state: State, context: Context, shown: int, check: int) -> bool:
    """By the same means, the same result proves little, unless the table leaves no other."""
    one, other = state.attempts[shown], state.attempts[check]
    is_apart = means_of(one.code) != means_of(other.code) or context.asked.too_large()
    return bool(is_apart) and not same_code(one.code, other.code) and _confirms(one, other, context)


def _differ(state: State, context: Context, shown: int, check: int) -> bool:
    """A check that came to nothing, or to only a part of what is shown, does not contradict it."""
    one, other = state.attempts[shown], state.attempts[check]
    if whole_result(other, context) is None or any(finding.check == "empty" for finding in other.findings):
        return False
    return not (_confirms(one, other, context) or _confirms(other, one, context))


def _confirms(shown: Attempt, check: Attempt, context: Context) -> bool:
    columns = [(t, c.name) for t in context.asked.dataset.tables for c in t.columns if c.type == "text"]

    def is_data(name: str) -> bool:
        return any(name in (distinct_values(*column) or ()) for column in columns[:_COLUMNS_SEARCHED])

    value = whole_result(shown, context)
    return value is not None and confirms(value, whole_result(check, context), is_data)
