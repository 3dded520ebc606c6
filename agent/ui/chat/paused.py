"""A run that waits for its user: code to review, or a question back."""

import streamlit as st

from agent.report.text import escape
from agent.store.run_record import RunRecord
from agent.types import Answer, Pending
from agent.ui.chat.attempts import code_editor, diff
from agent.ui.chat.consent import start_with_model
from agent.ui.chat.steps import troubles
from agent.ui.problems import guarded
from agent.ui.text import bullets
from agent.ui.visitor import workspace


def show_pause(run: RunRecord, pending: Pending) -> None:
    answer = run.answer
    # A new pause gets new widgets, so that a late second click cannot approve code that nobody has seen.
    key = f"{answer.id}-{len(workspace().runs.events(answer.id))}"
    with guarded():
        if pending.kind == "question":
            st.info(escape(pending.text), icon=":material/help:", title="A question for you")
            _ask_for_reply(answer, key, "Your reply", "Reply")
        elif pending.kind == "cost":
            st.info(escape(pending.text), icon=":material/menu_book:", title="Before the model reads it")
            if st.button("Go on", type="primary", icon=":material/check:", key=f"approve-{key}"):
                start_with_model(
                    answer.conversation, answer.question, lambda d: d.runs.resume(answer.id, approve=True)
                )
                st.rerun()
            _ask_for_reply(answer, key, "Or say what to do instead", "Reply")
        else:
            _show_review(run, pending.text, key)
    drop = "Skip the cross-check" if run.checking else "Drop this question"
    if st.button(drop, type="tertiary", icon=":material/close:", key=f"drop-{key}"):
        workspace().runs.cancel(answer.id)
        st.rerun()


def _show_review(run: RunRecord, code: str, key: str) -> None:
    answer, attempts = run.answer, run.check_attempts if run.checking else run.answer.attempts
    what = "This code would check the result below by other means. It" if run.checking else "This code"
    st.info(f"{what} has not run. Approve it, edit it, or say what should change.", icon=":material/rule:")
    if len(attempts) > 1 and troubles(earlier := attempts[-2]):
        st.caption(f"The attempt before it was not good enough:\n\n{bullets(troubles(earlier))}")
        with st.expander("What changed", type="compact"):
            st.code(diff(earlier.code, code), "diff", wrap_lines=True)
    elif run.turned_down and not run.checking:
        st.caption(f"Rewritten after your comment: “{escape(run.guidance[-1])}”")
        with st.expander("What changed", expanded=True, type="compact"):
            st.code(diff(run.turned_down, code), "diff", wrap_lines=True)
    approve, edit, reject = st.tabs(["Code", "Edit", "Reject"], key=f"review-{key}")
    with approve:
        st.code(code, line_numbers=True, wrap_lines=True)
        if st.button("Approve and run", type="primary", icon=":material/check:", key=f"approve-{key}"):
            start_with_model(
                answer.conversation, answer.question, lambda d: d.runs.resume(answer.id, approve=True)
            )
            st.rerun()
    with edit:
        if (edited := code_editor(code, key)) is not None:
            start_with_model(
                answer.conversation, answer.question, lambda d: d.runs.resume(answer.id, code=edited)
            )
            st.rerun()
    with reject:
        _ask_for_reply(answer, key, "What should change?", "Reject and rewrite")


def _ask_for_reply(answer: Answer, key: str, label: str, action: str) -> None:
    with st.form(f"reply-{key}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        reply = st.text_input(label, key=f"words-{key}")
        if st.form_submit_button(action, type="primary"):
            start_with_model(
                answer.conversation, answer.question, lambda d: d.runs.resume(answer.id, reply=reply)
            )
            st.rerun()
