"""Moves the view and the focus, which Streamlit cannot. Each script runs once, when it first appears."""

from typing import Literal

import streamlit as st

# The browser fetches a widget's code on first use, so the element may come well after the script.
_SCRIPT = """<div class="script {kind}"></div><script>/* {occasion} */ {{
  let tries = 50;
  const timer = setInterval(() => {{
    const element = document.querySelector("{selector}");
    if (element || !tries--) clearInterval(timer);
    if (element) {action};
  }}, 200);
}}</script>"""


def scroll_to(key: str, block: Literal["start", "nearest"]) -> None:
    """The key is ours, never a user's text."""
    _run(f".st-key-{key}", f'element.scrollIntoView({{block: "{block}"}})', kind="scroller")


def focus_question_box(occasion: str) -> None:
    """Not while the user types elsewhere, nor on a phone, whose keyboard would cover the answer."""
    is_free = 'matchMedia("(pointer: fine)").matches && !document.activeElement.matches("input, textarea")'
    box = "[data-testid=stChatInputTextArea]:enabled"
    _run(box, f"{is_free} && element.focus({{preventScroll: true}})", occasion)


def fold_sidebar(occasion: str) -> None:
    """On a phone it covers the page that was just chosen in it."""
    button = 'element.querySelector("[data-testid=stSidebarCollapseButton] button")'
    _run("[data-testid=stSidebar]", f"innerWidth < 768 && {button}?.click()", occasion)


def _run(selector: str, action: str, occasion: str = "", kind: str = "") -> None:
    html = _SCRIPT.format(selector=selector, action=action, occasion=occasion.encode().hex(), kind=kind)
    st.html(html, unsafe_allow_javascript=True)
