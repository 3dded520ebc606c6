"""A model that says what a test tells it to, behind a real HTTP server on loopback.

with ScriptedModel() as model:
    model.reply("```python\\nresult = 1\\n```", Error(429), Say("half", finish="length"), Hang())
    ...  # point OPENAI_BASE_URL at model.base_url
    assert model.requests[0]["messages"][-1]["content"] == ...
"""

import json
import re
import select
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    text: str
    finish: str = "stop"  # "length" is a cut-off reply
    delay: float = 0  # seconds before the first piece
    pause: float = 0  # seconds between pieces
    reasoning: str = ""  # sent first, in `reasoning_content`
    cached_tokens: int = 0
    drop: bool = False  # the connection breaks after the text
    error: dict | None = None  # sent as an event after the text, as a gateway does once it has said 200
    refusal: str = ""
    comments: int = 0  # keep-alive comments before anything else, each followed by `pause`


@dataclass
class Error:
    """It asks for a retry at once, or for none if `retry` is off. None leaves that to the client."""

    status: int
    message: str = "scripted failure"
    code: str | None = None
    retry: bool | None = True
    body: object = None  # in place of OpenAI's shape


@dataclass
class Hang:
    """Says `text`, then nothing until the client leaves or the server closes."""

    text: str = ""


def pieces(text):
    """The scripted model's tokens: words, each with the space before it."""
    return re.findall(r"\s*\S+|\s+", text)


class ScriptedModel:
    def __init__(self):
        self.requests = []  # the JSON body of each chat request
        self.headers = []  # and its headers
        self.paths = []  # and its path, with the query
        self.listings = []  # the headers of each request for the models
        self.respond = None  # messages -> item, used when the queue is empty
        self.models = ["scripted"]
        self.hanging = threading.Event()  # a Hang has begun
        self.abandoned = threading.Event()  # and its client has left
        self.closing = threading.Event()
        self._queue = deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.base_url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.environment = {
            "OPENAI_BASE_URL": self.base_url,
            "OPENAI_API_KEY": "sk-test-key-0123456789",
            "ABACIST_MODEL": "scripted",
            # Or every script would need a second calculation. The tests of the cross-check turn it on.
            "ABACIST_CROSS_CHECK": "off",
        }

    def reply(self, *items):
        """Queues one item for each request to come: a text, `Say`, `Error` or `Hang`."""
        self._queue.extend(items)
        return self

    def next_item(self, messages):
        try:
            item = self._queue.popleft()
        except IndexError:
            item = self.respond(messages) if self.respond else None
        if item is None:
            return Error(400, "The test scripted no reply to this request.")
        return Say(item) if isinstance(item, str) else item

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.model.listings.append(self.headers)
        names = self.server.model.models
        self._send_json(200, {"object": "list", "data": [{"id": name, "object": "model"} for name in names]})

    def do_POST(self):
        model = self.server.model
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not re.fullmatch(r"(/v1|/openai/deployments/[^/]+)/chat/completions(\?.*)?", self.path):
            return self._send_json(404, {"detail": "Not Found"})
        model.paths.append(self.path)
        model.headers.append(self.headers)
        model.requests.append(request)
        item = model.next_item(request["messages"])
        with suppress(ConnectionError):
            if isinstance(item, Error):
                headers = {True: {"retry-after-ms": "1"}, False: {"x-should-retry": "false"}}.get(item.retry)
                body = item.body or {"error": {"message": item.message, "code": item.code}}
                self._send_json(item.status, body, headers)
            elif isinstance(item, Hang):
                self._hang(item)
            else:
                self._say(item, request)

    def _say(self, say, request):
        closing = self.server.model.closing
        closing.wait(say.delay)
        read = sum(len(pieces(message["content"])) for message in request["messages"])
        written = len(pieces(say.reasoning) + pieces(say.text))
        usage = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": say.cached_tokens},
        }
        if not request.get("stream"):
            message = {"role": "assistant", "content": say.text}
            choice = {"index": 0, "message": message, "finish_reason": say.finish}
            return self._send_json(200, {"id": "1", "model": "scripted", "choices": [choice], "usage": usage})
        self._start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for _ in range(say.comments):
            self._send_chunk(": PROCESSING\n\n")
            closing.wait(say.pause)
        for field, text in (
            ("reasoning_content", say.reasoning),
            ("refusal", say.refusal),
            ("content", say.text),
        ):
            for piece in pieces(text):
                self._send_delta({field: piece})
                closing.wait(say.pause)
        if say.error:
            self._send_event(json.dumps({"id": "1", "error": say.error, "choices": []}))
        if say.drop or say.error:
            return
        self._send_delta({}, say.finish)
        if request.get("stream_options", {}).get("include_usage"):
            self._send_event(json.dumps({"id": "1", "choices": [], "usage": usage}))
        self._send_event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _hang(self, hang):
        model = self.server.model
        self.close_connection = True
        if hang.text:
            self._start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
            for piece in pieces(hang.text):
                self._send_delta({"content": piece})
        model.hanging.set()
        while not model.closing.is_set():
            if select.select([self.connection], [], [], 0.02)[0]:
                return model.abandoned.set()

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_json(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self._start(
            status, {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})}
        )
        self.wfile.write(data)

    def _send_delta(self, delta, finish=None):
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}
        self._send_event(json.dumps({"id": "1", "model": "scripted", "choices": [choice]}))

    def _send_event(self, text):
        self._send_chunk(f"data: {text}\n\n")

    def _send_chunk(self, text):
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
