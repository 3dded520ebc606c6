"""Which sandbox runs the code and which of its caps hold. The probe runs once, off the page's thread."""

import streamlit as st

from agent.report.text import escape
from agent.ui.job import Job
from agent.ui.problems import guarded
from agent.ui.sessions import backend
from agent.ui.text import bullets, clipped, counted
from sandbox.contract import Probe

NAMES = {"docker": "Docker", "bubblewrap": "bubblewrap"}


@st.cache_resource(show_spinner=False)
def _probing() -> Job[Probe]:
    opened = backend()
    return Job("Checking the sandbox", lambda progress: opened.probe(lambda text: progress(text, None)))


def show_sandbox_status() -> None:
    outcome = _probing().outcome
    if not outcome.done():
        _await_probe()
    elif outcome.exception():
        st.caption(":material/gpp_bad: No sandbox: code cannot run")
    else:
        _name(outcome.result())


def _name(probe: Probe) -> None:
    holds = ": every cap holds" * all(cap.holds for cap in probe.caps)
    st.caption(f":material/verified_user: {NAMES[probe.kind]} sandbox{holds}")


def show_loose_caps() -> None:
    outcome = _probing().outcome
    if outcome.done() and not outcome.exception():
        show_caps(outcome.result())


def show_caps(probe: Probe) -> None:
    if loose := [cap for cap in probe.caps if not cap.holds]:
        with st.container(border=True):
            st.subheader("Sandbox", anchor=False)
            cure = " To have them enforced, start Docker and then Abacist." * (probe.kind != "docker")
            st.markdown(f"This computer does not enforce {counted(len(loose), 'cap')} on the code.{cure}")
            st.caption(bullets(f"{cap.name}: {cap.detail}" for cap in loose))


def show_sandbox_problem() -> None:
    outcome = _probing().outcome
    if outcome.done() and outcome.exception():
        with guarded():
            outcome.result()
        if st.button("Check the sandbox again", icon=":material/refresh:"):
            _probing.clear()
            st.rerun()


@st.fragment(run_every=1)
def _await_probe() -> None:
    """A success is drawn in place: redrawing the page would wipe a message, such as that of "Test it"."""
    outcome = _probing().outcome
    if not outcome.done():
        st.caption(f":material/hourglass_top: {escape(clipped(_probing().text, 120))}")
    elif outcome.exception():
        st.rerun()
    else:
        _name(outcome.result())
