"""A conversation has the whole of each file, as it was when it was added."""

import io
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agent import InputError
from agent.tables.types import sources_at
from agent.workspace.types import Upload
from tests.workspace.script import ORDERS


def amounts(dataset):
    return [row["amount"] for row in dataset.tables[0].sample]


@pytest.fixture
def shop():
    with closing(sqlite3.connect("shop.db", isolation_level=None)) as database:
        database.executescript("CREATE TABLE sales (amount); INSERT INTO sales VALUES (1), (2)")
        yield database


def test_rows_that_are_still_in_the_wal_count(workspace, shop):
    shop.executescript("PRAGMA journal_mode=WAL; INSERT INTO sales VALUES (500)")
    shop.executescript("BEGIN; INSERT INTO sales VALUES (7)")
    Path("link.db").symlink_to("shop.db")

    for name in ("shop.db", "link.db"):
        assert amounts(workspace.conversations.create(sources_at(name)).dataset) == [1, 2, 500]
        assert amounts(workspace.conversations.inspect(sources_at(name))) == [1, 2, 500]


def test_another_kind_of_file_is_read_whatever_lies_beside_it(workspace, orders):
    Path("orders.csv-journal").write_text("my notes")

    assert workspace.conversations.create(sources_at(orders)).dataset.tables[0].rows == 6
    assert Path("orders.csv-journal").read_text() == "my notes"


@pytest.mark.parametrize("fate", ["untouched", "changed", "moved"])
@pytest.mark.parametrize("left_in_place", [False, True], ids=["today", "format 1"])
def test_adding_a_file_does_not_change_another(backend, workspace, conversation, orders, fate, left_in_place):
    before, store = workspace.conversations.get(conversation), backend._services.conversations
    if left_in_place:  # as one over 256 MiB was
        row = store.get("local", conversation)
        store.set_files(row, [row.sources[0] | {"path": str(orders)}], row.dataset, [])
    if fate == "changed":
        orders.write_text(ORDERS.replace("120", "999"))
    elif fate == "moved":
        orders.unlink()

    after = workspace.conversations.add_files(conversation, [Upload("more.csv", io.BytesIO(b"a,b\nx,1\n"))])

    assert after.files == ["orders.csv", "more.csv"]
    assert (after.dataset.tables[0].name, after.dataset.tables[0].sample) == (
        "orders",
        before.dataset.tables[0].sample,
    )
    assert after.sources[0].path.is_relative_to(backend.settings.home)


@pytest.mark.parametrize(("name", "cause"), [("gone.csv", "does not exist"), (".", "is a folder")])
def test_a_path_that_is_no_file_is_explained(workspace, name, cause):
    with pytest.raises(InputError, match=cause):
        workspace.conversations.create(sources_at(name))
