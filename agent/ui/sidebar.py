"""The sidebar: links to the views and conversations, and the model, privacy and sandbox in use."""

from datetime import date, datetime
from itertools import groupby
from typing import Literal

import streamlit as st

from agent.report.text import escape
from agent.ui.place import go_to, open_conversation_id, open_view
from agent.ui.problems import guarded
from agent.ui.sessions import is_shared, sign_out
from agent.ui.settings.sandbox_status import show_sandbox_status
from agent.ui.text import clipped
from agent.ui.visitor import model_in_use, owner, settings, workspace

LISTED = 20
LINKS = {
    "reports": ("Reports", ":material/description:"),
    "saved": ("Saved analyses", ":material/bookmark:"),
    "remembered": ("Remembered", ":material/school:"),
    "summary": ("Summary", ":material/monitoring:"),
    "settings": ("Settings", ":material/tune:"),
}


def show_sidebar() -> None:
    st.title("Abacist", anchor=False)
    if st.button("New conversation", icon=":material/add:", type="primary", width="stretch"):
        go_to()
    with st.container(key="menu-views", gap=None):
        for view, (label, icon) in LINKS.items():
            if _entry(label, view, view == open_view(), icon):
                go_to(view=view, conversation=open_conversation_id())
    _conversations()
    with st.container(gap="xsmall"):
        with guarded():
            st.caption(f":material/neurology: {escape(model_in_use())}")
        if settings().privacy == "strict":
            st.caption(":material/lock: Strict privacy: the model sees no value from your data")
        else:
            st.caption(":material/visibility: The model sees a few sample values and the result")
        show_sandbox_status()
    if is_shared():
        _show_user()


def _show_user() -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(f":material/account_circle: {escape(owner())}")
        st.button("Sign out", type="tertiary", on_click=sign_out, args=(st.context.cookies,))


def _conversations() -> None:
    wanted = st.text_input(
        "Search conversations",
        placeholder="Search conversations",
        icon=":material/search:",
        label_visibility="collapsed",
        live=True,
    )
    found = workspace().conversations.search(wanted)
    listed = st.session_state.get("listed", LISTED)
    if not found:
        st.caption("No title, file or question holds that." if wanted else "Your conversations will be here.")
    with st.container(key="menu-conversations", gap=None):
        for day, of_day in groupby(found[:listed], lambda each: _day(each.updated)):
            st.caption(day)
            for each in of_day:
                is_open = each.id == open_conversation_id() and not open_view()
                if _entry(escape(clipped(each.title, 120)), each.id, is_open):
                    go_to(conversation=each.id)
        if len(found) > listed and _entry(
            f"{len(found) - listed} older", "older", False, ":material/more_horiz:"
        ):
            st.session_state.listed = listed + 4 * LISTED
            st.rerun()
    st.divider()


def _day(moment: datetime) -> str:
    day = moment.astimezone().date()
    return {0: "Today", 1: "Yesterday"}.get((date.today() - day).days, f"{day.day} {day:%B %Y}")


def _entry(label: str, key: str, is_open: bool, icon: str | None = None) -> bool:
    kind: Literal["secondary", "tertiary"] = "secondary" if is_open else "tertiary"
    return st.button(label, key=f"open-{key}", icon=icon, type=kind, width="stretch", wrap=False)
