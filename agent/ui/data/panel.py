"""The data panel: a preview of each table, its columns, reading options, definitions and files."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd
import streamlit as st

from agent.report.results import format_value
from agent.report.text import escape
from agent.tables.query import preview
from agent.tables.saved_rows import saved_rows
from agent.tables.types import Table
from agent.types import Progress
from agent.ui.data.as_saved import show_as_saved
from agent.ui.data.files import choose_files, start_reading
from agent.ui.data.labels import show_labels
from agent.ui.data.overrides import TYPES, layout_fields, type_fields
from agent.ui.problems import guarded
from agent.ui.text import bullets, clipped, counted
from agent.ui.visitor import workspace
from agent.workspace.types import Conversation, Definitions, File
from agent.workspace.workspace import Workspace

PREVIEW_ROWS = 100
PREVIEW_COLUMNS = 200
GRID_HEIGHT = 248


@st.fragment
@guarded()
def show_data(conversation: Conversation, expanded: bool) -> None:
    tables = conversation.dataset.tables
    size = _size(tables[0]) if len(tables) == 1 else counted(len(tables), "table")
    label = f"{escape(clipped(', '.join(conversation.files), 70))} · {size}"
    if notes := sum(len(table.notes) for table in tables):
        label += f" · {counted(notes, 'reading note')}"
    key = f"data-{conversation.id}-{expanded}"
    # Streamlit forgets a panel's state when its label changes, or a slow reading takes the page.
    panel = st.expander(label, st.session_state.get(f"open-{key}", expanded), key=key, on_change="rerun")
    st.session_state[f"open-{key}"] = panel.open
    if not panel.open:
        return
    with panel:
        table = tables[0]
        if len(tables) > 1:
            named = {each.name: each for each in tables}
            table = named[
                st.selectbox("Table", named, format_func=lambda name: f"{name} · {_size(named[name])}")
            ]
        views = {
            "Preview": _preview,
            "Columns": _columns,
            "Change the reading": _overrides,
            "Definitions": _definitions,
            "Files": _files,
        }
        key = f"tabs-{conversation.id}-{st.session_state.get('readings', 0)}"
        for tab, view in zip(st.tabs(list(views), key=key, on_change="rerun"), views.values(), strict=True):
            if tab.open:
                with tab, guarded():
                    view(conversation, table)


def _size(table: Table) -> str:
    return f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}"


def _preview(conversation: Conversation, table: Table) -> None:
    if table.notes:
        with st.container(key="small-notes"):
            st.markdown(f"**How it was read**\n\n{bullets(note.text for note in table.notes)}")
    if table.recipe and table.recipe.column:
        show_labels(conversation, table)
        return
    if saved := saved_rows(table):
        views = ["As read", "As saved"]
        key = f"view-{conversation.id}"
        if (
            st.segmented_control(
                "Show",
                views,
                default=views[0],
                required=True,
                key=key,
                label_visibility="collapsed",
                persist_state="session",
            )
            == views[1]
        ):
            show_as_saved(conversation, table, saved)
            return
    rows = preview(table, PREVIEW_ROWS).iloc[:, :PREVIEW_COLUMNS]
    plain = st.column_config.NumberColumn(format="%s")  # "plain" draws 1001 as 1001.0000000000001
    by_type = {"date": st.column_config.DateColumn(), "integer": plain, "number": plain}
    formats = {column.name: by_type[column.type] for column in table.columns if column.type in by_type}
    height: int | Literal["auto"] = GRID_HEIGHT if len(rows) > 6 else "auto"
    st.dataframe(rows, hide_index=True, height=height, column_config=formats, placeholder="–")
    counts = [f"{counted(table.rows, 'row')} read"]
    counts += [f"{table.rows_set_aside:,} set aside"] * bool(table.rows_set_aside)
    counts += [f"{table.rows_rejected:,} rejected"] * bool(table.rows_rejected)
    shown = f" The first {len(rows)} are shown." if table.rows > len(rows) else ""
    if len(table.columns) > PREVIEW_COLUMNS:
        shown += f" The preview stops at {PREVIEW_COLUMNS} columns."
    st.caption(f"{', '.join(counts)}.{shown}")


def _columns(conversation: Conversation, table: Table) -> None:
    rows = [
        {
            "Column": f"{column.name}: {column.label}" if column.label else column.name,
            "Type": TYPES[column.type] + (f" ({column.unit})" if column.unit else ""),
            "Missing": column.missing,
            "Distinct": column.distinct,
            "Values": format_value(column.values[:8], column.name)
            if column.minimum is None
            else " to ".join(format_value(end, column.name) for end in (column.minimum, column.maximum)),
        }
        for column in table.columns
    ]
    count = st.column_config.NumberColumn(format="%,d")
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config={"Missing": count, "Distinct": count})
    if joins := conversation.dataset.joins:
        keys = (f"{j.left_table}.{j.left_column} = {j.right_table}.{j.right_column}" for j in joins)
        st.caption(f"Likely joins:\n\n{bullets(keys)}")


def _overrides(conversation: Conversation, table: Table) -> None:
    names = [source.name for source in conversation.sources]
    if table.stacked_from or table.file not in names:
        st.info("This table stacks others. Choose one of those to change how it is read.")
        return
    place = names.index(table.file)
    given = conversation.sources[place].options
    key = f"{conversation.id}-{place}-{given.model_dump_json()}"
    options = layout_fields(key, given, table.decisions)
    of_file = [each for each in conversation.dataset.tables if each.file == table.file]
    options.column_types = type_fields(key, given, of_file)

    def read_again(workspace: Workspace, files: Sequence[File], progress: Progress) -> Conversation:
        return workspace.conversations.set_options(conversation.id, place, options, progress)

    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Read again", type="primary"):
            start_reading([], read_again, table.file)
        st.caption(f"Applies to all of {escape(table.file)}. Earlier answers keep the data they had.")


def _definitions(conversation: Conversation, table: Table) -> None:
    glossary, key = workspace().glossary, f"{conversation.id}-{table.name}"
    kept = glossary.get(table)
    terms = st.text_area(
        "Your terms, one a line",
        "\n".join(kept.terms),
        placeholder="Revenue excludes refunds\nOur year starts in April",
        key=f"terms-{key}",
        persist_state="session",
    )
    names = [column.name for column in table.columns]
    said = {name.casefold(): text for name, text in kept.columns.items()}
    described = st.multiselect(
        "Columns to describe",
        names,
        [name for name in names if name.casefold() in said],
        key=f"described-{key}",
        persist_state="session",
    )
    columns = {
        name: st.text_input(
            f"Meaning of {escape(name)}",
            said.get(name.casefold(), ""),
            key=f"means-{key}-{name}",
            persist_state="session",
        )
        for name in described
    }
    if st.button("Save definitions", type="primary"):
        glossary.set(table, Definitions(terms=terms.splitlines(), columns=columns))
        st.success("Saved. They go to the model with each question on a table that has these columns.")


def _files(conversation: Conversation, table: Table) -> None:
    def add(workspace: Workspace, files: Sequence[File], progress: Progress) -> Conversation:
        return workspace.conversations.add_files(conversation.id, files, progress, keep_good=True)

    with st.container(gap=None):
        for place in range(len(conversation.files)):
            _offer_removal(conversation, place)
    choose_files(conversation.id, add)
    st.caption(
        "A file with the name of an earlier one takes its place. Earlier answers keep the data they had."
    )


def _offer_removal(conversation: Conversation, place: int) -> None:
    def remove(workspace: Workspace, files: Sequence[File], progress: Progress) -> Conversation:
        return workspace.conversations.remove_file(conversation.id, place, progress)

    name, alone = conversation.files[place], len(conversation.files) == 1
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(escape(name), width="stretch")
        if st.button("Remove", type="tertiary", key=f"remove-{place}-{name}", disabled=alone):
            start_reading([], remove, name)
