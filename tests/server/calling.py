"""The API as a program uses it."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

from tests.workspace.script import ORDERS, QUESTION


class Caller:
    def __init__(self, client, token=None):
        self.client, self.headers = client, {"Authorization": f"Bearer {token}"} if token else {}

    def send(self, method, path, headers=None, **options):
        return self.client.request(method, path, headers=self.headers | (headers or {}), **options)

    def json(self, method, path, **options):
        response = self.send(method, path, **options)
        assert response.is_success, response.text
        return response.json()

    def upload(self, content=ORDERS):
        return self.json("POST", "/v1/conversations", files={"files": ("orders.csv", content)})["id"]

    def start(self, conversation, question=QUESTION, **options):
        body = {"question": question, "report": False, **options}
        return self.send("POST", f"/v1/conversations/{conversation}/runs", json=body)

    def ask(self, conversation, question=QUESTION, **options):
        started = self.start(conversation, question, **options)
        assert started.status_code == 202, started.text
        return self.wait(started.json()["id"])

    def wait(self, run):
        return self.json("GET", f"/v1/runs/{run}?wait=120")

    def resume(self, run, **decision):
        return self.wait(self.json("POST", f"/v1/runs/{run}/resume", json=decision)["id"])

    def events(self, run, after=0):
        response = self.send("GET", f"/v1/runs/{run}/events", {"Last-Event-ID": str(after)})
        assert response.headers["content-type"].startswith("text/event-stream")
        return [json.loads(line[6:]) for line in response.text.split("\n") if line.startswith("data: ")]


def run_async(coroutine):
    """On a thread, since the browser's tests leave an event loop running on this one."""
    with ThreadPoolExecutor() as threads:
        return threads.submit(asyncio.run, coroutine).result()
