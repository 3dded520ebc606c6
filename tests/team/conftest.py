import shutil
import socket
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from agent.backend import Backend
from agent.server.api import build_api
from agent.settings import Settings
from tests.suites import need
from tests.team import servers


@pytest.fixture(autouse=True)
def quickest_sandbox(own_environment, monkeypatch):
    if shutil.which("bwrap"):
        monkeypatch.setenv("ABACIST_SANDBOX", "bubblewrap")


@pytest.fixture(scope="session")
def new_database():
    need(servers.postgres_programs(), "postgresql")
    with servers.postgres("-c", "fsync=off") as make:
        yield make


@pytest.fixture(scope="session")
def redis_installed():
    need(shutil.which("redis-server"), "redis-server")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.team)])
def either_store(request, monkeypatch):
    if request.param == "postgresql":
        monkeypatch.setenv("ABACIST_DATABASE_URL", request.getfixturevalue("new_database")())


@pytest.fixture
def serving(model, monkeypatch):
    """Starts the API in this process with some settings, and gives its workbench and a client."""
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
