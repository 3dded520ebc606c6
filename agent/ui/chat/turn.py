"""One run in the chat: the question, then its progress, pause, failure or answer."""

import streamlit as st

from agent.store.run_record import RunRecord
from agent.types import RunSummary
from agent.ui.chat.actions import show_failed_revision
from agent.ui.chat.answer import show_answer, show_grounds
from agent.ui.chat.consent import start_with_model
from agent.ui.chat.details import show_details
from agent.ui.chat.paused import show_pause
from agent.ui.chat.rerunning import ask_for_new_names, show_params
from agent.ui.chat.steps import show_steps
from agent.ui.place import go_to
from agent.ui.problems import guarded, show_problem
from agent.ui.remembered import offer_remembering
from agent.ui.sessions import can_choose_model
from agent.ui.text import counted, paragraphs
from agent.ui.visitor import workspace

POLL_S = 0.4
ORIGINS = {"edit": "your edit of the code of #{}", "branch": "a branch of #{}", "again": "#{}, run again"}
KINDS = {"replay": "a saved analysis, run with no model", "exec": "your own code"}
STOPPED = {
    "cancelled": "Stopped. Resuming keeps the steps that were finished.",
    "interrupted": "This run was interrupted. Resuming keeps the steps that were finished.",
}


def show_turn(summary: RunSummary, numbers: dict[str, int]) -> None:
    with st.chat_message("user", avatar=":material/person:"), st.container(horizontal=True, wrap=False):
        st.markdown(paragraphs(summary.question), width="stretch")
        with guarded():
            st.caption(
                _label(workspace().runs.get(summary.id, doubt_old_data=False), numbers), width="content"
            )
    with st.chat_message("assistant", avatar=":material/calculate:"):
        if summary.status == "running":
            _show_running(summary.id)
            with guarded():
                _offer_steering(workspace().runs.get(summary.id, doubt_old_data=False))
        else:
            _show_ended(summary.id, is_latest=numbers[summary.id] == len(numbers))


def _label(run: RunRecord, numbers: dict[str, int]) -> str:
    if run.origin in numbers and run.kind in ORIGINS:
        told = ORIGINS[run.kind].format(numbers[run.origin])
    elif run.follows in numbers:
        told = f"follows #{numbers[run.follows]}"
    else:
        told = KINDS.get(run.kind, "")
    doubts = len(run.answer.doubts)
    flag = f":yellow-badge[:material/warning: {counted(doubts, 'doubt')}] " if doubts else ""
    return flag + " · ".join(filter(None, [f"\\#{numbers[run.answer.id]}", told]))


@st.fragment(run_every=POLL_S)
@guarded()
def _show_running(run_id: str) -> None:
    runs = workspace().runs
    run = runs.get(run_id, doubt_old_data=False)
    if run.answer.status != "running":
        st.rerun()
    with st.container(key=f"steps-{run_id}", gap="xsmall"):
        show_steps(runs.events(run_id), latest_only=run.has_result, checking=run.checking)
    with st.container():
        if run.has_result:
            show_answer(run)


@st.fragment
@guarded()
def _show_ended(run_id: str, is_latest: bool) -> None:
    run = workspace().runs.get(run_id, doubt_old_data=False)
    answer = run.answer
    with st.container(key=f"state-{run_id}"):
        if answer.pending:
            show_pause(run, answer.pending)
        elif answer.error:
            show_problem(answer.error)
            if not (run.resumable or run.replayed):
                st.caption(
                    "Name the columns as the file does, ask for one thing at a time, or edit the code."
                )
        elif answer.status in STOPPED:
            st.info(STOPPED[answer.status], icon=":material/pause_circle:")
        if run.resumable:
            _offer_resume(run)
            _offer_steering(run)
        if run.replayed:
            ask_for_new_names(run, run.replayed)
        show_failed_revision(run)
        if run.stale:
            _show_stale(run)
    with st.container():
        if run.has_result or run.prose:
            show_answer(run)
        if (
            run.report
            and workspace().reports.find(run.report)
            and st.button(
                "Open the report", type="primary", icon=":material/description:", key=f"report-{run.id}"
            )
        ):
            go_to(view="reports", report=run.report, conversation=run.conversation)
        if run.answered and run.has_result and run.kind not in ("exec", "replay") and not run.replaced:
            offer_remembering(run)
        if run.params and run.answered:
            show_params(run)
        if run.has_result:
            show_grounds(run, expanded=is_latest)
    show_details(run)


def _offer_steering(run: RunRecord) -> None:
    if not run.can_be_steered:
        return
    with st.form(f"steer-{run.id}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        comment = st.text_input("Steer it", placeholder="Look at the US first", key=f"steering-{run.id}")
        if st.form_submit_button("Steer", help="The finished steps are kept."):
            with guarded():
                start_with_model(
                    run.conversation, run.answer.question, lambda d: d.runs.resume(run.id, reply=comment)
                )
                st.rerun()


def _show_stale(run: RunRecord) -> None:
    answer = run.answer
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(":orange-badge[:material/history: On earlier data]", width="content")
        st.caption("The files, or how they are read, have changed since this was asked.")
        if run.has_result and st.button("Run again", icon=":material/refresh:", key=f"again-{answer.id}"):
            with guarded():
                start_with_model(answer.conversation, answer.question, lambda d: d.runs.again(answer.id))
                st.rerun()


def _offer_resume(run: RunRecord) -> None:
    answer = run.answer
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Try again" if answer.error else "Resume"
        resume = st.button(label, icon=":material/play_arrow:", type="primary", key=f"resume-{answer.id}")
        if answer.error and not can_choose_model():
            st.caption("If it fails again, tell whoever runs this server.")
        elif answer.error and st.button("Open settings", key=f"settings-{answer.id}"):
            go_to(view="settings", conversation=answer.conversation)
    if resume:
        with guarded():
            start_with_model(
                answer.conversation, answer.question, lambda workspace: workspace.runs.resume(answer.id)
            )
            st.rerun()
