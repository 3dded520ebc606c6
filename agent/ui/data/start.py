"""The start view, where the user adds files or picks a sample."""

from collections.abc import Sequence

import streamlit as st

from agent.report.text import escape
from agent.samples import samples
from agent.tables.types import sources_at
from agent.types import Progress
from agent.ui.data.files import choose_files, start_reading
from agent.workspace.types import Conversation, File
from agent.workspace.workspace import Workspace


def show_start() -> None:
    st.space("medium")
    st.title("What do you want to know from your data?", anchor=False)
    st.markdown(
        "Bring a file and ask in your own words. You will see how the file was read, "
        "how the answer was computed, and any doubt."
    )
    choose_files("new", _create)
    st.subheader("Or try a sample", anchor=False)
    with st.grid(3):
        for sample in samples():
            with st.container(border=True, height="stretch", gap="xsmall"):
                if st.button(escape(sample.title), icon=":material/table:", width="stretch"):
                    start_reading(sources_at(sample.paths), _create)
                st.caption(f"“{escape(sample.questions[0])}”")


def _create(workspace: Workspace, files: Sequence[File], progress: Progress) -> Conversation:
    return workspace.conversations.create(files, progress, keep_good=True)
