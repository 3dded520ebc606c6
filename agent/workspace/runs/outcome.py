"""Turns the graph's state into what is stored and shown."""

from agent.report.compose import compose
from agent.report.text import escape
from agent.store.run_record import RunOutcome, ShownPart
from agent.types import Answer, Status
from agent.workflow.nodes.cross_check import is_due
from agent.workflow.nodes.thorough import title_of
from agent.workflow.params import replaced_values
from agent.workflow.state import State
from agent.workflow.task import Task


def outcome_of(state: State, before: RunOutcome, task: Task) -> RunOutcome:
    language = task.language
    answer = Answer(
        **before.answer.model_dump(include={"id", "conversation", "question", "notes"}),
        **state.verdict.model_dump(exclude={"english_doubts"}),
        status="running",
        attempts=[attempt.summary(language) for attempt in state.attempts_of("first")],
    )
    outcome = RunOutcome(
        answer=answer,
        prose=state.prose or "",
        english_doubts=state.verdict.english_doubts,
        guidance=state.guidance,
        revisions=state.revisions,
        unrevised=state.unrevised,
        turned_down=state.turned_down,
        check_attempts=[
            attempt.summary(language) for attempt in state.attempts if attempt.calculation != "first"
        ],
        checking=state.checking or is_due(state),
        picked=bool(state.comparison and state.comparison.picked and not state.ambiguity),
        ambiguity=state.ambiguity,
        disputed=state.disputed or state.was_disputed,
        versions=before.versions,
        planned=state.plan.assumptions if state.plan else [],
        report=state.report,
    )
    if state.chosen is not None:
        attempt = state.attempts[state.chosen]
        answer.code, answer.charts, outcome.parquet = attempt.code, attempt.images, attempt.parquet
        outcome.params = attempt.execution.params if attempt.execution else {}
        outcome.replaced = replaced_values(task, attempt)
        outcome.functions = attempt.execution.functions if attempt.execution else []
        if attempt.functions_version:
            outcome.versions = outcome.versions | {"functions": attempt.functions_version}
        if attempt.changes:  # the first is about the rows
            outcome.cleaned = [str(change.model_dump()["name"]) for change in attempt.changes[1:]]
        outcome.parts = [
            ShownPart(
                title=title_of(question, state.plan, task),
                question=question,
                code=part.code,
                doubts=list(map(language.word, part.doubts)),
                charts=part.charts,
            )
            for question, part in state.shown_parts.items()
            if state.plan and part.code and part.code in attempt.code
        ]
        if attempt.result:
            answer.result, answer.truncated = attempt.result.value, attempt.result.truncated
            outcome.result = attempt.result.model_copy(update={"value": None})
    if state.prose is not None and state.chosen is None:
        answer.report = state.prose
    elif state.prose is not None:
        told = {"doubts": answer.doubts, "assumptions": answer.assumptions, "notes": answer.notes}
        answer.report = compose(language, outcome.prose, **told)
    elif answer.error and state.options.report:
        answer.report = "\n\n".join(map(escape, answer.error.splitlines()))
    return outcome


def final_status(answer: Answer) -> Status:
    if answer.error:
        return "failed"
    return "doubtful" if answer.doubts else "answered"
