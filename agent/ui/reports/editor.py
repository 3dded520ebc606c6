"""A report's title, summary, answers and notes, as fields. Each change is kept as it is made."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from agent.errors import NotFoundError
from agent.report.figures import untraced
from agent.report.text import escape, plain
from agent.ui.chat.answer import show_result
from agent.ui.chat.charts import offer_chart
from agent.ui.problems import guarded
from agent.ui.text import bullets
from agent.ui.visitor import workspace
from agent.workspace.reports.records import Entry, Report


def show_editor(report: Report) -> None:
    reports, name = workspace().reports, report.name
    _field(st.text_input, "Title", report.title, name, lambda text: reports.edit(name, title=text))
    _field(_text_area, "Summary", plain(report.summary), name, lambda text: reports.edit(name, summary=text))
    if report.doubts:
        st.warning(bullets(report.doubts), icon=":material/warning:")
    for place, entry in enumerate(report.entries):
        with st.container(border=True, key=f"entry-{entry.key}"), guarded():
            _show_entry(report, entry, place)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Add a note", icon=":material/add:", on_click=guarded()(reports.add_note), args=(name,))
        if (
            st.toggle("Method and code in an appendix", report.appendix, key=f"appendix-{name}")
            != report.appendix
        ):
            reports.edit(name, appendix=not report.appendix)


_text_area = partial(st.text_area, height="content")


def _field(
    widget: Callable[..., object], label: str, stored: str, of: str, keep: Callable[[str], None]
) -> None:
    """The key holds what is stored, so that a change made elsewhere shows."""
    key = f"field-{of}-{label}-{hash(stored)}"
    widget(label, stored, key=key, on_change=guarded()(lambda: keep(st.session_state[key])))


def _show_entry(report: Report, entry: Entry, place: int) -> None:
    reports = workspace().reports
    edit, of = partial(reports.edit_entry, report.name, entry.key), f"{report.name}-{entry.key}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _field(st.text_input, "Heading", entry.title, of, lambda text: edit(title=text))
        buttons = [
            ("Up", "arrow_upward", partial(reports.move, report.name, entry.key, -1), place == 0),
            (
                "Down",
                "arrow_downward",
                partial(reports.move, report.name, entry.key, 1),
                entry is report.entries[-1],
            ),
            ("Remove", "close", partial(reports.remove, report.name, entry.key), False),
        ]
        for label, icon, act, disabled in buttons:
            st.button(
                label,
                f"{label}-{of}",
                icon=f":material/{icon}:",
                type="tertiary",
                on_click=guarded()(act),
                disabled=disabled,
            )
    if not entry.run:
        _field(_text_area, "Note", plain(entry.text), of, lambda text: edit(text=text))
        return
    try:
        run, contents = workspace().runs.get(entry.run), workspace().runs.contents(entry.run)
    except NotFoundError:
        st.caption("This answer was deleted with its conversation. Its code is kept for the next edition.")
        return
    _field(_text_area, "Text", plain(entry.text or contents.lead), of, lambda text: edit(text=text))
    known = [plain(contents.lead), str(run.answer.result), run.answer.question]
    if figures := untraced(plain(entry.text), known):
        st.caption(f":orange[:material/warning:] Not found in the result: {escape(', '.join(figures))}")
    if run.answer.doubts:
        st.warning(bullets(run.answer.doubts), icon=":material/warning:")
    if entry.moved:
        st.caption(f"**{run.task.language.say('moved.heading')}**\n\n{bullets(entry.moved)}")
    if run.has_result:
        show_result(run)
        offer_chart(run)
