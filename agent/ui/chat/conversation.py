"""One conversation: its data, its runs in order, and the box to ask in."""

import streamlit as st

from agent.errors import NotFoundError
from agent.report.text import escape
from agent.types import RunSummary
from agent.ui.chat.composer import show_composer, show_suggestions
from agent.ui.chat.consent import show_held_request
from agent.ui.chat.turn import show_turn
from agent.ui.data.files import show_what_was_read
from agent.ui.data.panel import show_data
from agent.ui.place import go_to
from agent.ui.problems import guarded
from agent.ui.scrolling import scroll_to
from agent.ui.text import clipped, counted
from agent.ui.visitor import workspace
from agent.workspace.types import Conversation

RECENT_RUNS = 8
WATCH_S = 2


def show_conversation(conversation_id: str) -> None:
    try:
        conversation = workspace().conversations.get(conversation_id)
    except NotFoundError:
        st.info("This conversation is not here. It may have been deleted.", icon=":material/search_off:")
        if st.button("Start a new one", type="primary"):
            go_to()
        return
    runs = workspace().runs.summaries(conversation_id)
    _show_heading(conversation)
    _show_reports(conversation, runs)
    with st.container():
        show_what_was_read(conversation_id)
        if not runs:
            show_suggestions(conversation)
    show_data(conversation, expanded=not runs)
    with st.container(key="turns"):
        _show_turns(conversation, runs)
    with st.bottom:
        with st.container():
            show_held_request(conversation_id)
        show_composer(conversation, runs)
    _watch(conversation, runs)
    if st.session_state.get("warmed") != conversation:
        st.session_state.warmed = conversation
        workspace().warm(conversation)


def _show_heading(conversation: Conversation) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.subheader(escape(clipped(conversation.title, 120)), anchor=False, wrap=False)
        renaming = st.popover("Rename", type="tertiary", key=f"rename-{conversation.id}-{conversation.title}")
        with renaming, st.form(f"title-{conversation.id}", border=False), guarded():
            title = st.text_input("Title", conversation.title)
            if st.form_submit_button("Save title", type="primary"):
                workspace().conversations.rename(conversation.id, title)
                st.rerun()
        with st.popover("Delete", type="tertiary", key=f"delete-{conversation.id}"), guarded():
            stays = workspace().what_stays(conversation.id)
            st.markdown(f"This deletes its questions, answers and uploads for good. {stays}")
            if st.button("Delete conversation", type="primary"):
                workspace().conversations.delete(conversation.id)
                go_to()


def _show_reports(conversation: Conversation, runs: list[RunSummary]) -> None:
    reports, answered = (
        workspace().reports,
        [run.id for run in runs if run.status in ("answered", "doubtful")],
    )
    holding = [report.name for report in reports.all() if set(report.runs) & set(answered)]
    with st.container(horizontal=True), guarded():
        for name in holding[:3]:
            if st.button(
                f"Report: {escape(clipped(name, 60))}", icon=":material/description:", key=f"in-{name}"
            ):
                go_to(view="reports", report=name, conversation=conversation.id)
        if (
            len(answered) > 1
            and not holding
            and st.button("Make a report of these answers", type="tertiary", icon=":material/description:")
        ):
            go_to(
                view="reports",
                report=reports.of_runs(conversation.title, answered),
                conversation=conversation.id,
            )


def _show_turns(conversation: Conversation, runs: list[RunSummary]) -> None:
    numbers = {run.id: number for number, run in enumerate(runs, 1)}
    older = [run for run in runs[:-RECENT_RUNS] if run.status != "running"]
    if older and st.toggle(f"Show {counted(len(older), 'earlier question')}", key=f"all-{conversation.id}"):
        older = []
    for run in runs:
        if run not in older:
            with st.container(key=f"turn-{run.id}"):
                show_turn(run, numbers)
    if len(runs) > 1:
        scroll_to(f"turn-{runs[-1].id}", "start")


@st.fragment(run_every=WATCH_S)
@guarded()
def _watch(conversation: Conversation, runs: list[RunSummary]) -> None:
    """Keeps up with another tab, or with the command line."""
    try:
        now = workspace().conversations.get(conversation.id), workspace().runs.summaries(conversation.id)
    except NotFoundError:
        st.rerun()
    if now != (conversation, runs):
        st.rerun()
