"""A chat model that remembers its replies by prompt, with what they cost when they were first made."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent.models.profile import Profile
from agent.models.types import ChatMessage, ChatModel, Reply
from agent.types import Usage


@dataclass
class RememberingModel:
    model: ChatModel
    folder: Path
    calls: list[Usage] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def profile(self) -> Profile:
        return self.model.profile

    def take_usage(self) -> Usage:
        """What the calls since the last time cost."""
        calls, self.calls = self.calls, []
        return sum(calls, Usage())

    def complete(self, messages: Sequence[ChatMessage], **wishes: Any) -> Reply:
        request = [messages, wishes.get("temperature"), list(wishes.get("stop", ()))]
        path = (
            self.folder / f"{hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()}.json"
        )
        if not path.exists():
            reply = self.model.complete(messages, **wishes)
            self.folder.mkdir(parents=True, exist_ok=True)
            record = {"text": reply.text, "cut_off": reply.cut_off, "usage": reply.usage.model_dump()}
            partial = path.with_suffix(".partial")
            partial.write_text(json.dumps(record), encoding="utf-8")
            partial.replace(path)
        record = json.loads(path.read_text(encoding="utf-8"))
        self.calls.append(Usage(**record["usage"]))
        return Reply(record["text"], self.calls[-1], record["cut_off"])
