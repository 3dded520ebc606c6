"""What earlier releases stored must go on working. A failure calls for a migration, not a new fixture."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agent import Analyst, Settings, SetupError
from agent.backend import Backend
from agent.store.schema import FORMAT_VERSION
from tests.store.stores.make import BY_REGION, REPORT, SECRET, TERM
from tests.workspace.script import ORDERS, PROSE, RIGHT, fenced, sent


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def old_store(request, model, tmp_path):
    shutil.copytree(Path(__file__).with_name("stores") / f"format-{request.param}", tmp_path / "home")


def test_its_runs_are_listed_exported_resumed_and_replayed(old_store, model, tmp_path):
    with Analyst() as analyst:
        paused, finished = analyst.list()
        assert (paused.status, finished.status) == ("needs_input", "answered")

        analyst.export(finished.id, "report.html")
        analyst.export(finished.id, "result.csv")
        page = Path("report.html").read_text(encoding="utf-8")
        assert REPORT in page and "data:image/png" in page
        assert "North,475" in Path("result.csv").read_text(encoding="utf-8")

        assert analyst.resume(paused.id).pending.text == RIGHT
        model.reply(PROSE)
        answer = analyst.resume(paused.id, approve=True)
        assert (answer.status, answer.result, answer.usage.model_calls) == ("answered", 815, 3)
        assert "amnt" in answer.attempts[0].error and answer.report.startswith(PROSE)

        model.reply(fenced("result = df.loc[df['region'] == 'North', 'amount'].sum()"))
        assert analyst.ask("Only North", follows=finished.id, report=False, max_attempts=1).result == 475
        assert TERM in sent(model.requests[-1]) and BY_REGION in sent(model.requests[-1])

        Path("later.csv").write_text(ORDERS + "2025-04-01,West,Kettle,5\n")
        assert analyst.replay("regions", "later.csv").result[-1] == {"region": "West", "amount": 205}


def test_its_tokens_hold_and_its_conversation_can_be_deleted(old_store, tmp_path):
    with closing(Backend(Settings.load())) as backend:
        assert backend.users.identify(f"abacist_{SECRET}") == "ann"
        conversations = backend.workspace().conversations
        [conversation] = conversations.search()
        conversations.delete(conversation.id)
    assert [*tmp_path.glob("home/uploads/*"), *tmp_path.rglob("*.parquet"), *tmp_path.rglob("*.png")] == []


def test_a_store_of_a_later_format_is_refused_unchanged(tmp_path):
    Analyst().close()
    path = tmp_path / "home" / "abacist.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE store_format SET version = version + 1")
    before = path.read_bytes()

    with pytest.raises(SetupError, match="Upgrade Abacist"):
        Analyst()

    assert path.read_bytes() == before
