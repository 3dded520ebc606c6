"""The steps that thorough effort adds: a plan, parts that are merged into one script, and a reviewer."""

import ast
import json
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError

from agent.messages import Message, Text
from agent.models.types import ModelError
from agent.types import Event, Redactable
from agent.workflow.attempts import check_attempt, run_attempt
from agent.workflow.context import Context
from agent.workflow.gateway import BudgetSpent, Gateway, Parts, why_stopped
from agent.workflow.generation.prompting import CodeRequest, code_of, needs_no_retry, next_reply, no_code
from agent.workflow.generation.write_up import ResultPart
from agent.workflow.grounding.cards import Cards
from agent.workflow.nodes.look_and_ask import may_ask, may_look
from agent.workflow.state import PartAnswer, Plan, State
from agent.workflow.task import Attempt, CurableFinding, Task
from agent.workflow.verdict import why_it_failed

Shape = TypeVar("Shape", bound=BaseModel)


class Proposal(Plan):
    """A plan, or what the model wants to find out before it makes one."""

    goal: str = Field(min_length=1)
    question_back: str | None = None
    look: str | None = None


class Critique(BaseModel):
    grade: int = Field(ge=1, le=5)
    feedback: str | None = None


def ask_for(shape: type[Shape], gateway: Gateway, template: str, parts: dict[str, Parts]) -> Shape | None:
    """Two tries, the second told what was wrong with the first."""
    problem = None
    for _ in range(2):
        text = gateway.ask(template, {**parts, "problem": problem}, max_tokens=600, temperature=0).text
        try:
            found, _ = json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))
            return shape.model_validate(found)
        except json.JSONDecodeError:
            problem = Redactable.public("it was not one JSON object")
        except ValidationError as error:
            first = error.errors()[0]
            problem = Redactable.public(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    return None


_OPENING = """\
answers = {}
as_read = dict(tables)


def fresh_tables():
    return {name: t.copy() if isinstance(t, pd.DataFrame) else t for name, t in as_read.items()}
"""
_RESET = "tables = fresh_tables()\ndf = next(iter(tables.values()))\nresult = None"


def sets_result(code: str) -> str:
    """The same script, with an answer that it only ended on, or printed last, put in `result`."""
    tree = ast.parse(code)
    names = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store)
    if "result" in names or not tree.body or not isinstance(tree.body[-1], ast.Expr):
        return code
    value = tree.body.pop().value  # type: ignore[attr-defined]
    if isinstance(value, ast.Call) and ast.unparse(value.func) == "print":
        value = value.args[0] if len(value.args) == 1 else ast.List(value.args)
    return f"{ast.unparse(tree)}\nresult = {ast.unparse(value)}".lstrip()


def merge_scripts(scripts: dict[str, str]) -> str:
    """Each part starts from the tables as they were read, whatever the one before did to them."""
    collected = "answers"
    while any(collected in code for code in scripts.values()):
        collected += "_"
    parts = [f"{_RESET}\n{code}\n{collected}[{question!r}] = result\n" for question, code in scripts.items()]
    return "\n\n".join([_OPENING.replace("answers", collected), *parts, f"result = {collected}\n"])


MAX_LOOKS = 2  # before the plan is made
PASSING_GRADE = 4


def _setting(context: Context, task: Task) -> dict[str, Parts]:
    return {
        "cards": Cards(task, context.gateway.model.profile.card_tokens),
        "earlier": [Redactable.public(turn.question) for turn in task.history],
        "definitions": [Redactable.public(line) for line in task.definitions],
        "question": Redactable.public(task.question),
        "guidance": [Redactable.public(line) for line in task.guidance],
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
        state.parts = {question: PartAnswer(problem=Message("failure.planned_before_strict"))}
        return
    task = context.task(state).model_copy(update={"question": question})
    attempts: list[Attempt] = []
    problem: Text = ""
    try:
        while len(attempts) < state.options.max_attempts and not needs_no_retry(attempts):
            parsed, _ = next_reply(context, task, CodeRequest(attempts))
            attempt = parsed if isinstance(parsed, Attempt) else no_code(parsed.text)
            if not attempt.findings:
                attempt = check_attempt(task, run_attempt(context, attempt))
            attempts.append(attempt)
            context.emit(
                Event(kind="attempt", text=question, data=attempt.summary(task.language).model_dump())
            )
    except ModelError as error:
        problem = why_stopped(error)
    if best := next((attempt for attempt in reversed(attempts) if attempt.usable), None):
        answer = PartAnswer(code=sets_result(best.code), doubts=[each.message for each in best.findings])
    else:
        answer = PartAnswer(problem=problem or why_it_failed(attempts[-1]))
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
            state.warnings.append(Message("failure.part", question=question, reason=found.problem))
        state.warnings += [Message("list.sentences", items=[question, doubt]) for doubt in found.doubts]
    attempt = Attempt(code=merge_scripts(scripts), blind=state.options.privacy == "strict")
    context.emit(Event(kind="code", text=attempt.code))
    state.attempts.append(attempt)
    state.user_code, state.small_model = True, context.gateway.model.profile.small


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
        feedback = review.feedback or Message("check.off_the_question")
        advice = state.as_written(str(feedback))
        message = Message("check.low_grade", grade=review.grade, feedback=feedback)
        attempt.findings.append(
            CurableFinding(check="reviewer", severity="doubt", message=message, cure=advice)
        )
        state.feedback.append(advice)
