"""A sheet as it was saved, in which the user picks the header, and drops or restores rows."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st
from xlsxwriter.utility import xl_col_to_name

from agent.tables.options import choices_for
from agent.tables.saved_rows import SavedRow
from agent.tables.types import RowMark, SheetChoices, Table
from agent.types import Progress
from agent.ui.data.files import start_reading
from agent.workspace.types import Conversation, File
from agent.workspace.workspace import Workspace

_ROLES = {"header": "Header", "record": "Record", "aside": "Set aside", "rejected": "Rejected"}
_REASONS = {
    "TITLE": "title",
    "REPEATED_TITLE": "title",
    "BLANK": "blank",
    "REPEATED_HEADER": "header",
    "UNDER_HEADER": "header",
    "REMARK": "comment",
    "FOOTER": "footer",
    "TOTAL": "total",
    "FORMULA": "total",
    "DERIVED": "total",
    "SUBTOTAL": "subtotal",
    "LIKELY_SUBTOTAL": "subtotal?",
    "AVERAGE": "summary",
    "STATISTIC": "summary",
    "UNDATED": "summary?",
    "HEADING": "heading",
    "CHOSEN": "by you",
    "DROPPED": "by you",
    "RESTORED": "by you",
    "FALSE_TOTAL": "total?",
    "LIKE_TOTAL": "total?",
    "LONE_LABEL": "heading?",
    "SECOND_HEADER": "header?",
    "HIDDEN": "hidden",
}
# See-through, so that they suit both themes.
_STYLES = {
    "header": "background-color: rgba(40, 120, 220, 0.22); font-weight: bold",
    "record": "",
    "aside": "background-color: rgba(220, 160, 30, 0.20)",
    "rejected": "background-color: rgba(220, 60, 60, 0.22)",
}
_HEIGHT = 318


def show_as_saved(conversation: Conversation, table: Table, rows: list[SavedRow]) -> None:
    place = [source.name for source in conversation.sources].index(table.file)
    given = conversation.sources[place].options
    alone = len({each.sheet for each in conversation.dataset.tables if each.file == table.file}) == 1
    chosen = choices_for(given, table.sheet, alone)

    def choose(choices: SheetChoices) -> None:
        sheets = ({} if alone else given.sheets) | {table.sheet or "": choices}
        kept = {name: each for name, each in sheets.items() if each != SheetChoices()}
        options = given.model_copy(update={"sheets": kept})

        def read_again(workspace: Workspace, files: Sequence[File], progress: Progress) -> Conversation:
            return workspace.conversations.set_options(conversation.id, place, options, progress)

        start_reading([], read_again, table.file)

    picked = _pick(rows, f"saved-{conversation.id}-{table.path.parent.name}-{table.path.name}")
    records, aside = (
        [row.mark for row in picked if row.mark and row.role == role] for role in ("record", "aside")
    )
    is_header = len(picked) == 1 and any(picked[0].cells)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Use as the header", disabled=not is_header):
            choose(chosen.model_copy(update={"header_row": picked[0].line}))
        if st.button("Leave out", disabled=not records):
            choose(_moved(chosen, records, "restored", "dropped"))
        if st.button("Restore", disabled=not aside):
            choose(_moved(chosen, aside, "dropped", "restored"))
        if chosen != SheetChoices() and st.button("Undo my choices", type="tertiary"):
            choose(SheetChoices())
    is_cut = sum(row.role == "record" for row in rows) < table.rows
    st.caption(
        "Tick rows to change how this sheet is read. Replays and later files keep your choice."
        + " Only its first and last rows are shown." * is_cut
    )


def _pick(rows: list[SavedRow], key: str) -> list[SavedRow]:
    cells = pd.DataFrame([row.cells for row in rows], dtype=object).fillna("").rename(columns=xl_col_to_name)
    frame = pd.concat([pd.Series(map(_label, rows), name="Row"), cells], axis=1)
    styles = [_STYLES[row.role] for row in rows]
    selection = st.dataframe(
        frame.style.apply(lambda _: styles),
        hide_index=True,
        height=_HEIGHT if len(rows) > 8 else "auto",
        key=key,
        on_select="rerun",
        selection_mode="multi-row",
    )
    return [rows[at] for at in selection["selection"]["rows"]]


def _label(row: SavedRow) -> str:
    why = _REASONS.get(row.why or "")
    return f"{row.line} · {_ROLES[row.role]}" + (f": {why}" if why else "")


def _moved(chosen: SheetChoices, marks: list[RowMark], source: str, target: str) -> SheetChoices:
    """The opposite of an earlier choice only takes that back."""
    earlier: list[RowMark] = getattr(chosen, source)
    undone = [each for each in earlier if any(_is_same_row(each, mark) for mark in marks)]
    new = [mark for mark in marks if not any(_is_same_row(each, mark) for each in undone)]
    left = [each for each in earlier if each not in undone]
    return chosen.model_copy(update={source: left, target: getattr(chosen, target) + new})


def _is_same_row(earlier: RowMark, now: RowMark) -> bool:
    return earlier.words == now.words and (earlier.alone or earlier.line == now.line)
