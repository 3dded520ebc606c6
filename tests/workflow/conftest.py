import shutil

import pytest

from agent import Analyst
from agent.analyst import sources_at
from tests.workflow.script import ORDERS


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
def desk(workbench):
    return workbench.desk()


@pytest.fixture
def conversation(desk, orders):
    return desk.conversations.create(sources_at(orders)).id
