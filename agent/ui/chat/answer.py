"""Shows an answer: its prose, doubts, result and charts, assumptions and method."""

from collections.abc import Sequence
from itertools import islice

import streamlit as st
from pydantic import JsonValue

from agent.report.results import Section, lone_value, sections
from agent.report.text import escape
from agent.store.run_record import RunRecord
from agent.types import MethodLine
from agent.ui.chat.charts import offer_chart, show_chart
from agent.ui.chat.cross_check import show_cross_check, show_readings
from agent.ui.chat.results import is_slim, show_sections
from agent.ui.problems import guarded
from agent.ui.sessions import workspace_of
from agent.ui.text import bullets, counted


def show_answer(run: RunRecord) -> None:
    answer, language = run.answer, run.task.language
    st.container(key=f"prose-{answer.id}").markdown(run.prose)
    if run.has_result:
        show_cross_check(run)
    if answer.doubts:
        with st.container(key=f"doubts-{answer.id}"):
            st.warning(
                f"**{language.say('heading.doubts')}**\n\n{bullets(answer.doubts)}", icon=":material/warning:"
            )
    show_result(run)
    offer_chart(run)
    if answer.truncated:
        whole = f" of {run.result_rows:,}" if run.result_rows else ""
        st.caption(
            f"Only the first rows{whole} are shown, and a click on a heading sorts only those. "
            "Export to Excel or CSV for all of them."
        )
    show_readings(run)
    if answer.assumptions:
        with st.container(key=f"small-assumptions-{answer.id}"):
            st.markdown(f"**{language.say('heading.assumptions')}**\n\n{bullets(answer.assumptions)}")


def _show_findings(run: RunRecord, results: dict[str, JsonValue]) -> None:
    charts = iter(range(len(run.answer.charts)))
    for place, part in enumerate(run.parts):
        with st.container(border=True, key=f"finding-{run.id}-{place}"):
            st.markdown(f"**{escape(part.title)}**")
            value = results.get(part.title)
            _show_side_by_side(
                run, [] if value is None else sections(value), list(islice(charts, part.charts)), part.title
            )
            with st.expander("Its code and checks", type="compact"):
                st.markdown(bullets(part.doubts) or "The checks found nothing.")
                st.code(part.code, wrap_lines=True)


def show_result(run: RunRecord) -> None:
    answer = run.answer
    if (
        run.parts
        and isinstance(answer.result, dict)
        and sum(part.charts for part in run.parts) == len(answer.charts)
    ):
        _show_findings(run, answer.result)
        return
    # The prose of a lone value says it already.
    lone = lone_value(answer.result, answer.truncated)
    shown = answer.result is not None and not (lone and run.prose)
    parts = ([lone] if lone else sections(answer.result)) if shown else []
    _show_side_by_side(run, parts, range(len(answer.charts)))


def _show_side_by_side(run: RunRecord, parts: list[Section], charts: Sequence[int], key: str = "") -> None:
    """`key` is that of the parts in the result, where they are only some of it."""
    if not parts and not charts:
        return
    if charts and is_slim(parts):
        tables, pictures = st.columns([5, 9])
    else:
        pictures, tables = st.container(), st.container()
    if parts:
        styles = run.result.styles if run.result else []
        with tables:
            show_sections(
                parts, [each.model_copy(update={"part": each.part.removeprefix(key)}) for each in styles]
            )
    with pictures:
        for place in charts:
            show_chart(run, place, key or run.answer.question)


def show_grounds(run: RunRecord, expanded: bool) -> None:
    answer, language = run.answer, run.task.language
    with st.container(key=f"small-grounds-{answer.id}", gap="xsmall"):
        if answer.method:
            method = st.expander(language.say("heading.method"), expanded, type="compact")
            with method, st.container(key=f"method-{answer.id}", gap="xxsmall"):
                for place, line in enumerate(answer.method):
                    _show_method_line(answer.id, place, line)
        if answer.notes:
            with st.expander(f"{language.say('heading.notes')} ({len(answer.notes)})", type="compact"):
                st.markdown(bullets(answer.notes))


def _show_method_line(run_id: str, place: int, line: MethodLine) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(escape(line.text), width="content")
        if line.step is None or not st.toggle("See these rows", key=f"rows-{run_id}-{place}"):
            return
    with guarded():
        key = f"rows-after-{run_id}-{line.step}"
        if key not in st.session_state:
            with st.spinner("Running the code up to this step"):
                st.session_state[key] = workspace_of(st.context.cookies).runs.rows_after(run_id, line.step)
        rows = st.session_state[key]
        if rows.value:
            show_sections(sections(rows.value))
        count = counted(rows.rows or 0, "row")
        st.caption(f"The first {len(rows.value):,} of {count}." if rows.truncated else f"{count}.")
