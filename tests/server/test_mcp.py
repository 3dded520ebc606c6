import asyncio
import os
from pathlib import Path
from unittest.mock import AsyncMock

import pytest
from mcp import Client, StdioServerParameters
from mcp.server.mcpserver.exceptions import ToolError

from agent import Analyst
from agent.errors import InputError, SetupError
from agent.server.folders import Folders
from agent.server.mcp_tools import Tools
from agent.store.documents import DocumentStore
from agent.tables.types import sources_at
from tests.scripted_model import Hang
from tests.server.calling import run_async
from tests.team.servers import ABACIST, PATIENCE_S
from tests.workspace.script import ORDERS, QUESTION, RIGHT, fenced


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("data/orders.csv", "private.csv"):
        (tmp_path / name).write_text(ORDERS)
    return tmp_path / "data"


def test_the_tools_through_the_sdks_client(model, data, tmp_path):
    model.reply(fenced(RIGHT), fenced(RIGHT), fenced("result = len(df)"), Hang())
    with Analyst() as analyst:
        outside = analyst.ask(QUESTION, tmp_path / "private.csv", review=True).id
        analyst.save(analyst.execute(RIGHT, tmp_path / "private.csv").id, "private")
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    server = StdioServerParameters(command=ABACIST[0], args=[*ABACIST[1:], "mcp"], env=environment, cwd=data)
    files, strays = ["orders.csv"], []

    async def notice(message):
        if isinstance(message, Exception):  # a line on standard output that is not the protocol's
            strays.append(message)

    async def journey():
        async with Client(server, message_handler=notice) as client:

            async def call(tool, **arguments):
                return await client.call_tool(tool, arguments)

            assert {tool.name for tool in (await client.list_tools()).tools} == {
                "inspect",
                "ask",
                "run_code",
                "replay",
            }
            assert (await call("inspect", files=files)).structured_content["tables"][0]["rows"] == 6
            answer = (await call("ask", question=QUESTION, files=files)).structured_content
            assert answer["result"] == 815
            followed = await call("ask", question="How many rows are there?", follows=answer["id"])
            assert followed.structured_content["result"] == 6
            drawn = await call(
                "run_code", code="print('noise'); df['amount'].plot(); result = 1", files=files
            )
            assert [block.type for block in drawn.content] == ["text", "image"]
            (data / "orders.csv").write_text(ORDERS + "2025-04-01,West,Kettle,5\n")
            assert (await call("replay", analysis=answer["id"], files=files)).structured_content[
                "result"
            ] == 820

            for tool, arguments, cause in [
                ("inspect", {"files": []}, "at least one file"),
                ("inspect", {"files": ["../private.csv"]}, "is not a file in"),
                ("run_code", {"code": "1", "files": [str(tmp_path / "private.csv")]}, "is not a file in"),
                ("ask", {"question": QUESTION, "follows": outside}, "There is no run"),
                ("replay", {"analysis": outside, "files": files}, "There is no run"),
                ("replay", {"analysis": "private", "files": files}, "There is no run"),
                ("replay", {"analysis": answer["id"], "files": []}, "at least one file"),
            ]:
                refused = await call(tool, **arguments)
                assert refused.is_error and cause in refused.content[0].text

            asking = asyncio.create_task(call("ask", question=QUESTION, follows=answer["id"]))
            assert await asyncio.to_thread(model.hanging.wait, PATIENCE_S)
            asking.cancel()
            assert await asyncio.to_thread(model.abandoned.wait, PATIENCE_S)

    # Playwright keeps an event loop running in this thread once a browser test has run.
    run_async(journey())
    assert strays == []


def test_a_saved_analysis_is_replayed_only_if_it_was_made_within_the_folders(backend, data, tmp_path):
    workspace, tools = backend.workspace(), Tools(backend, Folders([str(data)], backend.settings.home))
    store = DocumentStore(backend._services.engine, "local", "analysis")
    conversations = []
    for name, file in (("inside", data / "orders.csv"), ("outside", tmp_path / "private.csv")):
        conversations.append(workspace.conversations.create(sources_at(file)).id)
        run = workspace.runs.execute(conversations[-1], f"{RIGHT}  # {name}")
        workspace.runs.wait(run)
        workspace.analyses.save(run, name)
        store.put(
            f"old {name}", {key: kept for key, kept in store.all()[name].items() if key != "opened_from"}
        )

    def replay(name):
        replaying = tools.replay(name, ["orders.csv"], AsyncMock())
        return run_async(replaying).structured_content

    def refuse(*names):
        for name in names:
            with pytest.raises(
                ToolError, match=f"no run or saved analysis '{name}' on files in these folders"
            ):
                replay(name)

    refuse("outside", " outside ", "old outside", "never saved")
    assert replay("old inside")["result"] == 815
    for conversation in conversations:
        workspace.conversations.delete(conversation)
    refuse("outside", "old outside")
    assert replay("inside")["result"] == 815


def test_a_large_result_and_chart_are_cut_to_what_clients_take(backend, data):
    code = (
        "plt.figure(figsize=(7, 5)).figimage(np.random.default_rng(0).random((600, 800, 3)))\n"
        "plt.plot([1, 2])\n"
        "result = {'total': 815, 'rows': pd.DataFrame({'n': range(200), 'text': 'word ' * 150})}"
    )
    tools = Tools(backend, Folders([str(data)], backend.settings.home))
    reply = run_async(tools.run_code(code, ["orders.csv"], AsyncMock()))
    answer = reply.structured_content
    assert not reply.is_error, answer["error"]
    assert (answer["truncated"], answer["result"]["total"]) == (True, 815)
    assert answer["result"]["rows"][-1]["text"] == "word " * 150
    assert [block.type for block in reply.content] == ["text", "image"]
    assert len(reply.content[0].text) < 25_000 and len(reply.model_dump_json()) < 1_000_000


def test_ask_downloads_no_model(backend, data, monkeypatch):
    monkeypatch.setattr("agent.server.mcp_tools.pending_download", lambda settings: "2.5 GB")
    tools = Tools(backend, Folders([str(data)], backend.settings.home))
    with pytest.raises(ToolError, match="none is downloaded unasked"):
        run_async(tools.ask(QUESTION, AsyncMock(), ["orders.csv"]))
    assert backend.workspace().runs.summaries() == []


def test_secrets_and_links_that_lead_out_are_not_read(data, monkeypatch):
    monkeypatch.chdir(data)
    for name in (".env", "live.env", ".git/config", "home/abacist.sqlite", "../data-2/orders.csv"):
        (data / name).parent.mkdir(exist_ok=True)
        (data / name).write_text("KEY=secret")
    for name, target in {
        "out.csv": "../private.csv",
        "up": "..",
        "env.csv": ".env",
        "in.csv": "orders.csv",
    }.items():
        (data / name).symlink_to(target)
    (data / "twin.csv").hardlink_to(data / ".env")
    os.mkfifo(data / "pipe.csv")
    folders = Folders(["."], data / "home")

    assert folders.sources(["in.csv"], None)[0].path == data.resolve() / "orders.csv"
    secrets = [".env", "live.env", "env.csv", "twin.csv", ".git/config", "home/abacist.sqlite"]
    for name in [*secrets, "out.csv", "up/private.csv", "../data-2/orders.csv", "pipe.csv", "a\0", ""]:
        with pytest.raises(InputError, match="is not a file in"):
            folders.sources([name], None)
    with pytest.raises(SetupError, match="whole disk"):
        Folders(["/"], data / "home")


def test_settings_under_any_name_and_hard_links_from_elsewhere_are_not_read(data, tmp_path):
    refused = dict.fromkeys(["prod.env.local", "prod.ENV~", "prod.env-old", "a.envrc"], "key=secret")
    refused["keys.txt"] = "# live\nexport TOKEN=secret\n\nHOST = here\n"
    read = {"env.csv": ORDERS, "test.environment.csv": ORDERS, "excel.csv": "SEP=;\na;b\n"}
    for name, text in (refused | read).items():
        (data / name).write_text(text)
    (data / "outer.csv").hardlink_to(tmp_path / "private.csv")
    (data / "to outer.csv").symlink_to("outer.csv")
    (data / "inner.csv").hardlink_to(data / "orders.csv")
    folders = Folders([str(data), str(data)], tmp_path / "home")

    assert len(folders.sources([*read, "inner.csv", "orders.csv"], None)) == 5
    for name in [*refused, "outer.csv", "to outer.csv"]:
        with pytest.raises(InputError, match="is not a file in"):
            folders.sources([name], None)


def test_a_report_is_replayed_with_its_values(backend, data):
    workspace, tools = backend.workspace(), Tools(backend, Folders([str(data)], backend.settings.home))
    conversation = workspace.conversations.create(sources_at(data / "orders.csv")).id
    workspace.runs.wait(run := workspace.runs.execute(conversation, "result = len(df) * param('times', 1)"))
    workspace.reports.save("weekly", [run])
    replaying = tools.replay("weekly", ["orders.csv"], AsyncMock(), values={"times": "3"})
    edition = run_async(replaying).structured_content
    assert (edition["id"], list(edition["result"].values())) == ("weekly – orders.csv", [18])
