import io
import re
import zipfile
from pathlib import Path

import pytest

from tests.scripted_model import Hang
from tests.server.calling import Caller
from tests.team.servers import PATIENCE_S
from tests.workspace.script import CHART, ORDERS, PROSE, RIGHT, fenced, grade, plan


@pytest.mark.own_sandboxes
def test_from_upload_to_deletion(serving, model):
    backend, client = serving()
    me, home = Caller(client), backend.settings.home
    conversation = me.upload()
    model.reply(fenced(CHART), PROSE)

    paused = me.ask(conversation, review=True, report=True)
    assert (paused["status"], paused["pending"]) == ("needs_input", {"kind": "review", "text": CHART})
    run, seen = paused["id"], me.events(paused["id"])[-1]["number"]
    answer = me.resume(run, approve=True)
    assert (answer["status"], answer["result"]) == ("answered", 815)
    assert answer["report"].startswith(PROSE)

    events = me.events(run)
    assert [event["number"] for event in events] == list(range(1, len(events) + 1))
    assert (events[-1]["kind"], events[-1]["text"]) == ("end", "answered")
    assert me.events(run, after=seen) == events[seen:]
    assert me.send("GET", answer["charts"][0]).content.startswith(b"\x89PNG")
    assert me.send("GET", f"/v1/runs/{run}/charts/0").status_code == 404

    exports = {
        kind: me.send("GET", f"/v1/runs/{run}/exports/{kind}")
        for kind in ("html", "md", "csv", "ipynb", "xlsx")
    }
    assert all(export.headers["content-disposition"].startswith("attachment") for export in exports.values())
    assert "815" in exports["csv"].text
    assert f"{run}.md" in zipfile.ZipFile(io.BytesIO(exports["md"].content)).namelist()
    detail = me.json("GET", f"/v1/conversations/{conversation}")
    assert (detail["tables"][0]["rows"], [each["id"] for each in detail["runs"]]) == (6, [run])
    assert str(home) not in str([answer, events, detail, exports["html"].text, exports["ipynb"].text])

    later = {"files": ("later.csv", ORDERS + "2025-04-01,West,Kettle,5\n")}
    replayed = me.wait(me.json("POST", "/v1/replays", data={"analysis": run}, files=later)["id"])
    assert (replayed["result"], replayed["usage"]["model_calls"]) == (820, 0)

    for each in me.json("GET", "/v1/conversations"):
        assert me.send("DELETE", f"/v1/conversations/{each['id']}").status_code == 204
    assert me.send("GET", f"/v1/runs/{run}").status_code == 404
    assert list((home / "uploads").iterdir()) == []


def test_a_run_is_cancelled_resumed_and_asks_back(serving, model):
    me = Caller(serving()[1])
    conversation = me.upload()
    model.reply(Hang(), plan(question_back="Gross or net?"), plan(), fenced(RIGHT), grade(5))
    run = me.start(conversation, effort="thorough").json()["id"]
    assert model.hanging.wait(PATIENCE_S)
    assert me.start(conversation).status_code == 409

    me.json("POST", f"/v1/runs/{run}/cancel")
    assert me.wait(run)["status"] == "cancelled"
    assert me.resume(run)["pending"] == {"kind": "question", "text": "Gross or net?"}
    assert me.resume(run, reply="Gross")["result"] == 815


def test_bad_input_is_named_and_leaves_nothing(either_store, serving):
    me = Caller(serving()[1])
    conversation, table = me.upload(), {"files": ("a.csv", ORDERS)}
    runs = f"/v1/conversations/{conversation}/runs"
    half_a_pair = {"content": rb'{"question": "\ud800"}', "headers": {"Content-Type": "application/json"}}
    for path, request, cause in [
        ("/v1/conversations", {"files": {"files": ("a.csv", "")}}, "a.csv is empty"),
        ("/v1/conversations", {"data": {"read": "{}"}}, "at least one file"),
        ("/v1/conversations", {"files": table, "data": {"read": '{"decimal": 1}'}}, "read.decimal"),
        ("/v1/conversations", {"data": {"files": "orders.csv"}}, "body.files"),
        (runs, {"json": {"question": " "}}, "question is empty"),
        (runs, {"json": {"question": "a\0"}}, "not text"),
        (runs, half_a_pair, "not text"),
        (runs, {"json": {"question": "Total?", "base_url": "http://127.0.0.1:1"}}, "body.base_url"),
    ]:
        response = me.send("POST", path, **request)
        assert (response.status_code, cause in response.json()["detail"]) == (400, True), response.text
    assert me.send("GET", "/v1/runs/%00").status_code == 404
    assert [each["id"] for each in me.json("GET", "/v1/conversations")] == [conversation]


def test_the_docs_list_exactly_the_routes(serving):
    paths = serving()[1].get("/v1/openapi.json").json()["paths"]
    served = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    page = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^\| `(\w+ /v1\S+)`", page)) == served | {"GET /v1/openapi.json"}
