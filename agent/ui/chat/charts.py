"""Shows a chart, live where its code described it, and lets the user draw it in another form."""

from base64 import b64encode
from pathlib import Path

import streamlit as st

from agent.errors import InputError
from agent.report.charts.choices import offered
from agent.report.charts.pictures import description_of
from agent.report.charts.vega import PALETTES, vega_lite
from agent.report.text import escape
from agent.store.run_record import RunRecord
from agent.ui.visitor import workspace
from sandbox.contract import ChartForm, DescribedChart
from sandbox.guest.chart_rules import KINDS

PICTURE_WIDTH = 640


def show_chart(run: RunRecord, place: int, question: str) -> None:
    picture = Path(run.answer.charts[place])
    if chart := description_of(picture):
        with st.container(key=f"live-chart-{run.id}-{place}", gap="xxsmall"):
            st.vega_lite_chart(vega_lite(chart, run.task.language, live=True))
            if run.answered:
                with st.popover("Change the chart", type="tertiary", icon=":material/tune:"):
                    _show_form(run, place, chart)
    elif picture.exists():
        # Given a path, Streamlit would serve the chart to whoever has its address.
        inline = f"data:image/png;base64,{b64encode(picture.read_bytes()).decode()}"
        st.container(width=PICTURE_WIDTH).image(inline, width="stretch", alt=f"Chart for: {question}")


def offer_chart(run: RunRecord) -> None:
    answer = run.answer
    chart = run.answered and not answer.charts and offered(answer.result, answer.truncated)
    if chart and st.button(
        "Show as a chart", type="tertiary", icon=":material/bar_chart:", key=f"offer-{run.id}"
    ):
        workspace().runs.reform_chart(run.id, 0, chart)
        st.rerun()


def _show_form(run: RunRecord, place: int, chart: DescribedChart) -> None:
    names, key = list(chart.columns), f"form-{run.id}-{place}"
    with st.form(key, border=False):
        kind = st.selectbox("Kind", KINDS, KINDS.index(chart.kind), str.capitalize, key=f"{key}-kind")
        x = st.selectbox("Across (x)", names, names.index(chart.x), key=f"{key}-x")
        y = st.multiselect("Up (y)", names, chart.y, key=f"{key}-y")
        colours = [None, *names]
        color = st.selectbox(
            "Colour by", colours, colours.index(chart.color), lambda name: name or "Nothing", key=f"{key}-by"
        )
        palettes = list(PALETTES)
        palette = st.selectbox(
            "Colours",
            palettes,
            palettes.index(chart.palette) if chart.palette in palettes else 0,
            key=f"{key}-in",
        )
        submitted = st.form_submit_button("Redraw", type="primary")
        st.caption("No model is asked. To zoom, hold Ctrl and scroll; a double click goes back.")
    if submitted:
        try:
            workspace().runs.reform_chart(
                run.id, place, ChartForm(kind=kind, x=x, y=y, color=color, palette=palette)
            )
        except InputError as error:
            st.warning(escape(str(error)))
        else:
            st.rerun()
