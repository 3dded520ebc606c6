"""The Details panels under a run. Only the open panel is computed."""

from collections.abc import Callable

import streamlit as st

from agent.store.run_record import RunRecord
from agent.ui.chat.actions import (
    show_add_to_report,
    show_branch,
    show_export,
    show_keep,
    show_revise,
    show_save,
)
from agent.ui.chat.attempts import show_attempts, show_rerun
from agent.ui.chat.trace import show_requests, show_trace
from agent.ui.problems import guarded
from agent.ui.scrolling import scroll_to


def show_details(run: RunRecord) -> None:
    answer = run.answer
    tried = bool(answer.attempts) and not answer.pending
    answered = answer.status in ("answered", "doubtful") and run.has_result
    code = f"Code ({len(answer.attempts)} attempts)" if len(answer.attempts) > 1 else "Code"
    offered: list[tuple[bool, str, str, Callable[[RunRecord], None]]] = [
        (tried, code, "code", show_attempts),
        (tried, "Edit", "edit", show_rerun),
        (answered, "Revise", "edit_note", show_revise),
        (answered, "Export", "download", show_export),
        (answered, "Add to report", "post_add", show_add_to_report),
        (answered and run.is_table, "Keep as a table", "table", show_keep),
        (answered, "Save", "bookmark", show_save),
        (tried, "Branch", "fork_right", show_branch),
        (True, "What was sent", "outbox", show_requests),
        (True, "Trace", "timeline", show_trace),
    ]
    panels = {f":material/{icon}: {label}": show for wanted, label, icon, show in offered if wanted}
    # The key changes whenever work is started, which folds the panel away again.
    key = f"details-{answer.id}-{st.session_state.get('started', 0)}"
    if chosen := st.pills("Details", panels, label_visibility="collapsed", key=key):
        panel = f"panel-{answer.id}-{list(panels).index(chosen)}"
        with st.container(border=True, key=panel), guarded():
            panels[chosen](run)
        scroll_to(panel, "nearest")
