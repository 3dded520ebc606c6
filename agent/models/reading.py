"""Follows one streamed reply: its text, why it ended, and what it cost."""

import math
import re
import time
from collections.abc import Callable, Iterable, Sequence

from langchain_core.messages import AIMessageChunk, UsageMetadata

from agent.models.types import Message
from agent.models.visible import VisibleText
from agent.records import Usage

GRACE_S = 0.25  # the true token counts come last, and are often only a moment away
BYTES_PER_TOKEN = 3.5
MOST_CHARACTERS_PER_TOKEN = 6  # generous, so that a limit kept on this side never cuts sooner than a server
LOOP_CHARACTERS = 500  # a shorter repetition may be meant, and costs little if it is not
_LONGEST_LOOP = 6000
# How servers say that the model itself ended the reply. Any other reason, or none, leaves it cut off.
_PROPER_END = re.compile(
    r"stop(ped|_sequence|_word)?|eos(_token)?|end(_turn|_of_turn|_?of_?text)?|completed?|finish(ed)?|normal",
    re.IGNORECASE,
)
_REPEATED = re.compile(r"(.{12,}?)\1{5,}", re.DOTALL)


def is_looping(text: str) -> bool:
    """Whether the text ends in one passage, said six times or more. A model can do so for minutes."""
    backwards = text[::-1]  # from the end, so that a passage of any length is found in one pass
    found = _REPEATED.match(backwards)
    return found is not None and found.end() >= LOOP_CHARACTERS


class Reading:
    def __init__(
        self,
        max_tokens: int | None,
        stop: Sequence[str],
        on_text: Callable[[str], bool | None] | None,
        *,
        starts_thinking: bool,
    ) -> None:
        self.visible = VisibleText(stop, starts_thinking=starts_thinking)
        self.thought = False
        self.cut_off = False
        self.finish_reason: str | None = None
        self.timings: dict[str, int] | None = None
        self._on_text = on_text
        self._max_characters = max_tokens * MOST_CHARACTERS_PER_TOKEN if max_tokens else math.inf
        self._ended = False
        self._counts: UsageMetadata | None = None
        self._pieces = self._bytes = 0
        self._tail = ""  # of all that the model wrote, its thinking too

    def read(self, chunks: Iterable[AIMessageChunk | None], *, leave_if_thinking: bool) -> None:
        leave_at = math.inf
        for chunk in chunks:
            if chunk is not None:
                self._take(chunk)
            now = time.monotonic()
            leaving = self._ended or (leave_if_thinking and self.thought and not self.visible.text)
            leave_at = min(leave_at, now + GRACE_S) if leaving else math.inf
            if now > leave_at:
                return
        if not self._ended:
            self.cut_off = not _PROPER_END.fullmatch(self.finish_reason or "")
            self._deliver(self.visible.finish(cut_off=self.cut_off))

    def usage(self, messages: Sequence[Message]) -> Usage:
        if self._counts:
            prompt, written = self._counts["input_tokens"], self._counts["output_tokens"]
            cached = self._counts.get("input_token_details", {}).get("cache_read") or 0
        elif self.timings:
            cached, written = self.timings.get("cache_n", 0), self.timings.get("predicted_n", 0)
            prompt = cached + self.timings.get("prompt_n", 0)
        else:
            sent = sum(len(message["content"].encode(errors="replace")) for message in messages)
            prompt, cached = math.ceil(sent / BYTES_PER_TOKEN), 0
            written = max(self._pieces, self._bytes // MOST_CHARACTERS_PER_TOKEN)
        return Usage(model_calls=1, prompt_tokens=prompt, cached_tokens=cached, completion_tokens=written)

    def _take(self, chunk: AIMessageChunk) -> None:
        self._counts = chunk.usage_metadata or self._counts
        self.timings = next(iter(chunk.additional_kwargs.get("timings", [])), self.timings)
        reason = str(chunk.response_metadata.get("finish_reason") or "null")  # some servers spell it out
        # A gateway may close the stream with "stop" after it has passed a failure on.
        if reason != "null" and (self.finish_reason is None or _PROPER_END.fullmatch(self.finish_reason)):
            self.finish_reason = reason
        thinking = chunk.additional_kwargs.get("thinking")
        self._pieces += bool(chunk.text or thinking)
        self._bytes += len(chunk.text.encode(errors="replace"))
        if not self._ended:
            self._deliver(self.visible.feed(chunk.text))
            self._tail = (self._tail + chunk.text + (thinking or ""))[-_LONGEST_LOOP:]
            overlong = len(self.visible.text) > self._max_characters
            self.cut_off = not self.visible.stopped and (overlong or is_looping(self._tail))
            self._ended |= self.visible.stopped or self.cut_off
        thought_unseen = self._counts and self._counts.get("output_token_details", {}).get("reasoning")
        self.thought |= bool(thinking or thought_unseen or self.visible.thought)

    def _deliver(self, text: str) -> None:
        if text and self._on_text and self._on_text(text) is False:
            self._ended = True
