"""The page: the sidebar, and the view that the URL names."""

import streamlit as st

from agent.ui.chat.conversation import show_conversation
from agent.ui.data.files import show_reading
from agent.ui.data.saved import show_saved
from agent.ui.data.start import show_start
from agent.ui.place import open_conversation_id, open_view
from agent.ui.problems import guarded
from agent.ui.remembered import show_remembered
from agent.ui.reports.view import show_reports
from agent.ui.scrolling import fold_sidebar
from agent.ui.settings.sandbox_status import show_sandbox_problem
from agent.ui.settings.view import show_settings
from agent.ui.sidebar import show_sidebar
from agent.ui.summary import show_summary
from agent.ui.theme import ICON, STYLE
from agent.ui.visitor import owner, watch_sign_in

VIEWS = {
    "remembered": show_remembered,
    "reports": show_reports,
    "saved": show_saved,
    "summary": show_summary,
    "settings": show_settings,
}


def draw() -> None:
    st.set_page_config(page_title="Abacist", page_icon=ICON, layout="wide")
    st.html(STYLE)
    with guarded():
        owner()
        watch_sign_in()
        with st.sidebar, guarded():
            show_sidebar()
            fold_sidebar(f"{open_view()} {open_conversation_id()}")
        with st.container():
            show_sandbox_problem()
            if show_reading():
                return
        if view := VIEWS.get(open_view() or ""):
            view()
        elif conversation_id := open_conversation_id():
            show_conversation(conversation_id)
        else:
            show_start()
