"""What is said beside the chosen attempt, or instead of one."""

from pydantic import BaseModel

from agent.records import MethodLine
from agent.workflow.context import Context
from agent.workflow.method import describe
from agent.workflow.state import State, options_of, trials_of
from agent.workflow.task import Trial


class Verdict(BaseModel):
    assumptions: list[str] = []
    doubts: list[str] = []
    method: list[MethodLine] = []
    error: str | None = None


def reach_verdict(state: State, context: Context, chosen: int | None) -> Verdict:
    trials = trials_of(state)
    if chosen is None:
        return Verdict(error=_account_of_failure(state, trials))
    task, trial = context.task(state), trials[chosen]
    linked = context.understanding(task).assumptions if options_of(state).checks else []
    planned = state.get("plan", {}).get("assumptions", [])
    doubts = [*state.get("warnings", []), *(finding.message for finding in trial.findings)]
    return Verdict(
        assumptions=list(dict.fromkeys([*linked, *planned, *task.definitions])),
        doubts=list(dict.fromkeys(doubts)),
        method=describe(task, trial),
    )


def why_it_failed(trial: Trial) -> str:
    faults = [finding.message for finding in trial.findings if finding.severity == "fault"]
    return " ".join(faults) or trial.summary().error or "The code gave no result."


def _account_of_failure(state: State, trials: list[Trial]) -> str:
    if len(trials) == 1:
        tried = [f"No answer was found. {why_it_failed(trials[0])}"]
    else:
        tried = [f"No answer was found in {len(trials)} attempts." if trials else "No answer was found."]
        tried += [f"Attempt {number}: {why_it_failed(trial)}" for number, trial in enumerate(trials, 1)]
    return "\n".join(filter(None, [*tried, *state.get("changes", []), state.get("stopped")]))
