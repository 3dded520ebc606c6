"""The steps that every question takes. Each changes the state that it is given."""

from functools import partial
from typing import Any

from langgraph.types import interrupt

from agent.errors import Cancelled
from agent.messages import Language
from agent.models.types import ModelError
from agent.report.compose import assemble
from agent.report.statements import in_sentences
from agent.report.text import sanitize
from agent.types import Event, Pending, Redactable
from agent.workflow.attempts import check_attempt, only_warn, run_attempt
from agent.workflow.changes import what_changed
from agent.workflow.context import Context
from agent.workflow.gateway import BudgetSpent, why_stopped
from agent.workflow.generation.json_replies import first_object
from agent.workflow.generation.prompting import CodeRequest, next_reply, no_code, small_request
from agent.workflow.generation.replies import stated_assumptions
from agent.workflow.generation.write_up import NotRevised, expect_prose, write_prose
from agent.workflow.grounding.survey import survey
from agent.workflow.nodes import cross_check, keeping
from agent.workflow.nodes.look_and_ask import may_ask, may_look
from agent.workflow.nodes.reading import MAX_TEXTS_READ
from agent.workflow.reading_effects import ambiguities, losses
from agent.workflow.state import Decision, State, TextJob, Verdict
from agent.workflow.task import Attempt, CurableFinding, Task
from agent.workflow.verdict import assumptions, reach_verdict
from sandbox.contract import SandboxError


def ground(state: State, context: Context) -> None:
    """Surveys the tables. The surveys are cached in memory, and are not part of the state."""
    state.rejected = False
    if not state.user_code and context.gateway.privacy != "strict":
        for table in context.asked.dataset.tables:
            survey(table)


def generate(state: State, context: Context) -> None:
    """Asks the model, and records its reply: a new attempt, a look, a question back or words."""
    first, state.words, state.rejected = state.calculation == "first", "", False
    try:
        state.small_model = context.gateway.model.profile.small
        code_request = _first_request(state, context) if first else cross_check.code_request(state, context)
        if _may_write_meanwhile(state):
            expect_prose(context.gateway, **_subject_of_prose(state, context.task(state)))
        parsed, followed = next_reply(context, context.task(state), code_request)
    except ModelError as error:
        if not isinstance(error, BudgetSpent) and state.best("first") is None:
            raise
        state.stopped = why_stopped(error)
        return
    if first:
        state.user_code, state.followed = False, followed
    if not isinstance(parsed, Attempt) and parsed.kind == "words" and first and not code_request.words_answer:
        parsed = no_code(parsed.text)
    if isinstance(parsed, Attempt):
        state.attempts.append(parsed.model_copy(update={"calculation": state.calculation}))
        context.emit(Event(kind="code", text=parsed.code))
    elif parsed.kind == "look":
        state.look = parsed.text
    elif parsed.kind == "read":
        state.text_job = TextJob.model_validate(first_object(parsed.text))
    elif parsed.kind == "report":
        state.drafting = True
    elif parsed.kind == "ask":
        state.question_back = parsed.text
    else:
        state.words = parsed.text


def _may_write_meanwhile(state: State) -> bool:
    """Beside the second calculation, which mostly agrees. A small model's server would only be slowed."""
    begins_check = state.calculation == "second" and not state.attempts_of()
    is_final = not keeping.is_due(state)  # the prose will say whether the table was kept
    return (
        begins_check and is_final and state.options.report and not (state.small_model or state.options.review)
    )


def _first_request(state: State, context: Context) -> CodeRequest:
    profile, attempts = context.gateway.model.profile, state.attempts_of()
    if profile.small:
        # A small model seldom mends its own pandas, and often gets the same thing right in SQL.
        failed = any(attempt.code and not attempt.usable for attempt in attempts)
        return small_request(attempts, "SQL" if failed or context.asked.too_large() else "pandas")
    allowed = profile.looks * (2 if state.options.effort == "thorough" else 1)
    return CodeRequest(
        attempts,
        looks_left=max(allowed - state.looked, 0) if may_look(state, context) else None,
        may_ask=may_ask(state),
        may_read=state.texts_read < MAX_TEXTS_READ,
        is_answer=True,
        words_answer=True,
    )


def review(state: State, context: Context) -> None:
    """Pauses until the user approves, edits or rejects the latest code."""
    attempt = state.attempts[-1]
    decision = Decision(**interrupt(Pending(kind="review", text=attempt.code).model_dump()))
    if decision.stop:
        state.attempts.pop()
        state.stopped = cross_check.STOPPED
    elif decision.reply is not None:
        # A comment is part of the question, so it outdates a result that was being checked too.
        state.attempts = [] if state.checking else state.attempts[:-1]
        state.guidance.append(decision.reply)
        state.calculation, state.chosen, state.rejected, state.user_code = "first", None, True, False
        state.verdict, state.turned_down, state.edited = Verdict(), attempt.code, False
    elif decision.code not in (None, attempt.code):
        state.attempts[-1] = attempt.model_copy(update={"code": decision.code})
        state.outdated += stated_assumptions(attempt.code) * (not state.checking)
        state.user_code = state.user_code or not state.checking
        state.edited = not state.checking


def execute(state: State, context: Context) -> None:
    """Runs the latest attempt in the sandbox."""
    try:
        state.attempts[-1] = run_attempt(context, state.attempts[-1])
    except SandboxError as error:
        if not state.checking:
            raise
        state.stopped = str(error)


def validate(state: State, context: Context) -> None:
    """Runs the checks on the latest attempt, and records their findings."""
    attempt = state.attempts[-1]
    attempt = check_attempt(context.task(state), attempt, every_check=state.options.checks)
    if state.user_code and not state.checking:
        attempt = only_warn(attempt)
    if state.options.unattended:
        attempt.losses = losses(context, attempt)
        attempt.findings += [
            CurableFinding(check="reading", severity="fault", message=lost, cure=Redactable.public(""))
            for lost in attempt.losses
        ]
    context.emit(Event(kind="attempt", data=attempt.summary(context.asked.language).model_dump()))
    state.attempts[-1] = attempt
    if state.edited and not attempt.usable:  # it goes back to its author, not to the model
        state.attempts.append(Attempt(code=attempt.code))


def settle(state: State, context: Context) -> None:
    """Chooses the attempt to show, and writes its verdict. It runs again after the cross-check."""
    if state.pick is not None and state.comparison:
        state.chosen, state.comparison.picked = state.comparison.rivals[state.pick], True
        state.pick = state.prose = None
        state.kept = ""
    elif state.calculation == "first":
        state.chosen = state.best()
    if state.chosen is None and state.words:
        state.prose = sanitize(state.words)
        context.emit(Event(kind="sentence", text=state.prose))
    if state.chosen is not None and (attempt := state.attempts[state.chosen]).ambiguities is None:
        attempt.losses = losses(context, attempt) if attempt.losses is None else attempt.losses
        attempt.ambiguities = ambiguities(context, attempt)
        attempt.changes = what_changed(context, attempt)
    state.verdict = reach_verdict(state, context.task(state))


def report(state: State, context: Context) -> None:
    """Writes or revises the prose. With no model, that is a plain statement of the result."""
    assert state.chosen is not None
    attempt, task = state.attempts[state.chosen], context.task(state)
    result, comment, state.comment, state.unrevised = attempt.result, state.comment, "", ""
    state.afresh, plain = False, ""
    if result:
        say = partial(in_sentences, styles=result.styles) if state.options.unattended else assemble
        plain = say(task.language, result.value, result.truncated, result.rows)
    if result is None or not state.options.uses_model:
        context.emit(Event(kind="sentence", text=plain))
        state.prose = plain
        return
    shown: list[str] = []

    def show(sentence: str) -> None:
        shown.append(sentence)
        context.emit(Event(kind="sentence", text=sentence))

    try:
        state.prose = write_prose(
            context.gateway,
            **_subject_of_prose(state, task),
            on_sentence=show,
            previous=state.prose if comment else None,
            comment=comment or None,
        )
        state.revisions += bool(comment)
    except NotRevised as reason:
        state.unrevised = str(reason)
    except Cancelled:
        # What is already checked and shown stays, the result and the first sentences alike.
        state.prose = state.prose or "".join(shown).strip() or plain


def _subject_of_prose(state: State, task: Task) -> dict[str, Any]:
    assert state.chosen is not None
    attempt = state.attempts[state.chosen]
    return {
        "question": " ".join([task.question, *task.guidance]),
        "language_code": task.detect_language(),
        "result": attempt.result,
        "code": attempt.code,
        "assumptions": assumptions(state, task, Language.EN),
        "notes": list(map(str, [*attempt.changes, *task.dataset_notes()])),
    }
