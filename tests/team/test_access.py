import re

import pytest

from agent.cli.main import main
from agent.errors import InputError
from agent.tables.types import sources_at
from tests.server.calling import Caller
from tests.workspace.script import CHART, ORDERS, QUESTION, fenced

TABLE = {"files": ("mine.csv", ORDERS)}
OPEN = {"health"}
NAME_NOTHING = {"upload", "list_conversations", "list_remembered"}


def every_route(client, answer):
    """A valid request for each operation in the schema. One with a new parameter or body fails here."""
    names = {"conversation": answer["conversation"], "run": answer["id"], "number": 1, "format": "csv"}
    names |= {"report": "mine", "id": answer["id"]}
    bodies = {
        "upload": {"files": TABLE},
        "ask": {"json": {"question": QUESTION}},
        "replay": {"files": TABLE, "data": {"analysis": answer["id"]}},
        "resume": {"json": {}},
        "keep": {"json": {"name": "kept"}},
        "save_report": {"json": {"runs": [answer["id"]]}},
    }
    for path, operations in client.get("/v1/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            name = operation["operationId"]
            yield name, method, path.format(**names), bodies[name] if "requestBody" in operation else {}


def test_every_route_as_someone_else_and_as_nobody(either_store, serving, model):
    backend, client = serving()
    ann, bob, gone = (Caller(client, backend.users.add(name)) for name in ("ann", "bob", "gone"))
    backend.users.revoke("gone")
    model.respond = lambda messages: fenced(f"{CHART}\nresult = df")
    answer = ann.ask(ann.upload())
    assert ann.send("put", "/v1/reports/mine", json={"runs": [answer["id"]]}).is_success
    assert ann.send("post", f"/v1/runs/{answer['id']}/confirm").is_success
    routes = [route for route in every_route(client, answer) if route[0] not in OPEN]

    for name, method, path, body in routes:
        for stranger in (Caller(client), Caller(client, "abacist_wrong"), gone):
            assert stranger.send(method, path, **body).status_code == 401, name
        response = bob.send(method, path, **body)
        if name in NAME_NOTHING:
            assert response.is_success and answer["conversation"] not in response.text
        else:
            assert response.status_code == (400 if name == "evaluate" else 404), name
    assert bob.start(bob.upload(), follows=answer["id"]).status_code == 404
    assert ann.wait(answer["id"]) == answer

    # The same requests work for the owner, so it was not their form that was refused.
    for name, method, path, body in sorted(
        routes, key=lambda route: (route[1] == "delete", route[0] in ("ask", "delete_conversation"))
    ):
        assert ann.send(method, path, **body).is_success, name


def test_with_no_users_only_this_computer_is_served(serving):
    backend, client = serving()
    assert client.get("/v1/conversations").status_code == 200
    for headers in (
        {"Host": "rebound.invalid:8600"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
    ):
        assert client.post("/v1/conversations", files=TABLE, headers=headers).status_code == 403
    assert client.get("/v1/conversations").json() == []

    backend.users.add("ann")
    backend.users.revoke("ann")
    assert client.get("/v1/conversations").status_code == 401
    assert client.get("/v1/health").json() == {"status": "ok"}


@pytest.mark.parametrize("command", ["serve", "app"])
def test_nothing_starts_beyond_loopback_without_users(command, capsys):
    assert main([command, "--host", "0.0.0.0"]) == 2
    assert "abacist user add" in capsys.readouterr().err


def test_a_token_is_shown_once_and_stored_hashed(backend, capsys):
    def run(*words):
        return main(["user", *words]), capsys.readouterr().out.strip()

    first, second = run("add", "ann")[1], run("renew", "ann")[1]
    assert [backend.users.identify(token) for token in (first, second)] == [None, "ann"]
    assert [run(*words)[0] for words in (("add", "ann"), ("add", "a b"), ("revoke", "bob"), ("add",))] == [
        2
    ] * 4
    assert re.search(r"ann\s+valid", run("list")[1])
    assert not any(second.encode() in file.read_bytes() for file in backend.settings.home.glob("*.*"))


def test_a_signed_in_user_names_no_path_and_no_url(serving, tmp_path, deaf_port):
    backend, client = serving()
    ann = Caller(client, backend.users.add("ann"))
    (tmp_path / "private.csv").write_text(ORDERS)
    with pytest.raises(InputError, match="no file by its path"):
        backend.shared_workspace("ann").conversations.create(sources_at(tmp_path / "private.csv"))
    url = f"postgresql://127.0.0.1:{deaf_port}/x"
    refused = ann.send("POST", "/v1/conversations", data={"database": url, "table": "t"})
    assert (refused.status_code, "ABACIST_SOURCES" in refused.text) == (400, True)
