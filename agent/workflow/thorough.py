"""The steps that thorough effort adds: a plan, parts and a reviewer."""

from agent.models.types import ModelError
from agent.records import Event, Worded
from agent.workflow.attempts import check_trial, run_trial
from agent.workflow.budget import BudgetSpent
from agent.workflow.coding import Brief, code_of, next_move, no_code, settled
from agent.workflow.context import Context
from agent.workflow.detours import may_ask, may_look
from agent.workflow.gateway import Parts
from agent.workflow.grounding.cards import Cards
from agent.workflow.merging import merge_scripts, sets_result
from agent.workflow.plan import Critique, Plan, Proposal, ask_for
from agent.workflow.prose import ResultPart
from agent.workflow.state import PartAnswer, State
from agent.workflow.task import CurableFinding, Task, Trial
from agent.workflow.verdict import why_it_failed

MAX_LOOKS = 2  # before the plan is made
PASSING_GRADE = 4


def _setting(context: Context, task: Task) -> dict[str, Parts]:
    return {
        "cards": Cards(task, context.gateway.model.profile.card_tokens),
        "earlier": [Worded.public(turn.question) for turn in task.history],
        "definitions": [Worded.public(line) for line in task.definitions],
        "question": Worded.public(task.question),
        "guidance": [Worded.public(line) for line in task.guidance],
    }


def plan(state: State, context: Context) -> None:
    allowed = {
        "may_look": may_look(state, context) and state.looked < MAX_LOOKS,
        # Parts run code, which must not happen ahead of a review, and their questions are sent back.
        "may_split": not state.options.review and state.options.privacy == context.gateway.privacy,
        "may_ask": may_ask(state),
    }
    parts = _setting(context, context.task(state)) | allowed | {"looks": state.looks}
    try:
        made = ask_for(Proposal, context.gateway, "plan", parts)
    except BudgetSpent:
        made = None
    if made is None:
        context.emit(
            Event(kind="progress", text="The model gave no valid plan, so the work goes on without.")
        )
        state.plan = Plan()
    elif made.question_back and allowed["may_ask"]:
        state.question_back = made.question_back
    elif made.look and allowed["may_look"]:
        state.look = made.look
    else:
        questions = list(dict.fromkeys(made.parts))
        split = questions if allowed["may_split"] and len(questions) > 1 else []
        state.plan = Plan(goal=made.goal, assumptions=made.assumptions, parts=split)


def part(state: State, context: Context) -> None:
    """Answers the one part that its copy of the plan holds."""
    assert state.plan is not None
    (question,) = state.plan.parts
    if not state.as_written(question).render(context.gateway.privacy):
        state.parts = {question: PartAnswer(problem="It was planned before privacy became strict.")}
        return
    task = context.task(state).model_copy(update={"question": question})
    trials: list[Trial] = []
    problem = ""
    try:
        while len(trials) < state.options.max_attempts and not settled(trials):
            move, _ = next_move(context, task, Brief(trials))
            trial = move if isinstance(move, Trial) else no_code(move.text)
            if not trial.findings:
                trial = check_trial(task, run_trial(context, trial))
            trials.append(trial)
            context.emit(Event(kind="attempt", text=question, data=trial.summary().model_dump()))
    except ModelError as error:
        problem = str(error)
    if best := next((trial for trial in reversed(trials) if trial.usable), None):
        answer = PartAnswer(code=sets_result(best.code), doubts=[each.message for each in best.findings])
    else:
        answer = PartAnswer(problem=problem or why_it_failed(trials[-1]))
    state.parts = {question: answer}


def merge(state: State, context: Context) -> None:
    """One script for all the parts that worked, so that the answer can be rerun like any other."""
    assert state.plan is not None
    parts = {question: state.parts[question] for question in state.plan.parts}
    scripts = {question: found.code for question, found in parts.items() if found.code}
    if not scripts:
        state.plan.parts = []
        return
    for question, found in parts.items():
        if not found.code:
            state.warnings.append(f"This part has no answer: {question} {found.problem}")
        state.warnings += [f"{question} {doubt}" for doubt in found.doubts]
    trial = Trial(code=merge_scripts(scripts), blind=state.options.privacy == "strict")
    context.emit(Event(kind="code", text=trial.code))
    state.trials.append(trial)
    state.given, state.small_model = True, context.gateway.model.profile.small


def critique(state: State, context: Context) -> None:
    trial = state.trials[-1]
    parts = _setting(context, context.task(state)) | {
        "code": code_of(trial),
        "result": ResultPart(trial.result) if trial.result else None,
    }
    try:
        review = ask_for(Critique, context.gateway, "critique", parts)
    except ModelError:
        review = None
    told = f"The reviewer graded this {review.grade} of 5." if review else "The reviewer gave no grade."
    context.emit(Event(kind="progress", text=told))
    state.rejected = review is not None and review.grade < PASSING_GRADE
    if review and state.rejected:
        advice = state.as_written(review.feedback or "The result does not answer the question.")
        message = f"The reviewing model graded this {review.grade} of 5: {advice.text}"
        trial.findings.append(
            CurableFinding(check="reviewer", severity="doubt", message=message, cure=advice)
        )
        state.feedback.append(advice)
