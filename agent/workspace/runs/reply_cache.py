"""Wraps a run's model: each reply is stored at once, so a resumed run repeats no call."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langgraph.config import get_config

from agent.errors import AbacistError, Cancelled
from agent.models.profile import Profile
from agent.models.types import ChatMessage, ChatModel, Prefix, Reply
from agent.store.runs import LostRun
from agent.types import Event, Usage
from agent.workflow.gateway import Budget

AHEAD_AFTER_S = 0.3  # a server that has replied by then leaves no wait to save


@dataclass
class ReplyCache:
    connect: Callable[[], ChatModel]
    replies: dict[str, dict[str, Any]]
    keep: Callable[[str, dict[str, Any]], None]
    emit: Callable[[Event], None]
    seconds: Callable[[], float]
    budget: Budget | None = None
    _asked: Counter[str] = field(default_factory=Counter)
    _in_flight: int = 0
    _lock: threading.RLock = field(default_factory=threading.RLock)
    _expected: threading.Timer | None = None  # the call that is made beside the next one
    _ahead: dict[str, threading.Thread] = field(default_factory=dict)
    _closed: bool = False

    @cached_property
    def _model(self) -> ChatModel:
        return self.connect()

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def profile(self) -> Profile:
        return self._model.profile

    @property
    def used(self) -> str | None:
        """The name of the model that has answered, in this process or in one that was killed."""
        with self._lock:
            return next(filter(None, (reply.get("model") for reply in reversed(self.replies.values()))), None)

    @property
    def usage(self) -> Usage:
        with self._lock:
            return sum((Usage(**reply["usage"]) for reply in self.replies.values()), Usage())

    def complete(
        self,
        messages: Sequence[ChatMessage],
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        stop: Sequence[str] = (),
        on_text: Callable[[str], bool | None] | None = None,
        on_wait: Callable[[str], None] | None = None,
        prefix: Prefix | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Reply:
        call, ahead = self._name_call(messages), _name_ahead(messages)
        if thread := self._ahead.pop(ahead, None):
            thread.join()  # it heeds a cancel itself
        if kept := self.replies.get(call) or (self.replies.get(ahead) if thread else None):
            if on_text:
                on_text(kept["text"])
            return Reply(kept["text"], Usage(**kept["usage"]), kept["cut_off"])
        beside, self._expected = self._expected, None
        if beside:
            beside.start()
        try:
            wishes = {"max_tokens": max_tokens, "temperature": temperature, "stop": stop, "prefix": prefix}
            return self._call(call, messages, cancelled, on_wait, on_text=on_text, **wishes)
        finally:
            if beside:
                beside.cancel()

    def expect(self, messages: Sequence[ChatMessage], cancelled: Callable[[], bool]) -> None:
        """These messages will likely be sent later, so they go out beside the next call."""
        ahead = _name_ahead(messages)

        def call() -> None:
            self._ahead[ahead] = threading.current_thread()
            with suppress(AbacistError, Cancelled, LostRun):  # the call is then made in its turn
                if ahead not in self.replies:
                    self._call(ahead, messages, lambda: self._closed or cancelled(), None)

        self._expected = threading.Timer(AHEAD_AFTER_S, call)
        self._expected.daemon = True

    def close(self) -> None:
        """Ends a call that was made ahead and never needed."""
        self._closed = True
        for thread in list(self._ahead.values()):
            thread.join()

    def _call(
        self,
        call: str,
        messages: Sequence[ChatMessage],
        cancelled: Callable[[], bool] | None,
        on_wait: Callable[[str], None] | None,
        **wishes: Any,
    ) -> Reply:
        def should_stop() -> bool:
            overdue = self.budget is not None and self.seconds() >= self.budget.seconds
            return overdue or bool(cancelled and cancelled())

        with self._lock:
            self._check_budget()
            self._in_flight += 1
        try:
            self.emit(Event(kind="request", data={"messages": json.loads(json.dumps(messages))}))
            reply = self._model.complete(
                messages,
                **wishes,
                on_wait=on_wait or (lambda text: self.emit(Event(kind="progress", text=text))),
                cancelled=should_stop,
            )
            record = {"text": reply.text, "usage": reply.usage.model_dump(), "cut_off": reply.cut_off}
            record["model"] = self._model.name
            self.keep(call, record)
            with self._lock:
                self.replies[call] = record
            return reply
        except Cancelled:
            if not (cancelled and cancelled()):
                self._check_budget()
            raise
        finally:
            with self._lock:
                self._in_flight -= 1

    def _check_budget(self) -> None:
        if self.budget:
            self.budget.check(self.usage + Usage(model_calls=self._in_flight), self.seconds())

    def _name_call(self, messages: Sequence[ChatMessage]) -> str:
        """A step that runs again makes the same calls in the same order; a later step may repeat a prompt."""
        step = get_config()["metadata"]["langgraph_step"]
        prompt = f"{step}:{_digest(messages)}"
        with self._lock:
            self._asked[prompt] += 1
            return f"{prompt}:{self._asked[prompt]}"


def _digest(messages: Sequence[ChatMessage]) -> str:
    return hashlib.sha256(json.dumps(messages).encode()).hexdigest()[:16]


def _name_ahead(messages: Sequence[ChatMessage]) -> str:
    return f"ahead:{_digest(messages)}"
