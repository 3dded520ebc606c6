"""The question box, with its options: effort, review and the answer that it follows."""

import filecmp

import streamlit as st

from agent.errors import AbacistError
from agent.report.text import escape
from agent.samples import samples
from agent.types import RunSummary
from agent.ui.chat.consent import start_with_model
from agent.ui.chat.suggestions import suggest
from agent.ui.problems import guarded, show_problem
from agent.ui.scrolling import focus_question_box
from agent.ui.text import clipped
from agent.ui.visitor import prefer, preferences, workspace
from agent.workspace.inputs import check_question
from agent.workspace.types import Conversation

MAX_ATTEMPTS = 3
AFRESH = "afresh"


def show_suggestions(conversation: Conversation) -> None:
    st.caption("Ask anything below, or start with one of these")
    with st.container(horizontal=True, gap="xsmall"):
        chosen = [q for q in _suggestions(conversation) if st.button(escape(q), wrap=True)]
    if chosen:
        with guarded():
            _ask(conversation.id, chosen[0], follows=None)
            st.rerun()


def show_composer(conversation: Conversation, runs: list[RunSummary]) -> None:
    key = _box(conversation.id)
    with st.container():
        if problem := st.session_state.pop("unasked", None):
            show_problem(problem)
    running = next((run.id for run in runs if run.status == "running"), None)
    with st.container(horizontal=True, vertical_alignment="center", key="options"):
        _show_options()
        follows_key = None if running else _show_follows(runs)
        if running:
            with st.container(horizontal_alignment="right"):
                st.button("Stop", icon=":material/stop_circle:", key=running, on_click=_stop, args=(running,))
    if running:
        blocked = "Working on the question above"
    else:
        blocked = "The question above waits for you" if runs and runs[-1].status == "needs_input" else ""
    follows = _followed(follows_key)
    invitation = (
        "Ask a follow-up, such as “only March” or “now as a chart”" if follows else "Ask about your data"
    )
    st.chat_input(
        blocked or invitation,
        key=key,
        disabled=bool(blocked),
        on_submit=_submit,
        args=(conversation.id, follows_key),
    )
    if not blocked:
        focus_question_box(f"{conversation.id}-{len(runs)}")


def _box(conversation_id: str) -> str:
    return f"question-{conversation_id}"


def _show_options() -> None:
    chosen = preferences()

    @guarded()
    def keep(name: str) -> None:
        prefer(name, st.session_state[name])

    st.session_state.update(effort=chosen.effort, review=chosen.review)
    st.segmented_control(
        "Effort",
        ["quick", "thorough"],
        format_func=str.capitalize,
        required=True,
        label_visibility="collapsed",
        key="effort",
        on_change=keep,
        args=("effort",),
    )
    st.toggle(
        "Review code first",
        help="Review: no code runs until you approve it.\n\nThorough: the model plans, looks at the data, "
        "may ask you back, and has its answer graded. It takes longer and suits a strong model.",
        key="review",
        on_change=keep,
        args=("review",),
    )


def _show_follows(runs: list[RunSummary]) -> str | None:
    """Returns the box's key, or None if there is no answer to follow."""
    answers = {
        run.id: f"Follows #{number}: {clipped(run.question, 60)}"
        for number, run in reversed(list(enumerate(runs, 1)))
        if run.status in ("answered", "doubtful")
    }
    if not answers:
        return None
    options = answers | {AFRESH: "Start afresh, on the same data"}
    key = f"follows-{runs[-1].id}-{next(iter(answers))}"
    st.selectbox("Follows", options, format_func=options.__getitem__, label_visibility="collapsed", key=key)
    return key


def _followed(key: str | None) -> str | None:
    """Read when it is needed: a choice and a question can reach the server with no redraw between them."""
    chosen = st.session_state[key] if key else AFRESH
    return None if chosen == AFRESH else chosen


@guarded()
def _stop(run_id: str) -> None:
    workspace().runs.cancel(run_id)


def _submit(conversation_id: str, follows_key: str | None) -> None:
    """A callback, so that it runs once and before any later click can interrupt the page."""
    key = _box(conversation_id)
    question = st.session_state[key]
    with guarded():
        try:
            _ask(conversation_id, question, _followed(follows_key))
        except AbacistError as error:
            st.session_state.update({"unasked": str(error), key: question})


def _ask(conversation_id: str, question: str, follows: str | None) -> None:
    effort, review = preferences().effort, preferences().review
    check_question(question, effort, MAX_ATTEMPTS)
    start_with_model(
        conversation_id,
        question,
        lambda workspace: workspace.runs.ask(
            conversation_id,
            question,
            follows=follows,
            effort=effort,
            review=review,
            max_attempts=MAX_ATTEMPTS,
        ),
        typed_in=_box(conversation_id),
    )


def _suggestions(conversation: Conversation) -> list[str]:
    for sample in samples():
        # The name is not enough: many people have a sales.csv.
        if conversation.files == [path.name for path in sample.paths] and all(
            source.path.exists() and filecmp.cmp(source.path, path, shallow=False)
            for source, path in zip(conversation.sources, sample.paths, strict=True)
        ):
            return sample.questions
    return suggest(conversation.dataset)
