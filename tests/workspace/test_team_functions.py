"""The team's own functions: told to the model, run in the sandbox alone, and versioned."""

import nbformat
import pytest
from nbclient import NotebookClient

from agent import Analyst, SetupError
from tests.workspace.script import fenced, sent

pytestmark = pytest.mark.own_sandboxes

METRICS = """import os
from _fees import FEE

assert os.getppid() == 1, "imported outside a sandbox"


def net_revenue(orders, region: str | None = None) -> float:
    '''Amounts less the handling fee.

    SECRET detail.'''
    return (orders["amount"] - FEE).sum()


def _helper(): ...
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "functions").mkdir()
    (folder / "metrics.py").write_text(METRICS)
    (folder / "_fees.py").write_text("FEE = 5\n")
    monkeypatch.setenv("ABACIST_FUNCTIONS", str(folder))
    return folder


def test_they_are_told_used_named_and_versioned(model, folder, orders):
    model.reply(fenced("result = net_revenue(df)"))
    with Analyst() as analyst:
        answer = analyst.ask("What is the net revenue?", orders, report=False)
        prompt = sent(model.requests[0])
        assert (
            "net_revenue(orders, region: str | None=None) -> float: Amounts less the handling fee." in prompt
        )
        assert "SECRET" not in prompt and "_helper" not in prompt
        assert (answer.status, answer.result) == ("answered", 785)
        assert any("team's functions: net_revenue (version" in line.text for line in answer.method)

        (folder / "other.py").write_text("def unrelated(): ...\n")
        assert analyst.replay(answer.id, orders).doubts == []
        (folder / "_fees.py").write_text("FEE = 10\n")
        replayed = analyst.replay(answer.id, orders)
        assert replayed.result == 755 and "have changed since" in replayed.doubts[0]
        writing = "import metrics; open(metrics.__file__.removesuffix('/metrics.py'), 'ab')"
        assert "Read-only" in analyst.execute(writing, orders).error


def test_a_notebook_carries_them_as_they_were(model, folder, orders, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    (folder / "metrics.py").write_text(METRICS.replace("assert ", "# "))
    with Analyst() as analyst:
        answer = analyst.execute(
            "from metrics import net_revenue as f\nresult = int(f(df) + net_revenue(df))", orders
        )
        (folder / "_fees.py").write_text("FEE = 10\n")
        analyst.export(answer.id, tmp_path / "a.ipynb")
    book = nbformat.read(tmp_path / "a.ipynb", as_version=4)
    book.cells.append(nbformat.v4.new_code_cell("print(result)"))
    NotebookClient(book, timeout=180, startup_timeout=180).execute()
    assert book.cells[-1].outputs[0].text == "1570\n"


@pytest.mark.parametrize(
    ("name", "source", "told"),
    [
        ("bad.py", "x = 1\ndef f(:\n", "bad.py, .* line 2"),
        ("bad.py", "x = 1\n\nimport absent_library\n", "bad.py, .* line 3: ModuleNotFoundError"),
        ("twin.py", "def net_revenue(): ...\n", "twin.py, .* line 1: metrics.py has the name"),
        ("calendar.py", "def fiscal(): ...\n", "calendar.py, .* rename the file"),
    ],
)
def test_a_file_that_does_not_load_is_named(model, folder, orders, name, source, told):
    (folder / name).write_text(source)
    with Analyst() as analyst, pytest.raises(SetupError, match=told):
        analyst.execute("result = 1", orders)
