"""What is said beside the chosen attempt, or instead of one."""

from pydantic import BaseModel

from agent.records import MethodLine
from agent.workflow.context import Context
from agent.workflow.explain.method import describe
from agent.workflow.meaning import Understanding
from agent.workflow.state import State, options_of, trials_of
from agent.workflow.task import Task, Trial
from agent.workflow.unchecked import unchecked_doubts
from agent.workflow.wording import clipped, is_chinese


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
    understanding = context.understanding(task) if options_of(state).checks else Understanding()
    linked, follows = understanding.assumptions, understanding.follows
    planned = state.get("plan", {}).get("assumptions", [])
    doubts = [*state.get("warnings", []), *(finding.message for finding in trial.findings)]
    if state.get("small_model") and not state.get("given") and not doubts:
        doubts = unchecked_doubts(understanding)
    return Verdict(
        assumptions=list(dict.fromkeys([*_context_of(task, follows), *linked, *planned, *task.definitions])),
        doubts=list(dict.fromkeys(doubts)),
        method=describe(task, trial),
    )


def _context_of(task: Task, follows: bool) -> list[str]:
    """What the question's own words do not tell a reader of the exported report."""
    chinese = is_chinese(task.question)
    earlier = "” → “".join(clipped(turn.question, 120) for turn in task.history[-3:] if follows)
    lines = [(f"This follows on from “{earlier}”.", f"接续之前的问题：“{earlier}”。")] if earlier else []
    lines += [(f"You added: “{line}”", f"您补充了：“{line}”") for line in task.guidance]
    return [line[chinese] for line in lines]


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
