import os

import pytest

from agent.backend import Backend
from agent.settings import Settings
from tests.scripted_model import ScriptedModel

# These say how to build the image and which tests to run; every other setting is the test's own.
_FROM_OUTSIDE = ("ABACIST_BASE_IMAGE", "ABACIST_BUILD_NETWORK", "ABACIST_TEST_")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test sees the developer's key, endpoint or stored data."""
    for name in list(os.environ):
        if name.startswith(("ABACIST_", "OPENAI_")) and not name.startswith(_FROM_OUTSIDE):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ABACIST_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("agent.settings.INSTALLED_IN", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(monkeypatch):
    """A scripted model on loopback, which the environment points at."""
    with ScriptedModel() as scripted:
        monkeypatch.setenv("OPENAI_BASE_URL", scripted.base_url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test-key-0123456789")
        monkeypatch.setenv("ABACIST_MODEL", "scripted")
        # Or every script would need a second calculation. The tests of the cross-check turn it on.
        monkeypatch.setenv("ABACIST_CROSS_CHECK", "off")
        yield scripted


@pytest.fixture
def backend(model):
    bench = Backend(Settings.load())
    yield bench
    bench.close()
