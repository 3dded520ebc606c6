import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from agent.cli.main import main
from tests.workspace.script import ORDERS


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def abacist(model, capsys):
    """Runs a command in this process, in a folder that holds orders.csv."""
    Path("orders.csv").write_text(ORDERS)

    def run(*words):
        status = main(words)
        ran = Ran(status, *capsys.readouterr())
        assert "Traceback" not in ran.err
        return ran

    return run
