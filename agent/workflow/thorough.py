"""The steps that thorough effort adds: a plan, a question back, a look, parts and a reviewer."""

from typing import Any

from langgraph.types import interrupt

from agent.models.types import ModelError
from agent.records import Event, Pending, Worded
from agent.workflow.attempts import check_trial, run_trial
from agent.workflow.budget import BudgetSpent
from agent.workflow.coding import Schema, choose, settled, write_code
from agent.workflow.context import Context
from agent.workflow.gateway import Parts
from agent.workflow.merging import merge_scripts, sets_result
from agent.workflow.nodes import best_attempt
from agent.workflow.plan import Critique, Plan, ask_for
from agent.workflow.prose import ResultPart
from agent.workflow.state import State, options_of, trials_of, with_trial
from agent.workflow.task import CurableFinding, Task, Trial
from agent.workflow.unchecked import is_small, unchecked_doubts
from agent.workflow.verdict import why_it_failed

MAX_LOOKS = 2
MAX_QUESTIONS_BACK = 2
PASSING_GRADE = 4


def _setting(context: Context, task: Task) -> dict[str, Parts]:
    return {
        "schema": Schema(task, context.understanding(task)),
        "earlier": [Worded.public(turn.question) for turn in task.history],
        "definitions": [Worded.public(line) for line in task.definitions],
        "question": Worded.public(task.question),
        "guidance": [Worded.public(line) for line in task.guidance],
    }


def plan(state: State, context: Context) -> State:
    options, looks = options_of(state), state.get("looks", [])
    # A look and the parts run code, which must not happen ahead of a review.
    may_look = not options.review and context.gateway.privacy != "strict" and len(looks) < MAX_LOOKS
    may_split = not options.review
    may_ask = len(state.get("guidance", [])) < MAX_QUESTIONS_BACK
    parts: dict[str, Parts] = _setting(context, context.task(state)) | {
        "looks": [Worded(**seen) for seen in looks],
        "may_look": may_look,
        "may_split": may_split,
        "may_ask": may_ask,
    }
    try:
        made = ask_for(Plan, context.gateway, "plan", parts)
    except BudgetSpent:
        made = None
    if made is None:
        context.emit(
            Event(kind="progress", text="The model gave no valid plan, so the work goes on without.")
        )
        return {"plan": {}}
    questions = list(dict.fromkeys(made.parts))
    allowed = {
        "look": made.look if may_look else None,
        "question_back": made.question_back if may_ask else None,
        "parts": questions if may_split and len(questions) > 1 else [],
    }
    return {"plan": made.model_dump() | allowed}


def ask_back(state: State, context: Context) -> State:
    question = state["plan"]["question_back"]
    reply = interrupt(Pending(kind="question", text=question).model_dump())["reply"]
    # Only the reply is guidance: the question names the readings that the user did not choose, too.
    exchange = Worded.public(f"You asked: {question} The user replied: {reply}").model_dump()
    return {"guidance": [*state.get("guidance", []), reply], "looks": [*state.get("looks", []), exchange]}


def look(state: State, context: Context) -> State:
    code = state["plan"]["look"]
    context.emit(Event(kind="code", text=code))
    trial = run_trial(context, Trial(code=code))
    result = trial.execution.result if trial.execution else None
    shown = ResultPart(result).render("default") if result else why_it_failed(trial)[:500]
    seen = Worded(text=f"A look at the data with `{code}` gave: {shown}", private="")
    return {"looks": [*state.get("looks", []), seen.model_dump()]}


def part(state: dict[str, Any], context: Context) -> State:
    question = state["question"]
    task = context.task(state["whole"]).model_copy(update={"question": question})
    trials: list[Trial] = []
    problem = ""
    try:
        while len(trials) < options_of(state["whole"]).max_attempts and not (trials and settled(trials)):
            trial = write_code(context.gateway, task, context.understanding(task), trials)
            if not trial.findings:
                trial = check_trial(context, task, run_trial(context, trial))
            trials.append(trial)
            context.emit(Event(kind="attempt", text=question, data=trial.summary().model_dump()))
    except ModelError as error:
        problem = str(error)
    chosen = choose(trials)
    if chosen is None:
        return {"parts": {question: {"problem": problem or why_it_failed(trials[-1])}}}
    doubts = [finding.message for finding in trials[chosen].findings]
    if not doubts and is_small(context.gateway.model.name):
        doubts = unchecked_doubts(context.understanding(task))
    return {"parts": {question: {"code": sets_result(trials[chosen].code), "doubts": doubts}}}


def merge(state: State, context: Context) -> State:
    """One script for all the parts that worked, so that the answer can be rerun like any other."""
    parts = {question: state["parts"][question] for question in state["plan"]["parts"]}
    scripts = {question: found["code"] for question, found in parts.items() if "code" in found}
    if not scripts:
        return {"plan": state["plan"] | {"parts": []}}
    warnings = []
    for question, found in parts.items():
        if "problem" in found:
            warnings.append(f"This part has no answer: {question} {found['problem']}")
        warnings += [f"{question} {doubt}" for doubt in found.get("doubts", [])]
    code = merge_scripts(scripts)
    context.emit(Event(kind="code", text=code))
    return {"trials": with_trial(state, Trial(code=code)), "given": True, "warnings": warnings}


def critique(state: State, context: Context) -> State:
    chosen = best_attempt(state)
    assert chosen is not None
    trials = trials_of(state)
    trial = trials[chosen]
    result = trial.execution.result if trial.execution else None
    parts = _setting(context, context.task(state)) | {
        "code": Worded.public(trial.code),
        "result": ResultPart(result) if result else None,
    }
    try:
        review = ask_for(Critique, context.gateway, "critique", parts)
    except ModelError:
        review = None
    if review is None:
        context.emit(Event(kind="progress", text="The reviewer gave no grade."))
        return {"rejected": False}
    context.emit(Event(kind="progress", text=f"The reviewer graded this {review.grade} of 5."))
    if review.grade >= PASSING_GRADE:
        return {"rejected": False}
    advice = Worded.public(review.feedback or "The result does not answer the question.")
    message = f"The reviewing model graded this {review.grade} of 5: {advice.text}"
    trial.findings.append(CurableFinding(check="reviewer", severity="doubt", message=message, cure=advice))
    return {
        "trials": [each.model_dump(mode="json") for each in trials],
        "feedback": [*state.get("feedback", []), advice.model_dump()],
        "rejected": True,
    }
