"""Writes the assumptions, doubts and method of the chosen attempt, or the reasons for a failure."""

import json
from collections.abc import Iterator

from pydantic import JsonValue

from agent.messages import Language, Message, Text, clipped
from agent.types import Alternative, MethodLine
from agent.workflow.explain.method import describe, describe_briefly
from agent.workflow.generation.replies import stated_assumptions
from agent.workflow.grounding.confirmed import drawn_on
from agent.workflow.params import mentions, replaced_values, told
from agent.workflow.reading_effects import program_of
from agent.workflow.state import State, Verdict
from agent.workflow.task import Ambiguity, Attempt, Task

_LACKING = ("replay.column_missing", "replay.table_missing")


def reach_verdict(state: State, task: Task) -> Verdict:
    language = task.language
    if state.chosen is None:
        if state.words:
            said = [
                *_context_of(state, task),
                *[Message("verdict.in_words")] * (state.small_model and not state.report),
            ]
            said += [Message("report.saved", name=state.report)] * bool(state.report)
            return Verdict(assumptions=_worded(said, language))
        return Verdict(error="\n".join(map(language.word, _account_of_failure(state, task))))
    attempt, rivals = state.attempts[state.chosen], _rivals(state, task, language)
    outcome = state.comparison.outcome if state.comparison else "none"
    closing = [*_other_steps(state), *_data_versions(task)]
    if attempt.execution and attempt.functions_version:
        closing.insert(
            0,
            Message(
                "verdict.functions", names=attempt.execution.functions, version=attempt.functions_version
            ),
        )
    if state.comparison and not rivals:
        closing.append(Message("verdict.agreed" if outcome == "agreed" else "verdict.not_cross_checked"))
    return Verdict(
        assumptions=assumptions(state, task, language),
        doubts=_doubts(state, task, language),
        english_doubts=[] if language == Language.EN else _doubts(state, task, Language.EN),
        method=[
            *(MethodLine(text=language.word(line)) for line in attempt.changes),
            *describe(task, attempt),
            *(MethodLine(text=language.word(line)) for line in closing),
        ],
        cross_check=outcome,
        alternatives=_both_readings(attempt, state.ambiguity, language) if state.ambiguity else rivals,
    )


def assumptions(state: State, task: Task, language: Language) -> list[str]:
    assert state.chosen is not None
    attempt = state.attempts[state.chosen]
    stated = stated_assumptions(attempt.code) if state.options.checks else []
    stated = [line for line in stated if line not in state.outdated]
    planned = state.plan.assumptions if state.plan else []  # the code was told to make them
    said = [
        *_context_of(state, task),
        *told(attempt.code, attempt.execution.params if attempt.execution else {}),
    ]
    old = replaced_values(task, attempt)
    said += [line for line in (*stated, *planned) if not mentions(line, old, task.language)]
    said += task.definitions
    if not state.user_code or state.shown_parts:
        said += [
            Message("verdict.drew_on", question=each.question)
            for each in drawn_on(task, state.attempts[state.chosen])
        ]
    said += [
        *_about_tables(task, state.attempts[state.chosen], state.small_model),
        *filter(None, [state.kept]),
    ]
    said += [Message("verdict.needs_stronger")] * (state.small_model and state.options.effort == "thorough")
    if (comparison := state.comparison) and comparison.picked:
        picked = _rivals(state, task, language)[comparison.rivals.index(state.chosen)]
        said.append(Message("verdict.picked", reading=picked.reading))
    elif comparison and comparison.mended:
        said.append(Message("verdict.mended"))
    return _worded(said, language)


def _about_tables(task: Task, attempt: Attempt, small_model: bool) -> Iterator[Message]:
    program = program_of(task, attempt)
    for table in program.tables:
        if table.recipe:
            yield table.recipe.told(table.name)
            yield from table.recipe.inherited
        long = [c for c in table.columns if c.name in program.columns and c.is_prose]
        if small_model and long:
            yield Message("verdict.only_keywords", name=long[0].name)


def why_it_failed(attempt: Attempt) -> Text:
    if faults := [finding.message for finding in attempt.findings if finding.severity == "fault"]:
        return Message("list.sentences", items=faults)
    return attempt.error or Message("check.no_result")


def _doubts(state: State, task: Task, language: Language) -> list[str]:
    assert state.chosen is not None
    attempt = state.attempts[state.chosen]
    in_parts = [doubt for part in state.shown_parts.values() for doubt in part.doubts]
    doubts = [
        *state.warnings,
        *[Message("verdict.disputed")] * state.was_disputed,
        *[Message("verdict.functions_changed", before=state.functions_were, now=attempt.functions_version)]
        * (state.functions_were not in ("", attempt.functions_version)),
        *(
            Message("verdict.old_title", title=chart.title)
            for chart in (attempt.execution.charts if attempt.execution else [])
            if not chart.described and mentions(chart.title, replaced_values(task, attempt), task.language)
        ),
        *_doubts_of_parts(state),
        *(
            Message("list.named", name=table.name, text=doubt)
            for table in program_of(task, attempt).tables
            for doubt in (table.recipe.doubts if table.recipe else [])
        ),
        *(finding.message for finding in attempt.findings if finding.message not in in_parts),
        *(attempt.losses or []),
        *(_ambiguity_doubt(attempt, ambiguity, language) for ambiguity in attempt.ambiguities or []),
    ]
    if state.disputed:
        shown, other = _rivals(state, task, language)
        differed = Message(
            "verdict.differed",
            shown=_in_brief(shown.result, language),
            reading=shown.reading.rstrip(".。"),
            other=_in_brief(other.result, language),
            other_reading=other.reading.rstrip(".。"),
        )
        doubts.append(differed)
    elif state.small_model and state.comparison and state.comparison.outcome == "none":
        doubts.append(Message("verdict.small_model"))
    return _worded(doubts, language)


def _doubts_of_parts(state: State) -> Iterator[Text]:
    """A step that failed counts too, if the model saw no result and so could not go round it."""
    for question, part in state.shown_parts.items():
        if not part.code:
            yield Message("failure.part", question=question, reason=part.problem)
        yield from (Message("list.sentences", items=[question, doubt]) for doubt in part.doubts)


def _other_steps(state: State) -> list[Message]:
    others = [(question, part) for question, part in state.parts.items() if question not in state.shown_parts]
    return [
        Message("verdict.also_looked", question=question)
        if part.code
        else Message("failure.part", question=question, reason=part.problem)
        for question, part in others
    ]


def _worded(lines: list[Text], language: Language) -> list[str]:
    return list(dict.fromkeys(map(language.word, lines)))


def _context_of(state: State, task: Task) -> list[Text]:
    """What the question's own words do not tell a reader of the exported report."""
    sent = task.history if state.followed is None else task.history[len(task.history) - state.followed :]
    earlier = "” → “".join(clipped(turn.question, 120) for turn in sent)
    added = [
        Message("verdict.replied", question=state.asked_back[said], text=said)
        if said in state.asked_back
        else Message("verdict.added", text=said)
        for said in task.guidance
    ]
    return [*[Message("verdict.follows", questions=earlier)] * bool(sent), *added]


def _rivals(state: State, task: Task, language: Language) -> list[Alternative]:
    """The two calculations, if the cross-check found that they differ."""
    if state.comparison is None:
        return []
    attempts = [state.attempts[rival] for rival in state.comparison.rivals]
    readings = state.comparison.readings or [
        "; ".join(
            filter(None, [*stated_assumptions(attempt.code), describe_briefly(task, attempt, language)])
        )
        for attempt in attempts
    ]
    return [
        Alternative(
            reading=reading or language.say("verdict.see_code"), result=_value(attempt), code=attempt.code
        )
        for attempt, reading in zip(attempts, readings, strict=True)
    ]


def _data_versions(task: Task) -> list[Message]:
    return [Message("data.file", file=file) for file in task.files.values()]


def _ambiguity_doubt(attempt: Attempt, ambiguity: Ambiguity, language: Language) -> Message:
    shown, other = _in_brief(_value(attempt), language), _in_brief(ambiguity.result, language)
    if not ambiguity.ran or other == shown:
        other = language.say("verdict.other_detail" if ambiguity.ran else "verdict.unknown")
    used, unused = ambiguity.point.used.translatable, ambiguity.point.other.translatable
    return Message("verdict.ambiguous", reading=used, shown=shown, other_reading=unused, other=other)


def _both_readings(attempt: Attempt, ambiguity: Ambiguity, language: Language) -> list[Alternative]:
    both = (ambiguity.point.used, _value(attempt)), (ambiguity.point.other, ambiguity.result)
    return [
        Alternative(
            reading=language.say("verdict.with", reading=each.translatable), result=result, code=attempt.code
        )
        for each, result in both
    ]


def _value(attempt: Attempt) -> JsonValue:
    return attempt.result.value if attempt.result else None


def _in_brief(result: JsonValue, language: Language) -> str:
    if isinstance(result, list):
        return clipped("; ".join(_in_brief(each, language) for each in result[:20]), 120) or "[]"
    if isinstance(result, dict):
        return clipped(", ".join(_in_brief(each, language) for each in result.values()), 120)
    if isinstance(result, float):
        return language.number(f"{result:,.2f}" if abs(result) >= 100 else f"{result:.4g}")
    return clipped(result if isinstance(result, str) else json.dumps(result), 120)


def _account_of_failure(state: State, task: Task) -> list[Text]:
    reasons = [why_it_failed(attempt) for attempt in state.attempts]
    if len(reasons) > 1:
        tried = [Message("failure.attempts", count=len(reasons))]
        tried += [Message("failure.attempt", number=n, reason=reason) for n, reason in enumerate(reasons, 1)]
    else:
        tried = [Message("list.sentences", items=[Message("failure.no_answer"), *reasons])]
    if lacking := [each for each in state.warnings if getattr(each, "key", "") in _LACKING]:
        tried = [Message("list.sentences", items=[Message("replay.no_fit"), *lacking])]  # and no KeyError
    files = _data_versions(task) * state.options.unattended
    changes = [change for change in state.changes if change not in lacking]
    return [*tried, *changes, *files, *filter(None, [state.stopped])]
