import os
import socket
from contextlib import ExitStack
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

from agent import Analyst
from agent.backend import Backend
from agent.server.api import build_api
from agent.settings import Settings
from agent.tables.types import sources_at
from tests.scripted_model import ScriptedModel
from tests.suites import need
from tests.team import servers
from tests.warm_sandboxes import QUICKEST, WarmSandboxes
from tests.workspace.script import ORDERS

# These say how to build the image and which tests to run; every other setting is the test's own.
_FROM_OUTSIDE = ("ABACIST_BASE_IMAGE", "ABACIST_BUILD_NETWORK", "ABACIST_TEST_")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test sees the developer's key, endpoint or stored data."""
    for name in list(os.environ):
        if name.startswith(("ABACIST_", "OPENAI_")) and not name.startswith(_FROM_OUTSIDE):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ABACIST_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr("agent.settings.INSTALLED_IN", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def warm_pool(tmp_path_factory):
    """Gives the one pool for these sandbox settings."""
    pools = {}

    def pool_for(config):
        key = repr(replace(config, folder=None))
        if key not in pools:
            pools[key] = WarmSandboxes(config, tmp_path_factory.mktemp("warm"))
        return pools[key]

    yield pool_for
    for pool in pools.values():
        pool.end()


@pytest.fixture
def sandboxes(request, monkeypatch, warm_pool):
    """Tests share warm sandboxes, unless they are marked `own_sandboxes`."""
    monkeypatch.setenv("ABACIST_SANDBOX", QUICKEST)
    if not request.node.get_closest_marker("own_sandboxes"):
        monkeypatch.setattr("agent.workspace.services.SandboxPool", warm_pool)


@pytest.fixture
def model(monkeypatch, sandboxes):
    """A scripted model on loopback, which the environment points at."""
    with ScriptedModel() as scripted:
        for name, value in scripted.environment.items():
            monkeypatch.setenv(name, value)
        yield scripted


@pytest.fixture
def analyst(model):
    with Analyst() as opened:
        yield opened


@pytest.fixture
def backend(model):
    opened = Backend(Settings.load())
    yield opened
    opened.close()


@pytest.fixture
def workspace(backend):
    return backend.workspace()


@pytest.fixture
def orders(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(ORDERS)
    return path


@pytest.fixture
def conversation(workspace, orders):
    return workspace.conversations.create(sources_at(orders)).id


@pytest.fixture
def serving(model, monkeypatch):
    """Starts the API in this process with some settings, and gives its backend and a client."""
    with ExitStack() as stack:

        def start(host="127.0.0.1", **settings):
            for name, value in settings.items():
                monkeypatch.setenv(f"ABACIST_{name.upper()}", str(value))
            backend = Backend(Settings.load())
            return backend, stack.enter_context(
                TestClient(build_api(backend, host), "http://127.0.0.1:8600", client=("localhost", 1))
            )

        yield start


@pytest.fixture
def deaf_port():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(scope="session")
def new_database():
    need(servers.postgres_programs(), "PostgreSQL")
    with servers.postgres("-c", "fsync=off") as make:
        yield make


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.team)])
def either_store(request, monkeypatch):
    if request.param == "postgresql":
        monkeypatch.setenv("ABACIST_DATABASE_URL", request.getfixturevalue("new_database")())
