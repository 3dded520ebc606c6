"""Choosing files and reading them, with a progress bar, and another try when the reading fails."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, replace
from pathlib import Path

import streamlit as st

from agent.errors import Cancelled
from agent.report.text import escape
from agent.tables.types import ReadOptions, Source
from agent.types import Progress
from agent.ui.data.overrides import layout_fields
from agent.ui.job import Job, show_job
from agent.ui.place import go_to
from agent.ui.problems import guarded, show_problem
from agent.ui.sessions import backend, is_shared
from agent.ui.visitor import workspace
from agent.workspace.types import Conversation, File, Upload
from agent.workspace.workspace import Workspace

Read = Callable[[Workspace, Sequence[File], Progress], Conversation]  # which is opened afterwards

UPLOAD_LIMIT_MB = 1024  # an upload is held in memory; a larger file is opened by its path
QUICK_READ_S = 0.4  # a reading that ends this soon shows no bar


@dataclass(frozen=True)
class ReadJob:
    title: str
    files: Sequence[File]
    read: Read
    job: Job[Conversation]
    place: dict[str, str]  # where it began: a user who has gone elsewhere is not pulled back
    typed: dict[str, str]  # what its form held, which a failure must not take away


def upload_limit_mb() -> int:
    return backend().settings.max_upload_mb if is_shared() else UPLOAD_LIMIT_MB


def choose_files(key: str, read: Read) -> None:
    # A new key is the only way to empty an uploader, which also frees the upload's memory.
    uploads = st.file_uploader(
        "CSV, Excel, Parquet, JSON, SQLite, Stata, SPSS or zip files",
        accept_multiple_files=True,
        max_upload_size=min(upload_limit_mb(), st.get_option("server.maxUploadSize")),
        key=f"upload-{key}-{st.session_state.get('readings', 0)}",
    )
    if uploads:
        start_reading([Upload(upload.name, upload) for upload in uploads], read)
    with st.container(gap="xsmall"):
        if not is_shared():
            _choose_path(key, read)
        if databases := workspace().databases.names():
            _choose_from_database(key, read, databases)


def _typed_before_failing() -> dict[str, str]:
    reading: ReadJob | None = st.session_state.get("reading")
    return reading.typed if reading and reading.place == st.query_params.to_dict() else {}


def _choose_path(key: str, read: Read) -> None:
    was = _typed_before_failing()
    with (
        st.expander("Open a large file by its path", "path" in was, type="compact"),
        st.form(f"path-{key}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        typed = st.text_input(
            "Path of a file on this computer",
            was.get("path", ""),
            placeholder="~/exports/orders.csv",
            key=f"file-{key}",
        )
        # "Copy as path" on Windows adds the quotes.
        if st.form_submit_button("Open") and (path := typed.strip().strip('"')):
            start_reading([Source(path=Path(path), name=Path(path).name)], read, typed={"path": typed})


def _choose_from_database(key: str, read: Read, databases: list[str]) -> None:
    was = _typed_before_failing()
    with (
        st.expander("Open from a database", "database" in was, type="compact"),
        st.form(f"database-{key}", border=False),
    ):
        left, right = st.columns([1, 2])
        database = left.selectbox(
            "Database", databases, databases.index(was.get("database", databases[0])), key=f"source-{key}"
        )
        typed = right.text_input(
            "Tables", was.get("tables", ""), placeholder="orders, billing.invoices", key=f"tables-{key}"
        )
        query = st.text_area(
            "Or a query",
            was.get("query", ""),
            placeholder="SELECT * FROM orders WHERE year = 2025",
            key=f"editor-query-{key}",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            submitted = st.form_submit_button("Fetch")
            st.caption("Takes a copy of the rows as they are now. Nothing is written to the database.")
        tables = [name.strip() for name in typed.split(",") if name.strip()]

        def fetch(workspace: Workspace, files: Sequence[File], progress: Progress) -> Conversation:
            with workspace.databases.snapshots(
                database, tables, query.strip() or None, None, progress
            ) as taken:
                return read(workspace, taken, progress)

        if submitted and not (tables or query.strip()):
            show_problem("Name a table, or write a query.")
        elif submitted:
            start_reading([], fetch, database, {"database": database, "tables": typed, "query": query})


def start_reading(
    files: Sequence[File], read: Read, title: str = "", typed: dict[str, str] | None = None
) -> None:
    for file in files:
        if isinstance(file, Upload):
            file.content.seek(0)
    st.session_state.readings = st.session_state.get("readings", 0) + 1
    own, title = workspace(), title or ", ".join(file.name for file in files)
    job = Job("Reading", lambda progress: read(own, files, progress))
    st.session_state.reading = ReadJob(title, files, read, job, st.query_params.to_dict(), typed or {})
    wait([job.outcome], QUICK_READ_S)
    st.rerun()


def show_reading() -> bool:
    """True while a reading has the page to itself."""
    reading: ReadJob | None = st.session_state.get("reading")
    if reading is None:
        return False
    outcome, here = reading.job.outcome, reading.place == st.query_params.to_dict()
    if not outcome.done():
        with st.container(border=True):
            st.subheader(escape(reading.title), anchor=False)
            show_job(reading.job, "Stop reading")
        return here
    if outcome.exception() is None:
        del st.session_state.reading
        read = outcome.result()
        st.session_state[f"read-{read.id}"] = read
        if here:
            go_to(conversation=read.id, view="reports" if read.edition else None, report=read.edition)
    elif isinstance(outcome.exception(), Cancelled):
        del st.session_state.reading
    elif here:
        _show_failure(reading)
    return False


def show_what_was_read(conversation_id: str) -> None:
    """Until the user dismisses it, or reads something else into the conversation."""
    key = f"read-{conversation_id}"
    read: Conversation | None = st.session_state.get(key)
    if read is None or not (read.replaced or read.refused):
        return
    if read.replaced:
        names = escape(", ".join(read.replaced))
        st.info(f"Replaced {names}. How you said to read it is kept, and earlier answers keep their data.")
    for problem in read.refused:
        show_problem(f"Not added: {problem}")
    st.button("Dismiss", type="tertiary", icon=":material/close:", on_click=st.session_state.pop, args=(key,))


def _show_failure(reading: ReadJob) -> None:
    with guarded():
        reading.job.outcome.result()
    if reading.files:
        with st.expander("Say how to read it, and try again"), st.form("read-again", border=False):
            files = []
            for place, file in enumerate(reading.files):
                st.markdown(f"**File:** {escape(file.name)}")
                files.append(_with_options(file, layout_fields(f"retry-{place}", file.options)))
            if st.form_submit_button("Try again", type="primary"):
                start_reading(files, reading.read)
    if st.button("Dismiss", type="tertiary", icon=":material/close:"):
        del st.session_state.reading
        st.rerun()


def _with_options(file: File, options: ReadOptions) -> File:
    if isinstance(file, Upload):
        return replace(file, options=options)
    return file.model_copy(update={"options": options})
