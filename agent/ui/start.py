"""The first view: bring files, or take a sample."""

from collections.abc import Sequence

import streamlit as st

from agent.analyst import Conversation, Desk, escape, samples, sources_at
from agent.ui.job import Progress
from agent.ui.reading import File, choose_files, start_reading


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


def _create(desk: Desk, files: Sequence[File], progress: Progress) -> Conversation:
    return desk.conversations.create(files, progress, keep_good=True)
