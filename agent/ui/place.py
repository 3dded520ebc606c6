"""Keeps the open view and conversation in the URL, for reloads, bookmarks and second tabs."""

from typing import NoReturn

import streamlit as st


def open_conversation_id() -> str | None:
    return st.query_params.get("conversation")


def open_view() -> str | None:
    return st.query_params.get("view")


def open_report_name() -> str | None:
    return st.query_params.get("report")


def go_to(*, conversation: str | None = None, view: str | None = None, report: str | None = None) -> NoReturn:
    place = {"conversation": conversation, "view": view, "report": report}
    st.query_params.from_dict({name: value for name, value in place.items() if value})
    st.rerun()
