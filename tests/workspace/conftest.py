import shutil

import pytest

from agent import Analyst
from agent.tables.types import sources_at
from tests.workspace.script import ORDERS


@pytest.fixture(autouse=True)
def quickest_sandbox(own_environment, monkeypatch):
    if shutil.which("bwrap"):
        monkeypatch.setenv("ABACIST_SANDBOX", "bubblewrap")


@pytest.fixture
def orders(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(ORDERS)
    return path


@pytest.fixture
def analyst(model):
    with Analyst() as opened:
        yield opened


@pytest.fixture
def workspace(backend):
    return backend.workspace()


@pytest.fixture
def conversation(workspace, orders):
    return workspace.conversations.create(sources_at(orders)).id
