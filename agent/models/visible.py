"""Picks the answer out of a streamed reply: no thinking, and nothing from a stop string on."""

from collections.abc import Sequence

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
