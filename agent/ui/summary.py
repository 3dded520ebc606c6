"""The Summary view: success rate, attempts, time and tokens over all of a user's questions."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import streamlit as st

from agent.ui.visitor import workspace

PERIODS = {"7 days": timedelta(7), "30 days": timedelta(30), "All time": timedelta.max}
OUTCOMES = {"answered": "Answered", "doubtful": "With a doubt", "failed": "No answer"}
CHARTED_DAYS = 30
COLOURS = ["#14968a", "#e0a030", "#d0544c"]


def show_summary() -> None:
    st.title("Summary", anchor=False)
    period = st.segmented_control(
        "Period", PERIODS, default="All time", required=True, label_visibility="collapsed"
    )
    now = datetime.now(UTC)
    runs = pd.DataFrame(
        {
            "day": f"{run.created.astimezone():%Y-%m-%d}",
            "status": run.status,
            "attempts": len(run.answer.attempts),
            "seconds": run.seconds,
            **dict(run.answer.usage),
        }
        for run in workspace().runs.finished_questions()
        if now - run.created <= PERIODS[period or "All time"]
    )
    if runs.empty:
        st.info(
            "No question was finished in this period. Ask one, and it is counted here.",
            icon=":material/info:",
        )
        return
    with st.grid(4):
        for label, value in _figures(runs).items():
            st.metric(label, value, border=True)
    st.caption("“Answered” means that no check objected. It is no proof that the answer was right.")
    st.subheader("Questions by day", anchor=False)
    by_day = pd.crosstab(runs["day"], runs["status"]).reindex(columns=list(OUTCOMES), fill_value=0)
    names = list(OUTCOMES.values())
    recent = by_day.tail(CHARTED_DAYS).rename(columns=OUTCOMES)
    st.bar_chart(recent, y=names, color=[*COLOURS], x_label="Day", y_label="Questions", horizontal=True)


def _figures(runs: pd.DataFrame) -> dict[str, str]:
    read = runs["prompt_tokens"].sum()
    return {
        "Questions": f"{len(runs):,}",
        **{label: f"{(runs['status'] == status).mean():.0%}" for status, label in OUTCOMES.items()},
        "Attempts per question": f"{runs['attempts'].mean():.1f}",
        "Model calls per question": f"{runs['model_calls'].mean():.1f}",
        "Median time": f"{runs['seconds'].median():.1f} s",
        "Nine in ten within": f"{np.quantile(runs['seconds'], 0.9, method='inverted_cdf'):.1f} s",
        "Tokens read": f"{read:,}",
        "Read from the cache": f"{runs['cached_tokens'].sum() / max(read, 1):.0%}",
        "Tokens written": f"{runs['completion_tokens'].sum():,}",
        "Written per question": f"{runs['completion_tokens'].mean():,.0f}",
    }
