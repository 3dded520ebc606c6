"""One step of an investigation: a question that the model set itself, with its own code and checks."""

from langgraph.types import interrupt

from agent.messages import Message, Text, clipped
from agent.models.types import ModelError
from agent.types import Event, Pending, Redactable
from agent.workflow.attempts import check_attempt, run_attempt
from agent.workflow.context import Context
from agent.workflow.gateway import why_stopped
from agent.workflow.generation.prompting import CodeRequest, needs_no_retry, next_reply, no_code
from agent.workflow.generation.replies import stated_assumptions
from agent.workflow.generation.write_up import ResultPart
from agent.workflow.merging import sets_result
from agent.workflow.state import Decision, PartAnswer, State
from agent.workflow.task import Attempt
from agent.workflow.verdict import why_it_failed

_LONGEST_RESULT = 3000
_ONE_STEP = Redactable.public(
    "This is one step of a longer inquiry, and may be shown as one of its findings. Give one small table or "
    "a few figures, and a chart with a title where it shows more than the table."
)


def steps_so_far(state: State) -> list[Redactable]:
    told = []
    for number, (question, part) in enumerate(state.parts.items(), 1):
        lines = [
            f"Step {number}: {question}",
            *(f"Assumed: {line}" for line in stated_assumptions(part.code)),
        ]
        lines += [part.seen.text if part.code else f"No result: {part.problem}"]
        lines += [f"Doubt: {doubt}" for doubt in part.doubts]
        told.append(Redactable(text="\n".join(lines), private=""))
    return told


def part(state: State, context: Context) -> None:
    """Answers the one part that its copy of the plan holds."""
    assert state.plan is not None
    (question,) = state.plan.parts
    if not state.as_written(question).render(context.gateway.privacy):
        state.parts = {question: PartAnswer(problem=Message("failure.planned_before_strict"))}
        return
    context.emit(Event(kind="progress", text=question, data={"part": True}))
    task = context.task(state)
    task = task.model_copy(update={"question": question, "briefing": [*task.briefing, *steps_so_far(state)]})
    attempts: list[Attempt] = []
    problem: Text = ""
    try:
        # A step can pause only once. After a failure, the plan is made again.
        while len(attempts) < (
            1 if state.options.review else state.options.max_attempts
        ) and not needs_no_retry(attempts):
            parsed, _ = next_reply(context, task, CodeRequest(attempts, [_ONE_STEP]))
            attempt = parsed if isinstance(parsed, Attempt) else no_code(parsed.text)
            if state.options.review and not attempt.findings and not _is_approved(attempt, state):
                return
            if not attempt.findings:
                attempt = check_attempt(task, run_attempt(context, attempt))
            attempts.append(attempt)
            context.emit(
                Event(kind="attempt", text=question, data=attempt.summary(task.language).model_dump())
            )
    except ModelError as error:
        problem = why_stopped(error)
    best = next((attempt for attempt in reversed(attempts) if attempt.usable), None)
    state.parts = {
        question: _answer(best) if best else PartAnswer(problem=problem or why_it_failed(attempts[-1]))
    }


def _is_approved(attempt: Attempt, state: State) -> bool:
    decision = Decision(**interrupt(Pending(kind="review", text=attempt.code).model_dump()))
    if decision.reply is not None:
        state.guidance.append(decision.reply)
    attempt.code = decision.code or attempt.code
    return decision.reply is None


def _answer(attempt: Attempt) -> PartAnswer:
    seen = ResultPart(attempt.result).render("default") if attempt.result else "a chart"
    return PartAnswer(
        code=sets_result(attempt.code),
        doubts=[finding.message for finding in attempt.findings],
        seen=Redactable(text=clipped(seen, _LONGEST_RESULT), private=""),
        charts=len(attempt.images),
    )
