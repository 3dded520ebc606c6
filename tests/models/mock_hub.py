"""A Hugging Face on loopback. It serves `files` by repository, refuses the rest, and lists what is asked."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        repo, _, file = self.path[1:].partition("/resolve/")
        revision, _, file = file.partition("/")
        is_kept = revision == "main" or not self.server.main_only
        content = self.server.files.get(repo, {}).get(file) if is_kept else None
        start = int(self.headers.get("Range", "=0").partition("=")[2].rstrip("-"))
        self.server.starts += [start] * (self.command == "GET")
        self.send_response(403 if content is None else 206 if start else 200)
        self.send_header("X-Repo-Commit", "a" * 40 if revision == "main" else revision)
        self.send_header("ETag", hashlib.sha256(content or b"").hexdigest())
        rest = (content or b"")[start:]
        self.send_header("Content-Length", len(rest))
        self.end_headers()
        return rest

    def do_GET(self):
        rest = self.do_HEAD()
        with suppress(ConnectionError):
            self.wfile.write(rest[: self.server.stalls_at])
            if self.server.stalls_at:
                self.server.going_on.wait()
                self.wfile.write(rest[self.server.stalls_at :])

    def log_message(self, *_):
        pass


@contextmanager
def mock_hub(files):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.files, server.asked, server.address = files, [], f"http://127.0.0.1:{server.server_port}"
        server.starts, server.main_only, server.stalls_at, server.going_on = (
            [],
            False,
            None,
            threading.Event(),
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.going_on.set()
        server.shutdown()
