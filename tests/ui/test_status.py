"""States that a journey cannot bring about at will, drawn without a browser."""

import pytest
from streamlit.testing.v1 import AppTest

from agent.types import Event
from agent.ui import visitor
from agent.ui.job import Job
from agent.ui.sessions import backend
from agent.ui.settings import sandbox_status
from sandbox.contract import Probe


def drawn(script, *args):
    page = AppTest.from_function(script, args=args, default_timeout=60).run()
    assert not page.exception
    return page


def test_a_cap_that_does_not_hold_is_named():
    def script(probe):
        from agent.ui.settings.sandbox_status import show_caps

        show_caps(probe)

    caps = [
        {"name": "network", "holds": True, "detail": "No interface."},
        {"name": "memory", "holds": False, "detail": "Watched, not enforced by the kernel."},
    ]
    page = drawn(script, Probe(kind="bubblewrap", version="1", caps=caps))
    assert "does not enforce 1 cap" in page.markdown[0].value and "start Docker" in page.markdown[0].value
    assert page.caption[0].value == "- memory: Watched, not enforced by the kernel."


def test_the_end_of_the_sandbox_check_leaves_a_message_on_the_page(monkeypatch):
    def script():
        import streamlit as st

        from agent.ui.settings.sandbox_status import _await_probe

        if st.session_state.pop("just_tested", True):
            st.success("The model answers.")
        st.session_state.just_tested = False
        _await_probe()

    job = Job("Checking", lambda progress: Probe(kind="docker", version="1", caps=[]))
    job.outcome.result()
    monkeypatch.setattr(sandbox_status, "_probing", lambda: job)
    page = drawn(script)
    assert page.success[0].value == "The model answers."
    assert "every cap holds" in page.caption[0].value


def steps(events):
    from agent.ui.chat.steps import show_steps

    show_steps(events, latest_only=False, checking=False)


def test_a_run_says_that_it_waits_for_a_worker():
    assert (
        drawn(steps, [Event(kind="progress", text="Waiting for a worker")]).status[0].label
        == "Waiting for a worker"
    )


@pytest.fixture
def restart():
    def forget():
        if backend.cache_info().currsize:
            backend().close()
        backend.cache_clear()
        visitor._preferences_of.cache_clear()

    forget()  # an earlier test may have opened a backend, in a home of its own
    yield forget
    forget()


def test_strict_privacy_outlasts_a_restart(restart):
    def script():
        from agent.ui.settings.view import _show_privacy

        _show_privacy()

    drawn(script).radio[0].set_value("strict").run()
    restart()
    assert drawn(script).radio[0].value == "strict"


@pytest.mark.usefixtures("restart")
def test_an_error_of_our_own_is_a_sentence_and_goes_to_the_log(tmp_path):
    def script():
        from agent.ui.problems import guarded

        with guarded():
            raise KeyError("a secret")

    [error] = drawn(script).error
    assert "KeyError" in error.value and "a secret" not in error.value
    assert "page_failed" in (tmp_path / "home" / "abacist.log").read_text()


def test_a_download_shows_its_progress():
    events = [
        Event(kind="step", step="generate"),
        Event(kind="progress", step="generate", text="Downloading a model", data={"fraction": 0.25}),
    ]
    [bar] = drawn(steps, events).get("progress")
    assert (bar.proto.value, bar.proto.text) == (25, "Downloading a model")
