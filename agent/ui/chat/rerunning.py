"""Runs an answer again with no model: with other values, or with a column's new name."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from agent.report.text import escape
from agent.store.run_record import Replayed, RunRecord
from agent.tables.options import split
from agent.types import Progress
from agent.ui.data.files import start_reading
from agent.ui.data.saved import replayed_conversation
from agent.ui.problems import guarded
from agent.ui.visitor import workspace
from agent.workspace.replay.replaying import NewData
from agent.workspace.types import Conversation, File
from agent.workspace.workspace import Workspace


def show_params(run: RunRecord) -> None:
    with (
        st.form(f"params-{run.id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        typed = {
            name: st.text_input(escape(name), value, key=f"param-{run.id}-{name}", width=200)
            for name, value in run.params.items()
        }
        submitted = st.form_submit_button("Run with these", help="The same code, with no model.")
    if submitted and (changed := {name: text for name, text in typed.items() if text != run.params[name]}):
        with guarded():
            workspace().runs.again(run.id, values=changed)
            st.rerun()


def ask_for_new_names(run: RunRecord, replayed: Replayed) -> None:
    missing = {old: new for old, new in replayed.missing.items() if new}
    if not missing:
        return
    with st.form(f"renamed-{run.id}"):
        chosen = {
            old: st.selectbox(f"What is “{escape(old)}” called now?", new, 0 if len(new) == 1 else None)
            for old, new in missing.items()
        }
        with st.container(horizontal=True, vertical_alignment="center"):
            submitted = st.form_submit_button("Use it and run again", type="primary")
            st.caption("A saved analysis or report remembers your choice.")
    renamed = {old: new for old, new in chosen.items() if new}

    def again(own: Workspace, files: Sequence[File], progress: Progress) -> Conversation:
        with own.conversations.own_files(run.conversation) as own_files:
            # What was worked out for them, the replay works out again.
            same = [replace(file, options=split(file.options)[0]) for file in own_files]
            return replayed_conversation(
                own, replayed.name, NewData(same, replayed.values, renamed, progress)
            )

    if submitted and renamed:
        start_reading([], again, replayed.name)
