"""Turns the graph's state into what is stored and shown."""

from agent.records import Answer, Status
from agent.report.compose import compose
from agent.report.text import escape
from agent.workbench.stored import Standing
from agent.workflow.state import State, options_of, trials_of
from agent.workflow.verdict import Verdict


def standing_of(state: State, before: Standing) -> Standing:
    trials = trials_of(state)
    verdict = Verdict(**state.get("verdict", {}))
    answer = Answer(
        **before.answer.model_dump(include={"id", "conversation", "question", "notes"}),
        **verdict.model_dump(),
        status="running",
        attempts=[trial.summary() for trial in trials],
    )
    standing = Standing(
        answer=answer,
        prose=state.get("prose", ""),
        guidance=state.get("guidance", []),
        revisions=state.get("revisions", 0),
        versions=before.versions,
    )
    if (chosen := state.get("chosen")) is not None:
        trial = trials[chosen]
        answer.code, answer.charts, standing.parquet = trial.code, trial.images, trial.parquet
        if trial.execution and (result := trial.execution.result):
            answer.result, answer.truncated = result.value, result.truncated
            standing.result = result.model_copy(update={"value": None})
    if "prose" in state:
        told = {"doubts": answer.doubts, "assumptions": answer.assumptions, "notes": answer.notes}
        answer.report = compose(answer.question, standing.prose, **told)
    elif verdict.error and options_of(state).report:
        answer.report = "\n\n".join(map(escape, verdict.error.splitlines()))
    return standing


def final_status(answer: Answer) -> Status:
    if answer.error:
        return "failed"
    return "doubtful" if answer.doubts else "answered"
