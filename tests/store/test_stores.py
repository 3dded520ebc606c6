"""What earlier releases stored must go on working. A failure calls for a migration, not a new fixture."""

import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from agent import Analyst, Settings, SetupError
from agent.backend import Backend
from agent.store.schema import FORMAT_VERSION
from agent.workspace.types import Upload
from tests.store.stores.make import BY_REGION, REPORT, SECRET, TERM
from tests.workspace.script import LOSSY, ORDERS, PROSE, QUESTION, RIGHT, fenced, sent

STORES = Path(__file__).with_name("stores")


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def old_store(request, model, tmp_path):
    shutil.copytree(STORES / f"format-{request.param}", tmp_path / "home")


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


@pytest.mark.parametrize("migrated", [False, True], ids=["moved, then migrated", "migrated, then moved"])
def test_a_store_of_the_first_release_opens_whole_in_another_folder(model, tmp_path, migrated):
    """Release 6db797c wrote it: two files, a chart, a doubt, and a review paused at its second attempt."""
    home, before = tmp_path / "home", shutil.copytree(STORES / "format-1-6db797c", tmp_path / "before")
    if migrated:
        Backend(Settings(home=before)).close()
    before.rename(home)

    with closing(Backend(Settings.load())) as backend:
        conversations, runs = backend.workspace().conversations, backend.workspace().runs
        [listed] = conversations.search()
        conversation = conversations.get(listed.id)
        assert (conversation.title, conversation.files) == (
            "Chart the total amount by region",
            ["orders.csv", "prices.csv"],
        )
        assert conversation.sources[0].path.read_text() == ORDERS
        prices = conversation.dataset.tables[1]
        assert pd.read_parquet(prices.path)["price"].tolist() == [20.5, 15, 31]
        assert "decimal comma" in prices.notes[-1].text

        charted, doubted, paused = (runs.get(run.id).answer for run in runs.summaries(listed.id))
        assert charted.result[0] == {"region": "North", "amount": 475} and charted.report.startswith(REPORT)
        [chart] = map(Path, charted.charts)
        assert chart.is_relative_to(home) and chart.read_bytes().startswith(b"\x89PNG")
        assert (doubted.status, doubted.result, doubted.code) == ("doubtful", 815, LOSSY)
        assert "'north' in region" in doubted.doubts[0]
        [step] = [line.step for line in doubted.method if line.step is not None]
        assert runs.rows_after(doubted.id, step).rows == 6
        assert not any(runs.get(answer.id).stale for answer in (charted, doubted, paused))

        assert (paused.question, paused.status, paused.pending.text) == (QUESTION, "needs_input", RIGHT)
        model.reply(PROSE)
        answer = runs.wait(runs.resume(paused.id, approve=True))
        assert (answer.status, answer.result, answer.usage.model_calls) == ("answered", 815, 3)
        assert "'north' in region" in answer.attempts[0].findings[0].message

        model.reply(REPORT)
        branch = runs.wait(runs.branch(charted.id, len(runs.branch_points(charted.id))))
        assert (branch.result, Path(branch.charts[0]).read_bytes()) == (charted.result, chart.read_bytes())

        conversations.add_files(listed.id, [Upload("more.csv", io.BytesIO(b"a,b\nx,1\n"))])
        joined = "df.merge(tables['prices'])['price'].sum()"
        assert runs.wait(runs.execute(listed.id, joined)).result == 122.5
    assert not before.exists()


def test_a_store_of_a_later_format_is_refused_unchanged(tmp_path):
    Analyst().close()
    path = tmp_path / "home" / "abacist.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE store_format SET version = version + 1")
    before = path.read_bytes()

    with pytest.raises(SetupError, match="Upgrade Abacist"):
        Analyst()

    assert path.read_bytes() == before
