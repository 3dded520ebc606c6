"""Brings something new into view from its top. Streamlit can only stick to the end of the page."""

from typing import Literal

import streamlit as st


def scroll_to(key: str, block: Literal["start", "nearest"]) -> None:
    """Once, when a container with this key first appears. The key is ours, never a user's text."""
    scroll = f'document.querySelector(".st-key-{key}")?.scrollIntoView({{block: "{block}"}})'
    script = f'<div class="scroller"></div><script>setTimeout(() => {scroll}, 200)</script>'
    st.html(script, unsafe_allow_javascript=True)
