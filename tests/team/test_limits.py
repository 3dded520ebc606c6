import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from agent.errors import LimitError, TooLargeError
from agent.workspace.types import Upload
from tests.scripted_model import Hang
from tests.server.calling import Caller, run_async
from tests.workspace.script import ORDERS, RIGHT, fenced


def at_once(job, arguments):
    with ThreadPoolExecutor(12) as pool:
        return list(pool.map(job, arguments))


def test_an_endless_upload_is_cut_off_as_it_streams(serving):
    backend, client = serving(max_upload_mb=1)
    token, taken = backend.users.add("ann"), Counter()

    async def post(token):
        async def endless():
            yield b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.csv"\r\n\r\n'
            while True:
                taken[token] += 1
                yield b"1\n" * (1 << 15)

        headers = {"Content-Type": "multipart/form-data; boundary=x", "Authorization": f"Bearer {token}"}
        async with httpx.AsyncClient(transport=httpx.ASGITransport(client.app)) as streaming:
            return await streaming.post(
                "http://127.0.0.1/v1/conversations", content=endless(), headers=headers
            )

    refused = run_async(post(token))
    assert (refused.status_code, "1 MB" in refused.text, taken[token]) == (413, True, 17)
    assert (run_async(post("wrong")).status_code, taken["wrong"]) == (401, 0)
    with pytest.raises(TooLargeError):  # as the app brings it
        backend.shared_workspace("ann").conversations.create([Upload("a.csv", io.BytesIO(b"1\n" * 600_000))])
    assert Caller(client, token).json("GET", "/v1/conversations") == []


def test_the_rate_is_exact_under_concurrent_requests(either_store, serving, monkeypatch):
    backend, client = serving(requests_per_minute=10)
    ann, bob = (Caller(client, backend.users.add(name)) for name in ("ann", "bob"))
    clock = type("Clock", (), {"time": staticmethod(lambda: now)})
    monkeypatch.setattr("agent.team.users.time", clock)
    now = 1000

    responses = at_once(lambda _: ann.send("GET", "/v1/conversations"), range(24))

    assert Counter(response.status_code for response in responses) == {200: 10, 429: 14}
    assert {response.headers.get("retry-after") for response in responses} == {None, "6"}
    assert bob.send("GET", "/v1/conversations").status_code == 200
    with pytest.raises(LimitError):  # the app draws on the same allowance
        backend.shared_workspace("ann").conversations.create([Upload("a.csv", io.BytesIO(b"a\n1\n"))])
    now += 6
    assert ann.upload()
    assert ann.send("GET", "/v1/conversations").status_code == 429


def test_runs_at_once_are_exact_under_concurrent_requests(either_store, serving, model):
    backend, client = serving(runs_per_user=2, max_sandboxes=1)
    ann, bob = (Caller(client, backend.users.add(name)) for name in ("ann", "bob"))
    model.respond = lambda messages: Hang()

    responses = at_once(ann.start, [ann.upload() for _ in range(8)])

    assert Counter(response.status_code for response in responses) == {202: 2, 429: 6}
    assert bob.start(bob.upload()).status_code == 202
    stopped = next(response.json()["id"] for response in responses if response.is_success)
    ann.json("POST", f"/v1/runs/{stopped}/cancel")
    assert ann.wait(stopped)["status"] == "cancelled"
    assert ann.start(ann.upload()).status_code == 202
    assert ann.send("POST", f"/v1/runs/{stopped}/resume").status_code == 429


def test_a_refused_replay_leaves_no_conversation(serving, model):
    backend, client = serving(runs_per_user=1)
    ann = Caller(client, backend.users.add("ann"))
    model.reply(fenced(RIGHT), Hang())
    answer = ann.ask(ann.upload())
    assert ann.start(answer["conversation"]).status_code == 202

    refused = ann.send(
        "POST", "/v1/replays", data={"analysis": answer["id"]}, files={"files": ("new.csv", ORDERS)}
    )

    assert refused.status_code == 429
    assert [found["id"] for found in ann.json("GET", "/v1/conversations")] == [answer["conversation"]]
