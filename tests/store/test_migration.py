"""Thorough runs that format 1 left unfinished, in SQLite and in PostgreSQL."""

import io
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine, delete, insert, select, text

from agent.backend import Backend
from agent.settings import Settings
from agent.store.checkpoints import Checkpoints
from agent.store.database import open_database
from agent.workspace.types import Upload
from tests.workspace.script import RIGHT, fenced, grade, plan, sent

STORE = Path(__file__).with_name("stores") / "format-1-thorough"


def copy_to_postgres(home, url):
    old, new = create_engine(f"sqlite:///{home / 'abacist.sqlite'}"), open_database(home, url)
    with old.connect() as source, new.begin() as target:
        target.execute(text("ALTER TABLE runs RENAME COLUMN outcome TO standing"))
        tables = MetaData()
        tables.reflect(source)
        for table in tables.sorted_tables:
            target.execute(delete(table))
            if rows := source.execute(select(table)).mappings().all():
                target.execute(insert(table), [dict(row) for row in rows])
    old.dispose(), new.dispose()
    with closing(Checkpoints(home)) as source, closing(Checkpoints(home, url)) as target:
        for saved in list(source.saver.list(None)):
            first = {"configurable": saved.config["configurable"] | {"checkpoint_id": None}}
            versions = saved.checkpoint["channel_versions"]
            target.saver.put(saved.parent_config or first, saved.checkpoint, saved.metadata, versions)
            for task, channel, value in saved.pending_writes:
                if channel.startswith("__i"):
                    target.saver.put_writes(saved.config, [(channel, value)], task)


@pytest.fixture
def runs(either_store, model, tmp_path):
    shutil.copytree(STORE, tmp_path / "home")
    if url := os.environ.get("ABACIST_DATABASE_URL"):
        copy_to_postgres(tmp_path / "home", url)
    with closing(Backend(Settings.load())) as backend:
        yield backend.workspace().runs


def test_they_go_on_and_branch(runs, model):
    asked, parted, looked = (summary.id for summary in runs.summaries())

    model.reply(plan(), fenced(RIGHT), grade(5))
    assert runs.wait(runs.resume(asked, reply="Any")).result == 815
    assert "You asked: Which year? The user replied: Any" in sent(model.requests[0])

    model.reply(fenced(RIGHT), fenced(RIGHT), grade(5))
    assert runs.wait(runs.resume(parted)).result == {"Total amount?": 815, "How many orders?": 815}

    model.reply(fenced(RIGHT), grade(5))
    assert runs.wait(runs.resume(looked)).result == 815
    assert "df['region'].unique()" in sent(model.requests[-2])

    steps = ["ground", "plan", "look", "plan", "generate"]
    assert [step.step for step in runs.trace(looked)][:5] == steps
    assert [point.after for point in runs.branch_points(looked)][:5] == steps
    for point in (1, 2, 3):
        model.reply(plan(), fenced(RIGHT), grade(5))
        branch = runs.branch(looked, point)
        assert runs.wait(branch).result == 815
        assert ("look" in [step.step for step in runs.trace(branch)]) == (point == 2)


def test_sqlite_and_postgresql_share_a_home_and_spare_each_others_files(new_database, monkeypatch, tmp_path):
    shutil.copytree(STORE, tmp_path / "home")
    older = set(tmp_path.glob("home/uploads/*")) | set(tmp_path.glob("home/tables/*/*"))
    alone = Settings.load()
    monkeypatch.setenv("ABACIST_DATABASE_URL", new_database())
    with closing(Backend(Settings.load())) as team:
        conversations = team.workspace().conversations
        added = conversations.create([Upload("a.csv", io.BytesIO(b"a,b\nx,1\n"))])
        Backend(alone).close()
        newer = {added.sources[0].path, added.dataset.tables[0].path}
        assert all(path.exists() for path in older | newer)

        conversations.delete(added.id)

    assert {path for path in older | newer if path.exists()} == older
