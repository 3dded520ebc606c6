"""The Reports view: choose one, export it, have the model write for it, and make its next edition."""

from concurrent.futures import wait
from contextlib import suppress

import streamlit as st

from agent.errors import Cancelled
from agent.ui.chat.actions import FORMATS
from agent.ui.chat.consent import unagreed_download
from agent.ui.data.saved import show_replay
from agent.ui.downloads import download_address
from agent.ui.job import Job, show_job
from agent.ui.place import go_to, open_conversation_id, open_report_name
from agent.ui.problems import guarded
from agent.ui.reports.editor import show_editor
from agent.ui.visitor import settings, workspace
from agent.workspace.reports.records import Report


def show_reports() -> None:
    st.title("Reports", anchor=False)
    reports = workspace().reports
    names = [report.name for report in reports.all()]
    if not names:
        st.info(
            "There is no report yet. Choose **Add to report** under an answer, or ask for one.",
            icon=":material/description:",
        )
        return
    wanted = open_report_name()
    name = wanted if wanted and wanted in names else names[0]
    if (chosen := st.selectbox("Report", names, names.index(name), key=f"reports-{name}")) != name:
        go_to(view="reports", report=chosen, conversation=open_conversation_id())
    report = reports.get(name)
    with st.container(horizontal=True, gap="xsmall"):
        for suffix, (label, description) in FORMATS.items():
            st.link_button(
                label, download_address(name, suffix), icon=":material/download:", help=description
            )
    with st.expander("Next edition: run it on new files", type="compact"):
        st.caption("No model is asked. The edition says what has moved, and leaves the old words behind.")
        show_replay(report.listed())
    with st.container():
        is_writing = _offer_writing(report)
    if not is_writing:
        show_editor(report)
    with st.popover("Delete", type="tertiary", key=f"delete-{name}"):
        st.markdown(
            "Its answers stay in their conversations. Scheduled jobs that use this name will stop working."
        )
        if st.button("Delete report", type="primary"):
            reports.delete(name)
            go_to(view="reports", conversation=open_conversation_id())


def _offer_writing(report: Report) -> bool:
    """True while the model is at it."""
    key, reports = f"writing-{report.name}", workspace().reports
    job: Job[None] | None = st.session_state.get(key)
    if job and not job.outcome.done():
        show_job(job)
        return True
    if job:
        with guarded(), suppress(Cancelled):
            st.session_state.pop(key).outcome.result()
    if settings().privacy == "strict" or unagreed_download():
        return False
    label = "Have the model write it afresh" if report.edition_of else "Have the model write the summary"
    if st.button(
        label, icon=":material/edit_note:", help="It replaces the summary. Every figure is checked."
    ):
        st.session_state[key] = job = Job(
            "The model is writing", lambda progress: reports.write(report.name, progress)
        )
        wait([job.outcome], 0.3)
        st.rerun()
    return False
