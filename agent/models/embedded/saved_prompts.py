"""The embedded model's client, which saves its reading of a prompt's start for the next time.

A saved state is llama.cpp's memory of a prompt's start. That of the fixed text is kept for the machine.
That of a table's card holds data, so it lies in each conversation that uses it, as links to one file.
"""

import hashlib
import json
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx2

from agent.errors import Cancelled
from agent.models.chat import OpenAIChat
from agent.models.embedded.server import Running
from agent.models.profile import ProfileName
from agent.models.stream import POLL_S
from agent.models.types import ChatMessage, Prefix, Reply

KEPT_CARDS = 4  # each takes 200 to 700 MB
KEPT_FIXED = 4  # two for a model
FREE_BYTES_NEEDED = 5 * 10**9
_PATTERN = "prompt-*.state"


@dataclass
class _Slot:
    """One of the server's two memories, so that prose never evicts the card."""

    client: OpenAIChat
    number: int
    holds: str = ""  # the name of the state that it starts with
    lock: threading.Lock = field(default_factory=threading.Lock)


class EmbeddedChat:
    def __init__(self, server: Running, timeout_s: float, profile: ProfileName | None) -> None:
        self._server = server
        self._code, self._other = (
            _Slot(OpenAIChat(server.endpoint, timeout_s, profile, extra_body={"id_slot": n}), n)
            for n in (0, 1)
        )
        self.name, self.profile = self._code.client.name, self._code.client.profile

    def complete(
        self, messages: Sequence[ChatMessage], *, prefix: Prefix | None = None, **wishes: Any
    ) -> Reply:
        slot, cancelled = self._code if prefix and prefix.card else self._other, wishes.get("cancelled")
        with _holding(slot, cancelled):
            if prefix:
                self._load(slot, messages, prefix, cancelled, wishes.get("on_wait"))
            else:
                slot.holds = ""
            return slot.client.complete(messages, **wishes)

    def prepare(self, messages: Sequence[ChatMessage], prefix: Prefix, cancelled: Callable[[], bool]) -> None:
        """Reads the start of a prompt whose question has yet to come."""
        with _holding(self._code, cancelled):
            self._load(self._code, messages, prefix, cancelled, None)

    def _load(
        self,
        slot: _Slot,
        messages: Sequence[ChatMessage],
        prefix: Prefix,
        cancelled: Callable[[], bool] | None,
        tell: Callable[[str], None] | None,
    ) -> None:
        start: list[ChatMessage] = [*messages[:-1], {"role": "user", "content": prefix.card}]
        digest = hashlib.sha256(json.dumps([self._server.identity, start]).encode()).hexdigest()
        name = _PATTERN.replace("*", digest[:32])
        folder = prefix.folder if prefix.card else self._server.fixed_states
        if folder is None:
            slot.holds = ""
            return
        if prefix.card:
            _link_from_other_conversation(folder / name)
        if slot.holds != name and not self._restore(slot, folder / name):
            slot.holds = ""
            if prefix.card:
                self._load(slot, messages, Prefix(), cancelled, tell)
            if tell:
                tell(f"The model is reading {'the tables' if prefix.card else 'its instructions'}, once")
            slot.holds = ""
            slot.client.complete(start, max_tokens=1, cancelled=cancelled)
            self._save(slot, folder / name)
            _prune(
                *(
                    (folder.parent, f"*/{_PATTERN}", KEPT_CARDS)
                    if prefix.card
                    else (folder, _PATTERN, KEPT_FIXED)
                )
            )
        slot.holds = name

    def _restore(self, slot: _Slot, file: Path) -> bool:
        try:
            os.utime(file)
            self._transfer("restore", slot, file)
        except (OSError, httpx2.HTTPError):
            return False
        return True

    def _save(self, slot: _Slot, file: Path) -> None:
        """A failure costs only time, at the next start."""
        with suppress(OSError, httpx2.HTTPError):
            file.parent.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(file.parent).free > FREE_BYTES_NEEDED:
                with tempfile.TemporaryDirectory(dir=file.parent) as drafts:
                    self._transfer("save", slot, Path(drafts, file.name))
                    Path(drafts, file.name).replace(file)

    def _transfer(self, action: str, slot: _Slot, file: Path) -> None:
        """The server reaches one folder only, so it is given a link from there."""
        link, endpoint = self._server.links / uuid4().hex, self._server.endpoint
        link.symlink_to(file)
        try:
            httpx2.post(
                f"{endpoint.url.removesuffix('/v1')}/slots/{slot.number}",
                params={"action": action},
                json={"filename": link.name},
                headers={"Authorization": f"Bearer {endpoint.key}"},
                timeout=None,
                trust_env=False,
            ).raise_for_status()
        finally:
            link.unlink()


@contextmanager
def _holding(slot: _Slot, cancelled: Callable[[], bool] | None) -> Iterator[None]:
    while not slot.lock.acquire(timeout=4 * POLL_S):
        if cancelled and cancelled():
            raise Cancelled
    try:
        yield
    finally:
        slot.lock.release()


def _link_from_other_conversation(file: Path) -> None:
    with suppress(OSError):
        if not file.exists() and (twin := next(file.parent.parent.glob(f"*/{file.name}"), None)):
            file.parent.mkdir(exist_ok=True)
            file.hardlink_to(twin)


def _prune(folder: Path, pattern: str, kept: int) -> None:
    with suppress(OSError):
        files = sorted(folder.glob(pattern), key=lambda file: -file.stat().st_mtime)
        latest = list(dict.fromkeys(file.name for file in files))[:kept]
        for file in files:
            if file.name not in latest:
                file.unlink()
