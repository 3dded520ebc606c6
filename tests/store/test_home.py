"""The home is private, and may fill up."""

import errno
import io
import sqlite3
from contextlib import closing
from itertools import chain, count
from pathlib import Path

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver
from sqlalchemy import event

from agent import Settings, SetupError
from agent.backend import Backend
from agent.workspace.types import Upload
from tests.workspace.script import ORDERS, QUESTION, fenced

BY_REGION = "result = df.groupby('region')['amount'].sum()"


def test_a_home_that_existed_is_closed_to_others(tmp_path):
    (home := tmp_path / "home").mkdir()
    home.chmod(0o755)

    Backend(Settings.load()).close()

    assert home.stat().st_mode & 0o777 == 0o700


def test_a_folder_for_everyone_is_refused_and_left_as_it_is(tmp_path):
    (home := tmp_path / "home").mkdir()
    home.chmod(0o1777)

    with pytest.raises(SetupError, match="a folder of your own"):
        Backend(Settings.load())

    assert (home.stat().st_mode & 0o7777, list(home.iterdir())) == (0o1777, [])


class Disk:
    """Takes `room` more writes of records, checkpoints and results, and then no more."""

    def __init__(self, backend, monkeypatch):
        self.room = float("inf")

        @event.listens_for(backend._services.engine, "do_execute")
        def execute(cursor, statement, *_):
            if not statement.startswith(("SELECT", "PRAGMA")):
                self.write(sqlite3.OperationalError("database or disk is full"))

        for owner, name in ((SqliteSaver, "put"), (SqliteSaver, "put_writes"), (Path, "write_bytes")):
            monkeypatch.setattr(owner, name, self.guarded(getattr(owner, name), owner is Path))

    def guarded(self, method, is_file):
        def guard(*arguments, **named):
            in_sqlite = sqlite3.OperationalError("database or disk is full")
            self.write(OSError(errno.ENOSPC, "Full") if is_file else in_sqlite)
            return method(*arguments, **named)

        return guard

    def write(self, error):
        self.room -= 1
        if self.room < 0:
            raise error


@pytest.fixture
def disk(backend, monkeypatch):
    return Disk(backend, monkeypatch)


def test_a_run_ends_clearly_at_any_write_and_resumes(workspace, conversation, model, disk, capsys):
    model.respond = lambda _: fenced(BY_REGION)
    for room in chain(range(8), count(8, 5)):  # every write at the start, then a spread
        disk.room, run = room, None
        try:
            run = workspace.runs.ask(conversation, "What is the total amount by region?", report=False)
            workspace.runs.wait(run)
            break
        except SetupError as error:
            assert "disk that holds ABACIST_HOME is full" in str(error)
        disk.room = float("inf")
        if run:
            answer = workspace.runs.wait(workspace.runs.resume(run))
            assert (answer.status, answer.result[0]) == ("answered", {"region": "North", "amount": 475})

    assert room > 20 and capsys.readouterr().err == ""


def test_an_end_that_found_no_room_is_stored_later(backend, workspace, conversation, model, disk):
    def fill(_):
        disk.room = 0
        return fenced(BY_REGION)

    model.respond = fill
    with pytest.raises(SetupError, match="is full"):
        workspace.runs.wait(run := workspace.runs.ask(conversation, QUESTION))

    disk.room = float("inf")
    backend.close()

    with closing(Backend(Settings.load())) as other:
        stored = other.workspace().runs.get(run)
    assert (stored.answer.status, stored.resumable) == ("failed", True)


def test_deleting_and_copying_say_that_the_disk_is_full(workspace, conversation, disk):
    class Overflowing(io.BytesIO):
        def read(self, *_):
            raise OSError(errno.ENOSPC, "Full")

    with pytest.raises(SetupError, match="is full"):
        workspace.conversations.add_files(conversation, [Upload("a.csv", Overflowing())], keep_good=True)
    disk.room = 0
    with pytest.raises(SetupError, match="is full"):
        workspace.conversations.create([Upload("a.csv", io.BytesIO(ORDERS.encode()))])
    with pytest.raises(SetupError, match="is full"):
        workspace.conversations.delete(conversation)
