"""Turns the graph's state into what is stored and shown."""

from agent.records import Answer, Status
from agent.report.compose import compose
from agent.report.text import escape
from agent.workbench.stored import Standing
from agent.workflow.crosscheck import is_due
from agent.workflow.state import State


def standing_of(state: State, before: Standing) -> Standing:
    answer = Answer(
        **before.answer.model_dump(include={"id", "conversation", "question", "notes"}),
        **state.verdict.model_dump(),
        status="running",
        attempts=[trial.summary() for trial in state.attempts("first")],
    )
    standing = Standing(
        answer=answer,
        prose=state.prose or "",
        guidance=state.guidance,
        revisions=state.revisions,
        unrevised=state.unrevised,
        turned_down=state.turned_down,
        check_attempts=[trial.summary() for trial in state.trials if trial.calculation != "first"],
        checking=state.checking or is_due(state),
        picked=bool(state.comparison and state.comparison.picked and not state.fork),
        fork=state.fork,
        disputed=bool(state.comparison and state.comparison.rivals and not state.comparison.picked),
        versions=before.versions,
    )
    if state.chosen is not None:
        trial = state.trials[state.chosen]
        answer.code, answer.charts, standing.parquet = trial.code, trial.images, trial.parquet
        if trial.result:
            answer.result, answer.truncated = trial.result.value, trial.result.truncated
            standing.result = trial.result.model_copy(update={"value": None})
    if state.prose is not None and state.chosen is None:
        answer.report = state.prose
    elif state.prose is not None:
        told = {"doubts": answer.doubts, "assumptions": answer.assumptions, "notes": answer.notes}
        answer.report = compose(answer.question, standing.prose, **told)
    elif answer.error and state.options.report:
        answer.report = "\n\n".join(map(escape, answer.error.splitlines()))
    return standing


def final_status(answer: Answer) -> Status:
    if answer.error:
        return "failed"
    return "doubtful" if answer.doubts else "answered"
