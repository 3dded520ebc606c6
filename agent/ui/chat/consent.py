"""Asks before the embedded model is downloaded, and holds the request until the user agrees."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from agent.models.connect import pending_download
from agent.report.text import escape
from agent.ui.place import go_to
from agent.ui.problems import guarded
from agent.ui.sessions import has_workers, is_shared
from agent.ui.visitor import model_in_use, owner, preferences, settings, workspace
from agent.workspace.workspace import Workspace


@dataclass(frozen=True)
class Held:
    question: str
    start: Callable[[Workspace], object]
    typed_in: str | None  # the key of the box that gets the question back, if the answer is no


@st.cache_resource(show_spinner=False)
def _held(user: str) -> dict[str, Held]:
    """The held requests, by conversation. The server keeps them, so that they outlast a reload."""
    return {}


def start_with_model(
    conversation_id: str, question: str, start: Callable[[Workspace], object], typed_in: str | None = None
) -> None:
    if unagreed_download():
        _held(owner())[conversation_id] = Held(question, start, typed_in)
    else:
        start(workspace())
        st.session_state.started = st.session_state.get("started", 0) + 1


def show_held_request(conversation_id: str) -> None:
    waiting = _held(owner())
    if conversation_id not in waiting:
        return
    download = unagreed_download()
    if download is None:
        with guarded():
            waiting.pop(conversation_id).start(workspace())
            st.rerun()
        return
    held = waiting[conversation_id]
    with st.container(border=True):
        st.subheader("Download a model to answer with?", anchor=False)
        st.caption(f"Waiting: {escape(held.question)}")
        if is_shared():  # its folders are not the user's business
            st.markdown(f"This server has yet to download its model ({escape(model_in_use())}), once.")
        else:
            st.markdown(f"{escape(download)} It then runs on this computer, and your data goes nowhere.")
        with st.container(horizontal=True):
            if st.button("Download and answer", type="primary", icon=":material/download:"):
                preferences().agreed_download = download
                st.rerun()
            if not is_shared() and st.button("Use another model"):
                go_to(view="settings", conversation=conversation_id)
            if st.button("Not now", type="tertiary"):
                del waiting[conversation_id]
                if held.typed_in:
                    st.session_state[held.typed_in] = held.question
                st.rerun()


def unagreed_download() -> str | None:
    download = None if has_workers() else pending_download(settings())
    return None if download == preferences().agreed_download else download
