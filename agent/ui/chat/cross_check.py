"""Whether an answer was worked out two ways, and where the two differ, the choice between them."""

import streamlit as st

from agent.report.results import lone_value, sections
from agent.report.text import escape
from agent.store.run_record import RunRecord
from agent.ui.chat.consent import start_with_model
from agent.ui.chat.results import show_sections

_BADGES = {
    "checking": ":gray-badge[:material/hourglass_top: Not yet cross-checked]",
    "agreed": ":green-badge[:material/done_all: Worked out two ways, with the same result]",
    "differed": ":orange-badge[:material/call_split: Worked out two ways, with different results]",
    "none": ":gray-badge[:material/remove_done: Not cross-checked]",
}


def show_cross_check(run: RunRecord) -> None:
    if run.kind != "exec":
        st.markdown(_BADGES["checking" if run.checking else run.answer.cross_check])


def show_readings(run: RunRecord) -> None:
    answer = run.answer
    if not answer.alternatives or run.stale:
        return
    st.markdown("**Which did you mean?**" if not run.picked else "**The two readings**")
    if not (run.picked or run.ambiguity):
        st.caption("Your choice is remembered, as an example for like questions.")
    columns = st.columns(len(answer.alternatives), border=True)
    for number, (column, alternative) in enumerate(zip(columns, answer.alternatives, strict=True), 1):
        shown = number == next(n for n, each in enumerate(answer.alternatives, 1) if each.code == answer.code)
        with column, st.container(key=f"reading-{answer.id}-{number}"):
            st.caption(f"Reading {number}" + " · shown above" * shown)
            st.markdown(escape(alternative.reading))
            lone = lone_value(alternative.result, truncated=False)
            show_sections([lone] if lone else sections(alternative.result))
            if run.picked and shown:
                st.markdown(":green-badge[:material/check: Your choice]")
            elif st.button(
                "Use this reading", key=f"choose-{answer.id}-{number}", disabled=answer.status == "running"
            ):
                _choose(run, number)


def _choose(run: RunRecord, number: int) -> None:
    answer = run.answer
    start_with_model(answer.conversation, answer.question, lambda d: d.runs.resume(answer.id, choose=number))
    st.rerun()
