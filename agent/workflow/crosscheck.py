"""Works the answer out a second time, by other means, and compares the two results."""

import re
from typing import Any

from agent.records import Worded
from agent.report.export.grids import grids
from agent.workflow.checks.comparison import same_result
from agent.workflow.coding import Brief, code_of
from agent.workflow.context import Context
from agent.workflow.gateway import Part
from agent.workflow.prose import ResultPart
from agent.workflow.replies import means_of, same_code
from agent.workflow.state import Comparison, State
from agent.workflow.task import Means, Trial
from agent.workflow.wording import clipped, too_large

STOPPED = "It was stopped."
_ATTEMPTS = {"second": 2, "third": 1}
_MOST_ROWS = 100_000
_READING = re.compile(r"^\W*([12])\W*[:：.][\s*]*(.+)$", re.MULTILINE)


def is_due(state: State) -> bool:
    """For a result of the model's own making. Parts that were merged are given code, but the model's."""
    own = not state.given or bool(state.plan and state.plan.parts)
    return state.options.cross_check and own and state.chosen is not None and state.comparison is None


def cross_check(state: State, context: Context) -> None:
    """Starts the next calculation, or says what the finished ones come to."""
    first, second, third = state.best("first"), state.best("second"), state.best("third")
    assert first is not None
    if state.calculation == "first":
        state.calculation = "second"
        if state.stopped or _whole(state.trials[first], context) is None:
            state.comparison = Comparison(outcome="none")
    elif second is None or same_code(state.trials[first].code, state.trials[second].code):
        state.comparison = Comparison(outcome="none")
    elif _agree(state, context, first, second):
        state.comparison = Comparison(outcome="agreed")
    elif state.calculation == "second" and not state.small_model and not state.stopped:
        state.calculation = "third"
    elif third is None:
        readings = dict(_READING.findall(state.words))
        told = [clipped(readings[n], 300) for n in "12"] if len(readings) == 2 else []
        state.comparison = Comparison(outcome="differed", rivals=[first, second], readings=told)
    else:
        _weigh_mended(state, context, first, second, third)


def _weigh_mended(state: State, context: Context, first: int, second: int, mended: int) -> None:
    """Mended code counts only against the other means: a copy of the winner proves nothing."""
    by_first_means = means_of(state.trials[mended].code) == means_of(state.trials[first].code)
    kept, replaced = (second, first) if by_first_means else (first, second)
    if not same_code(state.trials[mended].code, state.trials[kept].code) and _agree(
        state, context, mended, kept
    ):
        state.comparison = Comparison(outcome="agreed")
        state.chosen = mended if by_first_means else first
    else:
        likelier = replaced if _agree(state, context, mended, replaced) else mended
        state.comparison = Comparison(outcome="differed", rivals=[likelier, kept])
        state.chosen = likelier


def may_retry(state: State) -> bool:
    attempts = state.attempts()
    cap = min(_ATTEMPTS[state.calculation], state.options.max_attempts)
    return not state.stopped and state.best() is None and len(attempts) < cap


def brief(state: State, context: Context) -> Brief:
    first, second = (state.best(calculation) for calculation in ("first", "second"))
    assert first is not None
    if state.calculation == "third":
        assert second is not None
        return Brief(instructions=_both(state.trials[first], state.trials[second]))
    trial = state.trials[first]
    means: Means = "SQL" if too_large(context.asked) or means_of(trial.code) == "pandas" else "pandas"
    form = _form(trial, context)
    if state.small_model:
        several = trial.result is not None and trial.result.kind == "dict" and state.given
        return Brief(state.attempts(), [*form[:several], Worded.public(f"Use {means}.")])
    request = (
        f"\nThis question has been answered once. To check that answer, work it out yourself, in {means} "
        "as far as that goes, and with no chart. If no second calculation could give the same figures, "
        "say so in words."
    )
    return Brief(state.attempts(), [Worded.public(request), *form])


def _form(trial: Trial, context: Context) -> list[Worded]:
    """Names that came out of the data, as a pivot's do, would give the answer away."""
    value = trial.result.value if trial.result else None
    if not isinstance(value, list | dict):
        return [Worded.public("Give one value.")]
    row = value[0] if isinstance(value, list) and value else value
    columns = {column.name for table in context.asked.dataset.tables for column in table.columns}
    names = list(row) if isinstance(row, dict) else []
    if not names or not all(name in columns or name in trial.code for name in names):
        return []
    form = f"Give a {'dict with the keys' if isinstance(value, dict) else 'table with the columns'} {names}."
    return [Worded(text=form, private=form if trial.blind else "")]


def _both(*trials: Trial) -> list[Part]:
    told: list[Part] = []
    for number, trial in enumerate(trials, 1):
        assert trial.result is not None
        told += [Worded.public(f"\nCalculation {number}:"), code_of(trial)]
        told += [Worded.public("It gave:"), ResultPart(trial.result)]
    request = (
        "\nThe two results differ. If one calculation is mistaken, send that one again, mended, by its own "
        "means. If the question has two fair readings, send no code, but two lines that begin `1:` and `2:`, "
        "each saying in plain words, in the language of the question, how that calculation reads it."
    )
    return [*told, Worded.public(request)]


def _agree(state: State, context: Context, one: int, other: int) -> bool:
    return same_result(_whole(state.trials[one], context), _whole(state.trials[other], context))


def _whole(trial: Trial, context: Context) -> Any:
    """All of a result, past the rows that are shown. None where there is none, or too much, to compare."""
    result = trial.result
    if result is None or not result.truncated:
        return result and result.value
    tables = grids(result.value, context.folder / trial.parquet) if trial.parquet else []
    if not tables or sum(table.count for table in tables) > _MOST_ROWS:
        return None
    return {
        table.title: [dict(zip(table.columns, row, strict=True)) for row in table.rows] for table in tables
    }
