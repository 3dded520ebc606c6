"""The steps that every question takes. Each changes the state that it is given."""

from langgraph.types import interrupt

from agent.errors import Cancelled
from agent.models.types import ModelError
from agent.records import Event, Pending, Worded
from agent.report.compose import assemble
from agent.report.text import sanitize
from agent.workflow import crosscheck, rereading
from agent.workflow.attempts import check_trial, only_warn, run_trial
from agent.workflow.budget import BudgetSpent
from agent.workflow.coding import Brief, next_move, no_code, small_brief
from agent.workflow.context import Context
from agent.workflow.detours import may_ask, may_look
from agent.workflow.grounding.survey import survey
from agent.workflow.prose import NotRevised, write_prose
from agent.workflow.replies import stated_assumptions
from agent.workflow.state import State, Verdict
from agent.workflow.task import CurableFinding, Trial
from agent.workflow.verdict import reach_verdict
from agent.workflow.wording import too_large
from sandbox.contract import SandboxError


def ground(state: State, context: Context) -> None:
    """The facts are derived from the tables, and remembered, so they stay out of the stored format."""
    state.rejected = False
    if not state.given and context.gateway.privacy != "strict":
        for table in context.asked.dataset.tables:
            survey(table)


def generate(state: State, context: Context) -> None:
    first, state.words, state.rejected = state.calculation == "first", "", False
    try:
        state.small_model = context.gateway.model.profile.small
        brief = _brief(state, context) if first else crosscheck.brief(state, context)
        move, followed = next_move(context, context.task(state), brief)
    except ModelError as error:
        if not isinstance(error, BudgetSpent) and state.best("first") is None:
            raise
        state.stopped = str(error)
        return
    if first:
        state.given, state.followed = False, followed
    if not isinstance(move, Trial) and move.kind == "words" and first and not brief.words_answer:
        move = no_code(move.text)
    if isinstance(move, Trial):
        state.trials.append(move.model_copy(update={"calculation": state.calculation}))
        context.emit(Event(kind="code", text=move.code))
    elif move.kind == "look":
        state.look = move.text
    elif move.kind == "ask":
        state.question_back = move.text
    else:
        state.words = move.text


def _brief(state: State, context: Context) -> Brief:
    profile, attempts = context.gateway.model.profile, state.attempts()
    if profile.small:
        # A small model seldom mends its own pandas, and often gets the same thing right in SQL.
        failed = any(trial.code and not trial.usable for trial in attempts)
        return small_brief(attempts, "SQL" if failed or too_large(context.asked) else "pandas")
    allowed = profile.looks * (2 if state.options.effort == "thorough" else 1)
    return Brief(
        attempts,
        looks_left=max(allowed - state.looked, 0) if may_look(state, context) else None,
        may_ask=may_ask(state),
        words_answer=True,
    )


def review(state: State, context: Context) -> None:
    trial = state.trials[-1]
    decision = interrupt(Pending(kind="review", text=trial.code).model_dump())
    if "stop" in decision:
        state.trials.pop()
        state.stopped = crosscheck.STOPPED
    elif "reply" in decision:
        # A comment is part of the question, so it outdates a result that was being checked too.
        state.trials = [] if state.checking else state.trials[:-1]
        state.guidance.append(decision["reply"])
        state.calculation, state.chosen, state.rejected, state.given = "first", None, True, False
        state.verdict, state.turned_down, state.edited = Verdict(), trial.code, False
    elif decision.get("code", trial.code) != trial.code:
        state.trials[-1] = trial.model_copy(update={"code": decision["code"]})
        state.outdated += stated_assumptions(trial.code) * (not state.checking)
        state.given = state.given or not state.checking
        state.edited = not state.checking


def execute(state: State, context: Context) -> None:
    try:
        state.trials[-1] = run_trial(context, state.trials[-1])
    except SandboxError as error:
        if not state.checking:
            raise
        state.stopped = str(error)


def validate(state: State, context: Context) -> None:
    trial = state.trials[-1]
    if state.options.checks:
        trial = check_trial(context.task(state), trial)
    if state.given and not state.checking:
        trial = only_warn(trial)
    if state.options.unattended:
        trial.findings += [
            CurableFinding(check="reading", severity="fault", message=lost, cure=Worded.public(""))
            for lost in rereading.losses(context.asked, trial)
        ]
    context.emit(Event(kind="attempt", data=trial.summary().model_dump()))
    state.trials[-1] = trial
    if state.edited and not trial.usable:  # it goes back to its author, not to the model
        state.trials.append(Trial(code=trial.code))


def settle(state: State, context: Context) -> None:
    if state.pick is not None and state.comparison:
        state.chosen, state.comparison.picked = state.comparison.rivals[state.pick], True
        state.pick = state.prose = None
    elif state.calculation == "first":
        state.chosen = state.best()
    if state.chosen is None and state.words:
        state.prose = sanitize(state.words)
        context.emit(Event(kind="sentence", text=state.prose))
    if state.chosen is not None and (trial := state.trials[state.chosen]).forks is None:
        trial.forks = rereading.forks(context, trial)
    state.verdict = reach_verdict(state, context)


def report(state: State, context: Context) -> None:
    assert state.chosen is not None
    trial, question = state.trials[state.chosen], context.asked.question
    result, comment, state.comment, state.unrevised = trial.result, state.comment, "", ""
    plain = assemble(question, result.value, result.truncated, result.rows) if result else ""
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
            question=" ".join([question, *state.guidance]),
            result=result,
            code=trial.code,
            assumptions=state.verdict.assumptions,
            notes=context.asked.dataset_notes(),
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
