"""The record of a run: its path through the graph, and exactly what went to the model."""

from typing import cast

import pandas as pd
import streamlit as st

from agent.report.text import escape
from agent.store.run_record import RunRecord
from agent.ui.chat.steps import step_name
from agent.ui.text import counted
from agent.ui.visitor import workspace

PRIVACY = {
    "default": "The model may see column names, a few sample values and the result.",
    "strict": "The model sees column names and types, and no value from the data.",
}


def show_trace(run: RunRecord) -> None:
    steps = workspace().runs.trace(run.answer.id)
    if steps:
        st.markdown(" → ".join(escape(step.step) for step in steps))
        rows = [
            {
                "Step": step_name(step.step),
                "Time": step.seconds,
                "Model calls": step.usage.model_calls,
                "Tokens read": step.usage.prompt_tokens,
                "of them cached": step.usage.cached_tokens,
                "Tokens written": step.usage.completion_tokens,
            }
            for step in steps
        ]
        longest = max(0.01, *(step.seconds for step in steps))
        time = st.column_config.ProgressColumn(format="%.2f s", min_value=0, max_value=longest)
        st.dataframe(pd.DataFrame(rows), hide_index=True, height="content", column_config={"Time": time})
    usage = run.answer.usage
    facts = [
        f"{run.seconds:.1f} s",
        counted(usage.model_calls, "model call"),
        counted(usage.prompt_tokens + usage.completion_tokens, "token"),
        *(f"{name} {version}" for name, version in run.versions.items()),
        f"run {run.answer.id}",
    ]
    st.caption(escape(" · ".join(facts)))


def show_requests(run: RunRecord) -> None:
    requests = [event for event in workspace().runs.events(run.answer.id) if event.kind == "request"]
    if not requests:
        st.caption("Nothing was sent to a model for this run.")
        return
    st.caption(f"{PRIVACY[run.options.privacy]} This is every request, word for word.")
    for number, request in enumerate(requests, 1):
        with st.expander(f"Request {number} · {step_name(request.step)}", expanded=len(requests) == 1):
            for message in cast(list[dict[str, str]], request.data["messages"]):
                st.caption(escape(message["role"]))
                st.code(message["content"], language=None, wrap_lines=True)
