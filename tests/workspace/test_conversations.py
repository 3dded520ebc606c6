import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent import InputError, ReadOptions, SetupError
from agent.errors import BusyError, NotFoundError
from agent.tables.types import sources_at
from agent.ui.chat.suggestions import suggest
from agent.workspace.types import Definitions, Upload
from tests.scripted_model import Hang
from tests.workspace.script import ORDERS, QUESTION, RIGHT, fenced, sent


def upload(name, text=ORDERS):
    return Upload(name, io.BytesIO(text.encode()))


def test_conversations_are_searched_and_renamed(workspace, model, conversation):
    other = workspace.conversations.create([upload("../../Größe 100%.csv")]).id
    model.reply(fenced(RIGHT))
    workspace.runs.wait(workspace.runs.ask(conversation, QUESTION, report=False))
    assert workspace.conversations.get(conversation).title == QUESTION

    workspace.conversations.rename(conversation, "For the board")

    def found(text):
        return [summary.id for summary in workspace.conversations.search(text)]

    assert found("") == [conversation, other]
    assert found("BOARD") == found("total amount") == [conversation]
    assert found("%") == found("grösse") == [other]


@pytest.mark.own_sandboxes
def test_deleting_leaves_no_trace_but_spares_what_another_conversation_holds(workspace, model, tmp_path):
    first, second = (workspace.conversations.create([upload("orders.csv")]).id for _ in range(2))
    model.reply(fenced("result = df.groupby('product')['amount'].sum()\nresult.plot.bar()"), Hang())
    run = workspace.runs.ask(first, "Chart the amount by product")
    assert model.hanging.wait(60)

    workspace.conversations.delete(first)
    assert workspace.runs.wait(workspace.runs.execute(second, "df['product'][5]")).result == "Blender"
    workspace.conversations.delete(second)

    with pytest.raises(NotFoundError):
        workspace.runs.get(run)
    files = [path for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert [path for path in files if path.suffix in (".png", ".parquet")] == []
    assert [path for path in files if b"Blender" in path.read_bytes()] == []


def test_a_bad_file_leaves_the_conversation_as_it_was(workspace, conversation, tmp_path):
    before = workspace.conversations.get(conversation)

    with pytest.raises(InputError, match="empty"):
        workspace.conversations.add_files(conversation, [upload("more.csv", "")])

    assert workspace.conversations.get(conversation) == before
    assert len(list((tmp_path / "home" / "uploads").iterdir())) == 1


def test_the_good_files_of_an_upload_can_be_kept(workspace, conversation):
    files = [upload("orders.csv", ""), upload("more.csv", "a,b\nx,1\n")]

    added = workspace.conversations.add_files(conversation, files, keep_good=True)

    assert (added.files, added.replaced) == (["orders.csv", "more.csv"], [])
    assert added.refused == ["orders.csv is empty."]
    with pytest.raises(InputError, match=r"a\.csv is empty\. b\.csv is empty"):
        workspace.conversations.create([upload("a.csv", ""), upload("b.csv", "")], keep_good=True)


def test_a_file_of_the_same_name_inherits_the_overrules(workspace):
    said = ReadOptions(date_order="dmy", column_types={"code": "text", "gone": "text"})
    first = workspace.conversations.create([upload("sales.csv", "day,code,gone\n01/03/2024,7,1\n")])
    workspace.conversations.set_options(first.id, 0, said)

    second = workspace.conversations.add_files(first.id, [upload("sales.csv", "day,code\n02/04/2024,8\n")])

    assert (first.replaced, second.replaced) == ([], ["sales.csv"])
    assert second.dataset.tables[0].sample == [{"day": "2024-04-02", "code": "8"}]

    newer = Upload("sales.csv", io.BytesIO(b"day,code\n02/04/2024,9\n"), ReadOptions(date_order="mdy"))
    third = workspace.conversations.add_files(first.id, [newer])
    assert third.dataset.tables[0].sample == [{"day": "2024-02-04", "code": "9"}]


def test_a_file_is_removed_and_earlier_answers_keep_it(workspace, conversation):
    run = workspace.runs.wait(workspace.runs.execute(conversation, RIGHT)).id
    workspace.conversations.add_files(conversation, [upload("more.csv", "a,b\nx,1\n")])

    left = workspace.conversations.remove_file(conversation, 0)

    assert (left.files, [table.name for table in left.dataset.tables]) == (["more.csv"], ["more"])
    assert workspace.runs.wait(workspace.runs.resume(run, code=RIGHT)).result == 815
    with pytest.raises(InputError, match="only file"):
        workspace.conversations.remove_file(conversation, 0)
    with pytest.raises(InputError, match="no longer"):
        workspace.conversations.remove_file(conversation, 1)


def test_a_conversation_is_listed_only_once_its_files_are_read(workspace):
    meanwhile = []

    workspace.conversations.create(
        [upload("orders.csv")], lambda *_: meanwhile.append(workspace.conversations.search())
    )

    assert meanwhile and not any(meanwhile)
    assert len(workspace.conversations.search()) == 1


def test_a_table_that_is_gone_is_named_before_the_model_is_asked(
    workspace, model, conversation, orders, tmp_path
):
    shutil.rmtree(tmp_path / "home" / "tables")
    run = workspace.runs.ask(conversation, QUESTION, report=False)
    with pytest.raises(SetupError, match="'orders' is not in ABACIST_HOME"):
        workspace.runs.wait(run)
    assert model.requests == []

    workspace.conversations.add_files(conversation, sources_at(orders))
    model.reply(fenced(RIGHT))
    assert workspace.runs.wait(workspace.runs.resume(run)).result == 815


def test_the_original_is_kept_and_can_be_read_another_way(workspace, conversation, orders):
    orders.unlink()

    reread = workspace.conversations.set_options(
        conversation, 0, ReadOptions(column_types={"amount": "text"})
    )

    assert reread.dataset.tables[0].columns[3].type == "text"


def test_two_tabs_adding_files_lose_none_silently(workspace, conversation):
    def add(number):
        try:
            workspace.conversations.add_files(conversation, [upload(f"{number}.csv", f"a,b{number}\nx,1\n")])
        except BusyError:
            return None
        return f"{number}.csv"

    with ThreadPoolExecutor(4) as tabs:
        accepted = set(tabs.map(add, range(4))) - {None}

    assert accepted
    assert set(workspace.conversations.get(conversation).files) == {"orders.csv", *accepted}


def test_definitions_are_remembered_for_tables_with_the_same_columns(workspace, model, conversation):
    table = workspace.conversations.get(conversation).dataset.tables[0]
    workspace.glossary.set(
        table, Definitions(terms=["Our year starts in April"], columns={"amount": "in euros"})
    )
    later = workspace.conversations.create([upload("next week.csv", ORDERS + "2025-04-01,West,Kettle,1\n")])
    model.reply(fenced(RIGHT))

    answer = workspace.runs.wait(workspace.runs.ask(later.id, QUESTION, report=False))

    assert "Our year starts in April" in sent(model.requests[0])
    assert "in euros" in sent(model.requests[0])
    assert "Our year starts in April" in answer.assumptions


def test_suggestions_come_from_the_profile(workspace, orders):
    assert suggest(workspace.conversations.inspect(sources_at(orders))) == [
        "Show the total amount by month as a chart",
        "Which region has the highest total amount?",
        "What is the total amount for each product?",
    ]


def test_another_users_work_is_not_found(backend, workspace, conversation):
    run = workspace.runs.execute(conversation, RIGHT)
    workspace.runs.wait(run)
    other = backend.workspace("someone else")

    assert other.conversations.search() == other.runs.summaries() == []
    for reach in (other.runs.get, other.runs.events, other.runs.cancel, other.runs.branch_points):
        with pytest.raises(NotFoundError):
            reach(run)
    with pytest.raises(NotFoundError):
        other.conversations.delete(conversation)
