"""Follows one streamed reply: its text without the thinking, why it ended, and what it cost."""

import math
import re
import time
from collections.abc import Callable, Iterable, Sequence

from langchain_core.messages import AIMessageChunk, UsageMetadata

from agent.models.types import ChatMessage
from agent.types import Usage

OPEN, CLOSE = "<think>", "</think>"


class VisibleText:
    """Takes pieces of any size. What may be the start of a tag or a stop is held until that is settled."""

    def __init__(self, stop: Sequence[str] = (), *, starts_thinking: bool = False) -> None:
        self.text = ""
        self.stopped = False
        self.thought = starts_thinking
        self.opened_unseen = False  # the chat template had put the opening tag in the prompt
        self._stop = [mark for mark in stop if mark]
        self._thinking = self._presumed = starts_thinking
        self._held = ""

    def feed(self, piece: str) -> str:
        """Returns what has newly become visible."""
        self._held += piece
        shown = ""
        while not self.stopped:
            if self._thinking:
                _, closed, rest = self._held.partition(CLOSE)
                if not closed:
                    self._held = self._held if self._presumed else self._held[-len(CLOSE) :]
                    break
                self._held, self._thinking, self._presumed = rest, False, False
            if self.thought and not self.text:
                self._held = self._held.lstrip()
            # Past the start, only a tag that begins a line is one: code and data may quote it.
            tags = [f"\n{OPEN}", f"\n{CLOSE}"]
            if not self.text and self._held.lstrip().startswith("<"):
                tags += [OPEN, CLOSE]
            at, mark = _first(self._held, [*tags, *self._stop])
            if self.text or self._held[:at].strip():
                shown += self._show(at)
            if not mark:
                break
            self._held = self._held.partition(mark)[2]
            if mark not in tags:
                self.stopped = True
            elif mark.endswith(OPEN):
                self._thinking = self.thought = True
            else:
                self.opened_unseen = self.thought = True
                self.text = shown = ""
        return shown

    def finish(self, *, cut_off: bool) -> str:
        """Releases what was held, at the end of the stream."""
        shown = ""
        if self._presumed and not cut_off:
            self._thinking = self._presumed = False
            shown = self.feed("")
        return shown if self._thinking or self.stopped else shown + self._show(len(self._held))

    def _show(self, length: int) -> str:
        shown, self._held = self._held[:length], self._held[length:]
        self.text += shown
        return shown


def _first(text: str, marks: list[str]) -> tuple[int, str]:
    """The earliest mark and its place; with none, the place from which one may yet be completed."""
    if found := [(at, mark) for mark in marks if (at := text.find(mark)) >= 0]:
        return min(found)
    for at in range(max(0, len(text) - max(map(len, marks))), len(text)):
        if any(mark.startswith(text[at:]) for mark in marks):
            return at, ""
    return len(text), ""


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


class StreamedReply:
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
        self.refusal = ""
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

    def usage(self, messages: Sequence[ChatMessage]) -> Usage:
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
        self.refusal += chunk.additional_kwargs.get("refusal", "")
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
