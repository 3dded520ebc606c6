"""States that a journey cannot bring about at will, drawn without a browser."""

from streamlit.testing.v1 import AppTest

from agent.analyst import Event, Probe


def drawn(script, *args):
    page = AppTest.from_function(script, args=args, default_timeout=60).run()
    assert not page.exception
    return page


def test_a_cap_that_does_not_hold_is_named():
    def script(probe):
        from agent.ui.sandbox_status import show_caps

        show_caps(probe)

    caps = [
        {"name": "network", "holds": True, "detail": "No interface."},
        {"name": "memory", "holds": False, "detail": "Watched, not enforced by the kernel."},
    ]
    page = drawn(script, Probe(kind="bubblewrap", version="1", caps=caps))
    assert "1 cap not enforced: memory" in page.expander[0].label
    assert page.expander[0].caption[0].value == "- memory: Watched, not enforced by the kernel."


def test_a_download_shows_its_progress():
    def script(events):
        from agent.ui.steps import show_steps

        show_steps(events, latest_only=False)

    events = [
        Event(kind="step", step="generate"),
        Event(kind="progress", step="generate", text="Downloading a model", data={"fraction": 0.25}),
    ]
    [bar] = drawn(script, events).get("progress")
    assert (bar.proto.value, bar.proto.text) == (25, "Downloading a model")
