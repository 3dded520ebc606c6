"""The steps that every question takes."""

from langgraph.types import interrupt

from agent.errors import Cancelled
from agent.models.types import ModelError
from agent.records import Event, Pending
from agent.report.compose import assemble
from agent.workflow.attempts import check_trial, only_warn, run_trial
from agent.workflow.budget import BudgetSpent
from agent.workflow.coding import choose, write_code
from agent.workflow.context import Context
from agent.workflow.prose import write_prose
from agent.workflow.state import State, options_of, trials_of, with_latest, with_trial
from agent.workflow.task import Trial
from agent.workflow.unchecked import is_small
from agent.workflow.verdict import Verdict, reach_verdict


def understand(state: State, context: Context) -> State:
    if options_of(state).checks:
        context.understanding(context.task(state))
    return {"rejected": False}


def generate(state: State, context: Context) -> State:
    task, trials = context.task(state), trials_of(state)
    try:
        trial = write_code(context.gateway, task, context.understanding(task), trials)
    except ModelError as error:
        if not isinstance(error, BudgetSpent) and choose(trials) is None:
            raise
        return {"stopped": str(error)}
    context.emit(Event(kind="code", text=trial.code))
    small = is_small(context.gateway.model.name)
    return {"trials": with_trial(state, trial), "given": False, "rejected": False, "small_model": small}


def review(state: State, context: Context) -> State:
    code = state["trials"][-1]["code"]
    decision = interrupt(Pending(kind="review", text=code).model_dump())
    if "reply" in decision:
        guidance = [*state.get("guidance", []), decision["reply"]]
        return {"trials": state["trials"][:-1], "guidance": guidance, "rejected": True, "given": False}
    if decision.get("code", code) != code:
        return {"trials": with_latest(state, Trial(code=decision["code"])), "given": True}
    return {}


def execute(state: State, context: Context) -> State:
    return {"trials": with_latest(state, run_trial(context, trials_of(state)[-1]))}


def validate(state: State, context: Context) -> State:
    trial = trials_of(state)[-1]
    if options_of(state).checks:
        trial = check_trial(context, context.task(state), trial)
    if state.get("given"):
        trial = only_warn(trial)
    context.emit(Event(kind="attempt", data=trial.summary().model_dump()))
    return {"trials": with_latest(state, trial)}


def best_attempt(state: State) -> int | None:
    trials = trials_of(state)
    return len(trials) - 1 if state.get("given") and trials[-1].usable else choose(trials)


def settle(state: State, context: Context) -> State:
    chosen = best_attempt(state)
    return {"chosen": chosen, "verdict": reach_verdict(state, context, chosen).model_dump()}


def report(state: State, context: Context) -> State:
    assert state["chosen"] is not None
    execution = trials_of(state)[state["chosen"]].execution
    assert execution is not None
    result, question, comment = execution.result, context.asked.question, state.get("comment")
    plain = assemble(question, result.value, result.truncated, result.rows) if result else ""
    if result is None or not options_of(state).uses_model:
        context.emit(Event(kind="sentence", text=plain))
        return {"prose": plain}
    try:
        prose = write_prose(
            context.gateway,
            question=" ".join([question, *state.get("guidance", [])]),
            result=result,
            assumptions=Verdict(**state["verdict"]).assumptions,
            notes=context.asked.dataset_notes(),
            on_sentence=lambda sentence: context.emit(Event(kind="sentence", text=sentence)),
            previous=state.get("prose") if comment else None,
            comment=comment or None,
        )
    except Cancelled:
        # The result is already checked and shown: stopping the prose does not take it away.
        return {"prose": state.get("prose") or plain, "comment": ""}
    return {"prose": prose, "comment": "", "revisions": state.get("revisions", 0) + bool(comment)}
