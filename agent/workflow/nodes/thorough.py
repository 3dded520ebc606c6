"""Thorough effort: a loop in which the model sets itself questions, sees their answers, and plans again.

The answers that it chooses are merged into one script. A reviewer can send that back into the loop.
"""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationInfo

from agent.messages import Message, clipped
from agent.models.types import ModelError
from agent.types import Event, Redactable
from agent.workflow.context import Context
from agent.workflow.gateway import BudgetSpent, Parts
from agent.workflow.generation.json_replies import ask_for
from agent.workflow.generation.prompting import code_of
from agent.workflow.generation.write_up import ResultPart
from agent.workflow.grounding.cards import Cards
from agent.workflow.grounding.confirmed import ExamplePart
from agent.workflow.merging import merge_scripts
from agent.workflow.nodes.look_and_ask import may_ask, may_look
from agent.workflow.nodes.parts import steps_so_far
from agent.workflow.nodes.reading import MAX_TEXTS_READ
from agent.workflow.state import MAX_PARTS, Lines, Plan, State, TextJob
from agent.workflow.task import Attempt, CurableFinding, Task

MAX_LOOKS = 2
MAX_ROUNDS = 6
MAX_STEPS = 16
MAX_SHOWN = 8
PASSING_GRADE = 4


def _have_results(numbers: list[int], info: ValidationInfo) -> list[int]:
    if unknown := [number for number in numbers if number not in (info.context or {})]:
        raise ValueError(f"step {unknown[0]} has no result")
    return numbers


Steps = Annotated[list[int], BeforeValidator(lambda numbers: numbers or []), AfterValidator(_have_results)]


class Proposal(BaseModel):
    """The next questions, what the model must find out first, or its conclusion."""

    goal: str = Field(min_length=1)
    assumptions: Lines = []
    question_back: str | None = None
    look: str | None = None
    read: TextJob | None = None
    report: bool | None = None
    parts: Lines = Field(default=[], max_length=MAX_PARTS)
    findings: Steps = Field(default=[], max_length=MAX_SHOWN)
    ruled_out: Steps = Field(default=[], max_length=MAX_SHOWN)


class Critique(BaseModel):
    grade: int = Field(ge=1, le=5)
    feedback: str | None = None


def may_go_on(state: State) -> bool:
    return state.rounds < MAX_ROUNDS * (1 + state.options.review) and len(state.parts) < MAX_STEPS


def _setting(context: Context, task: Task) -> dict[str, Parts]:
    return {
        "cards": Cards(task, context.gateway.model.profile.card_tokens),
        "functions": [Redactable.public(line) for line in context.functions()],
        "confirmed": [ExamplePart(example) for example in task.examples[::-1]],
        "earlier": [Redactable.public(turn.question) for turn in task.history],
        "definitions": [Redactable.public(line) for line in task.definitions],
        "question": Redactable.public(task.question),
        "guidance": [Redactable.public(line) for line in task.guidance],
    }


def plan(state: State, context: Context) -> None:
    state.small_model, privacy = context.gateway.model.profile.small, context.gateway.privacy
    if state.small_model:
        state.plan, state.parts = Plan(), {}
        return
    answered = {
        number: question for number, (question, part) in enumerate(state.parts.items(), 1) if part.code
    }
    allowed = {
        "may_look": may_look(state, context) and state.looked < MAX_LOOKS,
        "may_split": may_go_on(state) and state.options.privacy == privacy,  # its questions are sent back
        "may_ask": may_ask(state),
        "may_read": state.texts_read < MAX_TEXTS_READ and privacy != "strict",
        "sees_results": privacy != "strict",
    }
    parts = _setting(context, context.task(state)) | allowed
    parts |= {"looks": state.looks, "steps": steps_so_far(state), "feedback": state.feedback}
    try:
        made = ask_for(Proposal, context.gateway, "plan", parts, answered)
    except BudgetSpent as error:
        made = None
        state.warnings += [Message("failure.cut_short", reason=error.args[0])] * bool(answered)
    if made is None:
        context.emit(
            Event(kind="progress", text="The model gave no valid plan, so the work goes on without.")
        )
        state.plan = (state.plan or Plan()).model_copy(update=_conclusion(answered, [], []))
    elif made.report and not state.parts:
        state.plan, state.drafting = None, True
    elif made.question_back and allowed["may_ask"]:
        state.plan, state.question_back = None, made.question_back
    elif made.look and allowed["may_look"]:
        state.plan, state.look = None, made.look
    elif made.read and allowed["may_read"] and made.read.fits(context.asked.dataset):
        state.plan, state.text_job = None, made.read
    else:
        state.plan = Plan(goal=made.goal, assumptions=made.assumptions)
        questions = [question for question in dict.fromkeys(made.parts) if question not in state.parts]
        if questions and allowed["may_split"]:
            # Under review each waits for the user, so they go one by one.
            state.plan.parts = questions[: 1 if state.options.review and privacy != "strict" else MAX_PARTS]
            state.plan.is_open, state.rounds = allowed["sees_results"], state.rounds + 1
            if state.options.review and len(state.plan.parts) > 1:
                state.plan.parts = []  # with no loop to go round, one script is reviewed
        else:
            state.plan = state.plan.model_copy(update=_conclusion(answered, made.findings, made.ruled_out))


def _conclusion(answered: dict[int, str], findings: list[int], ruled_out: list[int]) -> dict[str, object]:
    """Where the model chose none, the latest answers are shown."""
    ruled_out = [number for number in ruled_out if number not in findings]
    findings = findings or [number for number in answered if number not in ruled_out][-MAX_SHOWN:]
    shown = [answered[number] for number in dict.fromkeys([*findings, *ruled_out])]
    return {"parts": shown, "ruled_out": [answered[number] for number in ruled_out], "is_open": False}


def title_of(question: str, plan: Plan, task: Task) -> str:
    """Its answer's key in the result."""
    return (
        task.language.say("verdict.ruled_out", question=question) if question in plan.ruled_out else question
    )


def merge(state: State, context: Context) -> None:
    """One script for the parts that are shown, so that the answer can be rerun like any other."""
    assert state.plan is not None
    parts = {
        title_of(question, state.plan, context.asked): state.parts[question] for question in state.plan.parts
    }
    scripts = {title: part.code for title, part in parts.items() if part.code}
    state.user_code, state.rejected = bool(scripts), False
    if not scripts:
        state.plan.parts = []
        return
    attempt = Attempt(code=merge_scripts(scripts), blind=state.options.privacy == "strict")
    context.emit(Event(kind="code", text=attempt.code))
    state.attempts.append(attempt)


def critique(state: State, context: Context) -> None:
    attempt = state.attempts[-1]
    parts = _setting(context, context.task(state)) | {
        "code": code_of(attempt),
        "result": ResultPart(attempt.result) if attempt.result else None,
    }
    try:
        review = ask_for(Critique, context.gateway, "critique", parts)
    except ModelError:
        review = None
    told = f"The reviewer graded this {review.grade} of 5." if review else "The reviewer gave no grade."
    context.emit(Event(kind="progress", text=told))
    state.rejected = review is not None and review.grade < PASSING_GRADE
    if review and state.rejected:
        feedback = clipped(review.feedback or "", 1000) or Message("check.off_the_question")
        advice = state.as_written(str(feedback))
        message = Message("check.low_grade", grade=review.grade, feedback=feedback)
        attempt.findings.append(
            CurableFinding(check="reviewer", severity="doubt", message=message, cure=advice)
        )
        state.feedback.append(advice)
