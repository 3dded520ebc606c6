"""The Settings page: the model, the privacy level and the sandbox."""

import streamlit as st

from agent.report.text import escape
from agent.ui.chat.trace import PRIVACY
from agent.ui.place import go_to, open_conversation_id
from agent.ui.problems import guarded
from agent.ui.sessions import backend, can_choose_model
from agent.ui.settings.model import choose_model
from agent.ui.settings.sandbox_status import show_loose_caps
from agent.ui.visitor import model_in_use, prefer, preferences


def show_settings() -> None:
    st.title("Settings", anchor=False)
    with st.container(border=True), guarded():
        st.subheader("Model", anchor=False)
        if can_choose_model():
            choose_model()
        else:
            st.markdown(f"Questions go to {escape(model_in_use())}.")
            st.caption("Whoever runs this server chooses the model.")
    with st.container(border=True):
        _show_privacy()
    show_loose_caps()
    if open_conversation_id() and st.button("Back to the conversation", icon=":material/arrow_back:"):
        go_to(conversation=open_conversation_id())


def _show_privacy() -> None:
    st.subheader("Privacy", anchor=False)
    chosen, enforced = preferences(), backend().settings.privacy == "strict"

    @guarded()
    def keep() -> None:
        prefer("strict", st.session_state.privacy == "strict")

    st.session_state.privacy = "strict" if chosen.strict or enforced else "default"
    st.radio(
        "What the model sees",
        PRIVACY,
        format_func=str.capitalize,
        captions=list(PRIVACY.values()),
        disabled=enforced,
        key="privacy",
        on_change=keep,
    )
    reason = "Abacist was started with strict privacy, which the page cannot lift. " if enforced else ""
    st.caption(f"{reason}**What was sent**, under each answer, shows every request word for word.")
