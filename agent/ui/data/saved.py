"""Saved analyses, and running one, or a report, on new files."""

from collections.abc import Sequence

import streamlit as st

from agent.report.text import escape
from agent.types import Progress
from agent.ui.data.files import choose_files, start_reading
from agent.ui.visitor import workspace
from agent.workspace.replay.replaying import NewData
from agent.workspace.types import Conversation, File, SavedAnalysis
from agent.workspace.workspace import Workspace


def show_saved() -> None:
    st.title("Saved analyses", anchor=False)
    own = workspace()
    saved = {analysis.name: analysis for analysis in own.analyses.all()}
    if not saved:
        st.info(
            "Nothing is saved yet. Choose **Save** under an answer, then run it here on next week's file.",
            icon=":material/bookmark:",
        )
        return
    st.markdown("Run the same code on new files. No model is asked, and the checks run again.")
    analysis = saved[st.selectbox("Analysis", saved)]
    with st.container(border=True):
        st.subheader(escape(analysis.question), anchor=False)
        show_replay(analysis)
        with st.expander("Code", type="compact"):
            st.code(analysis.code, line_numbers=True, wrap_lines=True)
    with st.popover("Delete", type="tertiary", key=f"delete-{analysis.name}"):
        st.markdown("Scheduled jobs that use this name will stop working.")
        if st.button("Delete analysis", type="primary"):
            own.analyses.delete(analysis.name)
            st.rerun()


def show_replay(saved: SavedAnalysis) -> None:
    with st.container(horizontal=True):
        typed = {
            name: st.text_input(
                escape(name), placeholder="As it was asked", key=f"set-{saved.name}-{name}", width=200
            )
            for name in saved.params
        }
    values = {name: text for name, text in typed.items() if text.strip()}

    def replay(workspace: Workspace, files: Sequence[File], progress: Progress) -> Conversation:
        return replayed_conversation(workspace, saved.name, NewData(files, values, progress=progress))

    if saved.databases:
        databases = ", ".join(saved.databases)
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Run on fresh data", type="primary", icon=":material/database:"):
                start_reading([], replay, databases)
            st.caption(f"Fetches the rows again from {escape(databases)}.")
    st.caption(f"Made on {escape(', '.join(saved.files))}. Bring files with the same columns.")
    choose_files("replay", replay)


def replayed_conversation(workspace: Workspace, name: str, data: NewData) -> Conversation:
    made = workspace.replay(name, data)
    edition = workspace.reports.find(made)
    read = workspace.conversations.get(workspace.runs.get(edition.runs[0] if edition else made).conversation)
    return read.model_copy(update={"edition": made if edition else ""})
