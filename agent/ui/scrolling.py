"""Moves the view and the focus, which Streamlit cannot. Each script runs once, when it first appears."""

from typing import Literal

import streamlit as st


def scroll_to(key: str, block: Literal["start", "nearest"]) -> None:
    """The key is ours, never a user's text."""
    _run(f'document.querySelector(".st-key-{key}")?.scrollIntoView({{block: "{block}"}})', "scroller")


def focus_question_box(occasion: str) -> None:
    """Not while the user types elsewhere, nor on a phone, whose keyboard would cover the answer."""
    is_free = 'matchMedia("(pointer: fine)").matches && !document.activeElement.matches("input, textarea")'
    box = 'document.querySelector("[data-testid=stChatInputTextArea]")'
    _run(f"/* {occasion} */ {is_free} && {box}?.focus({{preventScroll: true}})")


def fold_sidebar(occasion: str) -> None:
    """On a phone it covers the page that was just chosen in it."""
    button = '"[data-testid=stSidebar][aria-expanded=true] [data-testid=stSidebarCollapseButton] button"'
    _run(f"/* {occasion.encode().hex()} */ innerWidth < 768 && document.querySelector({button})?.click()")


def _run(script: str, kind: str = "") -> None:
    html = f'<div class="script {kind}"></div><script>setTimeout(() => {script}, 200)</script>'
    st.html(html, unsafe_allow_javascript=True)
