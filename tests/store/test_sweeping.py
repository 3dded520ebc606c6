"""Nothing stays in the home that no conversation holds, and nothing that one needs is taken."""

import io
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from agent import InputError, ReadOptions, Settings
from agent.backend import Backend
from agent.store import runs
from agent.store.conversations import ConversationStore
from agent.tables.types import sources_at
from agent.workspace.types import Upload
from tests.workspace.script import bare_run, fenced

MARKER = "Zq7marker"
KILLED_WHILE_READING = """
import os, sys
from agent.backend import Backend
from agent.settings import Settings
from agent.tables.types import sources_at
def die(label, share):
    if share == 1:
        os.kill(os.getpid(), 9)
Backend(Settings.load()).workspace().conversations.create(sources_at(sys.argv[1]), die)
"""


def rows(day=1, amount=1):
    return f"day,who,amount\n{day:02}/03/2024,{MARKER},{amount}\n02/03/2024,{MARKER}x,2\n"


def upload(name, text):
    return Upload(name, io.BytesIO(text.encode()))


def traces(home):
    """Parquet is compressed, so any such file counts."""
    files = (path for path in home.rglob("*") if path.is_file())
    return [path for path in files if path.suffix == ".parquet" or MARKER.encode() in path.read_bytes()]


def delete_everything(backend):
    conversations = backend.workspace().conversations
    for each in conversations.search():
        conversations.delete(each.id)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.own_sandboxes
def test_after_any_sequence_deleting_everything_leaves_no_value(seed, backend, workspace, model, monkeypatch):
    chance, home, conversations = random.Random(seed), backend.settings.home, workspace.conversations
    crashes = []

    def kill(*_):
        """A copy of the home at this moment is what a kill would leave."""
        crashes.append(Path(f"crash-{len(crashes)}").absolute())
        with suppress(shutil.Error):
            shutil.copytree(home, crashes[-1])

    def progress(*_):
        if chance.random() < 0.05:
            kill()

    def file(name=None):
        text = rows(chance.choice([1, 25]), chance.randrange(3))  # the 25th proves a date order for others
        return upload(name or f"{chance.randrange(10**6)}.csv", text)

    def inspect(_):
        Path("seen.csv").write_text(rows(amount=99))
        conversations.inspect(sources_at("seen.csv"), progress)

    def ask(conversation):
        model.respond = lambda _: kill() or fenced("result = df")
        answer = workspace.runs.wait(workspace.runs.ask(conversation.id, "Show the rows", report=False))
        assert MARKER in str(answer.result)

    def delete_and_kill(conversation):
        with monkeypatch.context() as patch:
            delete = ConversationStore.delete
            patch.setattr(ConversationStore, "delete", lambda *given: (delete(*given), kill())[0])
            conversations.delete(conversation.id)

    steps = [
        lambda _: conversations.create([file(), file()], progress),
        lambda it: conversations.add_files(it.id, [file()], progress),
        lambda it: conversations.add_files(it.id, [file(it.files[0])], progress),
        lambda it: conversations.add_files(it.id, [file(), upload("bad.csv", f"%PDF-{MARKER}")], progress),
        lambda it: conversations.set_options(it.id, 0, ReadOptions(date_order="dmy"), progress),
        lambda it: conversations.remove_file(it.id, 0, progress),
        inspect,
        delete_and_kill,
    ]
    for step in chance.sample([*steps, *steps, ask], 2 * len(steps) + 1):
        some = conversations.search() or [conversations.create([file()])]
        with suppress(InputError):
            step(chance.choice(some))
        for kept in (conversations.get(each.id) for each in conversations.search()):
            assert all(each.path.exists() for each in (*kept.sources, *kept.dataset.tables))

    delete_everything(backend)
    assert traces(home) == []
    monkeypatch.setattr(runs, "is_alive", lambda *_: False)
    for crash in crashes:
        with closing(Backend(Settings.load().model_copy(update={"home": crash}))) as restarted:
            delete_everything(restarted)
            assert traces(crash) == []


def test_what_a_killed_reading_left_goes_at_the_next_start(tmp_path):
    Path("rows.csv").write_text(rows())
    command = [sys.executable, "-c", KILLED_WHILE_READING, tmp_path / "rows.csv"]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
    assert traces(tmp_path / "home")

    Backend(Settings.load()).close()

    assert traces(tmp_path / "home") == []


def test_deleted_records_leave_no_copy_among_those_that_stay(backend, workspace, tmp_path):
    chance, services = random.Random(1), backend._services
    ids = [services.conversations.create("local") for _ in range(12)]
    for _ in range(600):
        conversation, run = chance.choice(ids), f"{chance.random()}"
        words = f"{MARKER}{conversation}" * chance.randrange(2, 30)
        services.runs.create(bare_run(run, conversation, "local", words, status="answered"))

    for conversation in ids:
        workspace.conversations.delete(conversation)
        assert not [path for path in traces(tmp_path / "home") if conversation.encode() in path.read_bytes()]


def test_a_deletion_spares_the_same_bytes_while_another_user_reads_them(backend, tmp_path):
    ann, bob = (backend.workspace(name).conversations for name in ("ann", "bob"))
    hers = [ann.create([upload("a.csv", rows())]).id]

    def meanwhile(*_):
        if hers:
            ann.delete(hers.pop())
            Backend(Settings.load()).close()

    his = bob.create([upload("a.csv", rows()), upload("b.csv", "x,y\na,1\n")], meanwhile)

    assert not hers and all(each.path.exists() for each in (*his.sources, *his.dataset.tables))


def test_users_upload_and_delete_the_same_bytes_at_once(backend, tmp_path):
    def churn(user):
        conversations = backend.workspace(user).conversations
        for _ in range(6):
            made = conversations.create([upload("a.csv", rows())])
            assert made.dataset.tables[0].path.exists()
            conversations.delete(made.id)

    with ThreadPoolExecutor(4) as users:
        list(users.map(churn, "abcd"))

    assert traces(tmp_path / "home") == []


@pytest.mark.parametrize("own", ["tables/notes.csv", "uploads/photo.jpg", "sandbox/toy.py", "scratch/a.lock"])
def test_the_users_own_files_in_the_home_are_left_alone(tmp_path, own):
    Backend(Settings.load()).close()
    path = tmp_path / "home" / own
    path.parent.mkdir(exist_ok=True)
    path.touch()

    Backend(Settings.load()).close()

    assert path.exists()


@pytest.mark.parametrize("has_its_store", [True, False])
def test_what_format_1_left_behind_is_swept_only_by_its_own_store(tmp_path, has_its_store):
    home = shutil.copytree(Path(__file__).with_name("stores") / "format-1-thorough", tmp_path / "home")
    [held], left = (home / "uploads").iterdir(), home / "uploads" / ("0" * 64)
    left.touch()
    if not has_its_store:  # as a team's home is, when a command is run without ABACIST_DATABASE_URL
        for path in home.glob("*.sqlite"):
            path.unlink()

    for _ in range(2):
        Backend(Settings.load()).close()

    assert (held.exists(), left.exists()) == (True, not has_its_store)
