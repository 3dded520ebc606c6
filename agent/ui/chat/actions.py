"""What can be done with a finished run: revise, export, save and branch."""

import streamlit as st

from agent.report.text import escape
from agent.store.run_record import RunRecord
from agent.tables.names import unique
from agent.ui.chat.consent import start_with_model
from agent.ui.chat.steps import step_name
from agent.ui.downloads import download_address
from agent.ui.text import clipped, counted
from agent.ui.visitor import preferences, settings, workspace

FORMATS = {
    "pdf": ("PDF", "To send or to print"),
    "docx": ("Word", "To edit further"),
    "html": ("Web page", "The report in one file that opens offline and prints well"),
    "xlsx": ("Excel", "Every row of the result, with long identifiers intact"),
    "csv": ("CSV", "Every row of the result, for other programs"),
    "ipynb": ("Notebook", "Runs by itself and gives the same result. It holds all of your data"),
    "md": ("Markdown", "The report as text, zipped with its charts if it has any"),
}


def show_revise(run: RunRecord) -> None:
    answer = run.answer
    if "strict" in (run.options.privacy, settings().privacy):
        st.caption("Under strict privacy no model sees the result, so none can revise the report.")
        return
    if not run.revisions_left:
        st.caption("This report has been revised as often as it can be. Ask a follow-up instead.")
        return
    with (
        st.form(f"revise-{answer.id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        comment = st.text_input("How should the report change?", placeholder="Shorter, for the board")
        submitted = st.form_submit_button("Revise the report", type="primary")
    st.caption(
        f"The result stays, and each figure is checked again. {counted(run.revisions_left, 'revision')} left."
    )
    if submitted:
        start_with_model(
            answer.conversation, answer.question, lambda d: d.runs.resume(answer.id, reply=comment)
        )
        st.rerun()


def show_failed_revision(run: RunRecord) -> None:
    if run.unrevised:
        st.info(f"The report is as it was. {escape(run.unrevised)}")


def show_export(run: RunRecord) -> None:
    rows = st.container(gap="xsmall")
    for suffix, (label, description) in FORMATS.items():
        with rows.container(horizontal=True, vertical_alignment="center", wrap=False):
            address = download_address(run.id, suffix)
            st.link_button(label, address, icon=":material/download:", width=150)
            st.caption(description)


def show_save(run: RunRecord) -> None:
    answer, analyses = run.answer, workspace().analyses
    with st.form(f"save-{answer.id}", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name of the analysis", clipped(answer.question, 60)).strip()
            submitted = st.form_submit_button("Save analysis", type="primary")
        st.caption("A saved analysis runs the same code on a new file, with no model.")
    taken = any(saved.name == name and saved.code != answer.code for saved in analyses.all())
    replace_key = f"replace-{answer.id}"
    if submitted and taken:
        st.warning(f"Another analysis is saved as “{escape(name)}”. Choose a new name, or replace it.")
        st.button("Replace it", key=replace_key)
    elif submitted or st.session_state.get(replace_key):
        analyses.save(answer.id, name)
        st.success(f"Saved as “{escape(name)}”. You will find it under Saved analyses.")


def show_add_to_report(run: RunRecord) -> None:
    reports = workspace().reports
    names = [report.name for report in reports.all() if not report.edition_of]
    with st.form(f"add-{run.id}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Report", names or ["My report"], accept_new_options=True, help="Type a name for a new one."
        )
        submitted = st.form_submit_button("Add", type="primary")
    if submitted:
        reports.add(name, run.id)
        st.session_state.started = st.session_state.get("started", 0) + 1
        st.toast(f"Added to “{escape(name)}”. You will find it under Reports.")
        st.rerun()


def show_keep(run: RunRecord) -> None:
    taken = [table.name for table in workspace().conversations.get(run.conversation).dataset.tables]
    with st.form(f"keep-{run.id}", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name of the table", unique([*taken, f"{taken[0][:50]}_kept"])[-1])
            submitted = st.form_submit_button("Keep", type="primary")
        st.caption("Later questions can use it, and a replay makes it again. Your file stays as it is.")
    if submitted:
        workspace().runs.keep(run.id, name)
        st.session_state.started = st.session_state.get("started", 0) + 1
        st.toast(f"Kept as “{escape(name.strip())}”.")
        st.rerun()


def show_branch(run: RunRecord) -> None:
    answer = run.answer
    points = {point.number: step_name(point.after) for point in workspace().runs.branch_points(answer.id)}
    if not points:
        st.caption("This run finished no step that a branch could start from.")
        return
    with st.form(f"branch-{answer.id}", border=False):
        number = st.selectbox("Keep the steps up to", points, format_func=lambda n: f"{n}. {points[n]}")
        comment = st.text_input(
            "What should be different? (optional)",
            placeholder="Leave out the online orders",
            help="With a comment, the code is written afresh.",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            submitted = st.form_submit_button("Start a branch", type="primary")
            st.caption("The branch is a new run. This one stays as it is.")
    if submitted:
        review = preferences().review
        start_with_model(
            answer.conversation,
            answer.question,
            lambda d: d.runs.branch(answer.id, number, comment=comment.strip() or None, review=review),
        )
        st.rerun()
