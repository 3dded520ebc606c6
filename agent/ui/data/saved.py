"""Saved analyses, and running one on new files."""

from collections.abc import Sequence

import streamlit as st

from agent.report.text import escape
from agent.types import Progress
from agent.ui.data.files import choose_files, start_reading
from agent.ui.visitor import workspace
from agent.workspace.types import Conversation, File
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

    def replay(workspace: Workspace, files: Sequence[File], progress: Progress) -> Conversation:
        run = workspace.runs.get(workspace.analyses.replay(analysis.name, files, progress))
        return workspace.conversations.get(run.answer.conversation)

    with st.container(border=True):
        st.subheader(escape(analysis.question), anchor=False)
        if analysis.databases:
            databases = ", ".join(analysis.databases)
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.button("Run on fresh data", type="primary", icon=":material/database:"):
                    start_reading([], replay, databases)
                st.caption(f"Fetches the rows again from {escape(databases)}.")
        st.caption(f"Made on {escape(', '.join(analysis.files))}. Bring files with the same columns.")
        choose_files("replay", replay)
        with st.expander("Code", type="compact"):
            st.code(analysis.code, line_numbers=True, wrap_lines=True)
    with st.popover("Delete", type="tertiary", key=f"delete-{analysis.name}"):
        st.markdown("Scheduled jobs that use this name will stop working.")
        if st.button("Delete analysis", type="primary"):
            own.analyses.delete(analysis.name)
            st.rerun()
