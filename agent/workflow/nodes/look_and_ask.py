"""Two ways for the model to find out more before it answers: a look at the data, and a question back."""

from langgraph.types import interrupt

from agent.messages import clipped
from agent.types import Event, Pending, Redactable
from agent.workflow.attempts import run_attempt
from agent.workflow.context import Context
from agent.workflow.generation.write_up import ResultPart
from agent.workflow.state import State
from agent.workflow.task import Attempt

MAX_QUESTIONS_BACK = 2
_LONGEST_OUTPUT = 3000


def may_look(state: State, context: Context) -> bool:
    """A look runs code, which must not happen ahead of a review, and shows the model values."""
    return not state.options.review and context.gateway.privacy != "strict"


def may_ask(state: State) -> bool:
    return len(state.guidance) < MAX_QUESTIONS_BACK


def look(state: State, context: Context) -> None:
    code, state.look = state.look, ""
    if not may_look(state, context):  # a branch or a resumed run may be under other rules than its start
        return
    context.emit(Event(kind="code", text=code))
    attempt = run_attempt(context, Attempt(code=code))
    shown = [clipped(attempt.execution.stdout.strip(), _LONGEST_OUTPUT)] if attempt.execution else []
    if attempt.result and attempt.result.source != "printed":
        shown.append(ResultPart(attempt.result).render("default"))
    shown.append(clipped(attempt.error or "", 500))
    output = "\n".join(filter(None, shown)) or "nothing"
    state.looks.append(
        Redactable(text=f"A look at the data with\n```python\n{code}\n```\ngave: {output}", private="")
    )
    state.looked += 1


def ask_back(state: State, context: Context) -> None:
    question, state.question_back = state.question_back, ""
    reply = interrupt(Pending(kind="question", text=question).model_dump())["reply"]
    # Only the reply is guidance: the question names the readings that the user did not choose, too.
    state.guidance.append(reply)
    state.asked_back[reply] = question
    exchange = f"You asked: {question} The user replied: {reply}"
    state.looks.append(state.as_written(exchange))
