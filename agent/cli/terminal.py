"""All that the command line prints goes through here, so that no text from data can steer a terminal."""

import json
import os
import re
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Container, Iterable, Sequence
from typing import Self, TextIO

BOLD, DIM, RED, YELLOW = "1", "2", "1;31", "1;33"
WIDEST_CELL = 60

# Controls other than tab and newline, marks that reorder text, and halves of characters.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def out(text: str = "", style: str = "", end: str = "\n") -> None:
    _write(sys.stdout, text, style, end)


def err(text: str = "", style: str = "", end: str = "\n") -> None:
    _write(sys.stderr, text, style, end)


def print_json(document: object) -> None:
    """In UTF-8, whatever the console's encoding."""
    text = json.dumps(document, ensure_ascii=False, indent=2)
    sys.stdout.buffer.write(_STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode() + b"\n")
    sys.stdout.flush()


def print_list(heading: str, lines: Iterable[str], style: str = BOLD, repeats: bool = False) -> None:
    if listed := list(lines if repeats else dict.fromkeys(lines)):
        out(f"\n{heading}", style)
        for line in listed:
            out("  - " + line.replace("\n", "\n    "))


def print_block(heading: str, text: str) -> None:
    out(f"\n{heading}", BOLD)
    out(textwrap.indent(text.rstrip(), "    "))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]], right: Container[int] = ()) -> None:
    """The columns numbered in `right` hold numbers, which are never clipped."""
    lines = [
        [cell if place in right and number else _clip(cell, WIDEST_CELL) for place, cell in enumerate(row)]
        for number, row in enumerate([columns, *rows])
    ]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        gaps = (" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True))
        cells = (gap + line[place] if place in right else line[place] + gap for place, gap in enumerate(gaps))
        out("  ".join(cells).rstrip(), "" if number else BOLD)


class StatusLine:
    """Progress on standard error: one line that is rewritten on a terminal, and a sparse log elsewhere."""

    def __init__(self) -> None:
        self._drawn = False
        self._logged: tuple[str, int] | None = None

    def show(self, text: str, fraction: float | None = None) -> None:
        percent = "" if fraction is None else f" {fraction:.0%}"
        if _is_terminal(sys.stderr):
            filled = round((fraction or 0) * 20)
            bar = percent and f" [{'#' * filled:<20}]{percent}"
            self.clear()
            err(_clip(text, shutil.get_terminal_size().columns - len(bar) - 1) + bar, DIM, end="")
            self._drawn = True
        elif (state := (text, int((fraction or 0) * 10))) != self._logged:
            err(text + percent)
            self._logged = state

    def keep(self, text: str) -> None:
        """A line that stays."""
        self.clear()
        err(text, DIM)

    def clear(self) -> None:
        if self._drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._drawn = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clear()


def _write(stream: TextIO, text: str, style: str, end: str) -> None:
    encoding = stream.encoding or "utf-8"
    text = _harmless(text).encode(encoding, "backslashreplace").decode(encoding)
    if style and _is_terminal(stream) and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{style}m{text}\x1b[0m"
    print(text, end=end, file=stream, flush=True)


def _harmless(text: str) -> str:
    """Shown as escapes, not dropped: a reviewer of code should see that they are there."""
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def _is_terminal(stream: TextIO) -> bool:
    understands_escapes = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
    return stream.isatty() and understands_escapes


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")
        for character in text
    )


def _clip(text: str, width: int) -> str:
    line = _harmless(" ".join(text.split()))
    if _width(line) <= width:
        return line
    line = line[: max(0, width)]
    while line and _width(line) >= width:
        line = line[:-1]
    return line + "…"
