"""A run's code: every attempt, what changed between them, and an editor."""

import difflib

import streamlit as st

from agent.store.run_record import RunRecord
from agent.ui.chat.consent import start_with_model
from agent.ui.chat.steps import troubles
from agent.ui.text import bullets


def diff(before: str, after: str) -> str:
    old, new = before.splitlines(), after.splitlines()
    lines = list(difflib.unified_diff(old, new, lineterm="", n=len(old)))
    return "\n".join(lines[3:] or [f" {line}" for line in new])


def code_editor(code: str, key: str) -> str | None:
    """The edited code, once the user has asked to run it."""
    with st.form(f"edit-{key}", border=False):
        edited = st.text_area("Code to run", code, height="content", key=f"editor-{key}")
        return edited if st.form_submit_button("Run this code", type="primary") else None


def show_attempts(run: RunRecord) -> None:
    answer = run.answer
    for place, attempt in enumerate(answer.attempts):
        used = " · gave the answer" if attempt.code == answer.code else ""
        st.markdown(f"**Attempt {place + 1}**{used}")
        if place:
            changes, whole = st.tabs([f"Changes from attempt {place}", "Whole code"])
            changes.code(diff(answer.attempts[place - 1].code, attempt.code), "diff", wrap_lines=True)
            whole.code(attempt.code, line_numbers=True, wrap_lines=True)
        else:
            st.code(attempt.code, line_numbers=True, wrap_lines=True)
        if found := troubles(attempt):
            (st.error if attempt.error else st.warning)(bullets(found))
    for attempt in run.check_attempts:
        st.markdown("**Cross-check**" + " · gave the answer" * (attempt.code == answer.code))
        st.code(attempt.code, line_numbers=True, wrap_lines=True)
        if found := troubles(attempt):
            st.warning(bullets(found))


def show_rerun(run: RunRecord) -> None:
    answer = run.answer
    st.caption(
        "Your code runs in the same sandbox and is checked in the same way. This answer stays as it is."
    )
    edited = code_editor(answer.code or answer.attempts[-1].code, answer.id)
    if edited is not None:
        start_with_model(
            answer.conversation, answer.question, lambda d: d.runs.resume(answer.id, code=edited)
        )
        st.rerun()
