"""A table of labels that the model gave, in which the user corrects them."""

from collections.abc import Sequence

import streamlit as st

from agent.tables.query import preview
from agent.tables.types import LABEL, Table
from agent.types import Progress
from agent.ui.data.files import start_reading
from agent.workspace.types import Conversation, File
from agent.workspace.workspace import Workspace


def show_labels(conversation: Conversation, table: Table) -> None:
    before = preview(table, table.rows)
    text = before.columns[0]
    after = st.data_editor(
        before,
        hide_index=True,
        disabled=[text],
        column_order=[LABEL, text],
        column_config={LABEL: st.column_config.TextColumn("Label (model-labelled)", required=True)},
        height=318,
        key=f"labels-{table.path.parent.name}",
    )
    changed = after[after[LABEL].fillna("") != before[LABEL].fillna("")]
    labels = dict(zip(changed[text], changed[LABEL], strict=True))

    def correct(workspace: Workspace, files: Sequence[File], progress: Progress) -> Conversation:
        return workspace.made_tables.correct_labels(conversation.id, table.name, labels)

    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Save corrections", type="primary", disabled=not labels):
            start_reading([], correct, table.name)
        st.caption("Double-click a label to correct it. Earlier answers can then be run again.")
