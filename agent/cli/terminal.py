"""Print to the terminal, with Rich. Text is printed as text: never as markup or as an escape sequence."""

import json
import os
import re
import sys
import textwrap
from collections.abc import Container, Iterable, Sequence
from typing import Self, TextIO

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

BOLD, DIM, RED, YELLOW = "bold", "dim", "bold red", "bold yellow"

_MAX_CELL_WIDTH = 60
_MIN_WRAPPED_WIDTH = 20
_GAP = 2

# Controls other than tab and newline, marks that reorder text, and halves of characters.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?\d(?:[\d.,:/e+-]*\d)?")


def out(text: str = "", style: str = "", end: str = "\n") -> None:
    _write(sys.stdout, text, style, end)


def err(text: str = "", style: str = "", end: str = "\n") -> None:
    _write(sys.stderr, text, style, end)


def print_json(document: object) -> None:
    """In UTF-8, whatever the console's encoding."""
    text = json.dumps(document, ensure_ascii=False, indent=2)
    sys.stdout.buffer.write(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode() + b"\n")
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
    """The columns numbered in `right` hold numbers, which are never shortened or wrapped.

    In a pipe each row is one line. In a terminal long text wraps, and the columns that still do not fit
    follow below, with the first column repeated.
    """
    console = _Console(sys.stdout)
    cells = [
        [_cell(text, console, shorten=n not in right or row == 0) for row, text in enumerate(column)]
        for n, column in enumerate(zip(columns, *rows, strict=True))
    ]
    widths = [max(1, *map(cell_len, column)) for column in cells]
    # Rich narrows the widest columns first, so none ends up narrower than this, and no word is broken.
    words = (word for n, column in enumerate(cells) if n not in right for word in " ".join(column).split())
    wrapped = max([_MIN_WRAPPED_WIDTH, *map(cell_len, words)]) + _GAP
    needed = [_GAP + (width if n in right else min(width, wrapped)) for n, width in enumerate(widths)]
    room = console.width if console.is_terminal else sum(widths) + _GAP * len(widths)
    for number, group in enumerate(_column_groups(needed, room)):
        table = Table(box=None, padding=(0, _GAP, 0, 0), header_style=BOLD)
        for n in group:
            table.add_column(
                Text(cells[n][0]),
                justify="right" if n in right else "left",
                no_wrap=n in right or widths[n] <= wrapped,
            )
        for row in zip(*(cells[n][1:] for n in group), strict=True):
            table.add_row(*map(Text, row))
        if number:
            console.line()
        options = console.options.update_width(max(room, sum(needed[n] for n in group)))
        for segments in console.render_lines(table, options, pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            console.print(line)


class StatusLine:
    """Progress on standard error: one live line on a terminal, and a sparse log elsewhere."""

    def __init__(self) -> None:
        self._console = _Console(sys.stderr)
        self._logged: tuple[str, int] | None = None
        self._progress: Progress | None = None

    def show(self, text: str, fraction: float | None = None) -> None:
        if self._console.is_interactive:
            self._draw(_cell(text, self._console, shorten=False), fraction)
        elif (state := (text, int((fraction or 0) * 10))) != self._logged:
            err(text if fraction is None else f"{text} {fraction:.0%}")
            self._logged = state

    def keep(self, text: str) -> None:
        """Print a line that stays."""
        self.clear()
        err(text, DIM)

    def clear(self) -> None:
        if self._progress:
            self._progress.stop()
            self._progress = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clear()

    def _draw(self, text: str, fraction: float | None) -> None:
        if self._progress is None:
            self._progress = Progress(
                TextColumn("{task.description}", style=DIM, markup=False, table_column=Column()),
                BarColumn(20),
                TaskProgressColumn(),
                console=self._console,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._progress.add_task(text)
        (task,) = self._progress.tasks
        task.total = None if fraction is None else 1  # with no total, the bar pulses
        self._progress.update(task.id, description=text, completed=fraction or 0)
        self._progress.start()  # does nothing once it has started


class _Console(Console):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(
            file=stream,
            force_terminal=stream.isatty() and os.environ.get("TERM") != "dumb",  # whatever FORCE_COLOR says
            color_system=None if os.environ.get("NO_COLOR") else "auto",
            force_jupyter=False,
            soft_wrap=True,
        )

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # for `main`, where Rich would exit


def _write(stream: TextIO, text: str, style: str, end: str) -> None:
    console = _Console(stream)
    # Segments are written as they are. A Text would have its tabs expanded, which changes code.
    console.print(Segments([Segment(_escape(text, console), Style.parse(style or "none")), Segment(end)]))


def _escape(text: str, console: Console) -> str:
    """Unsafe characters are shown as escapes, not dropped: a reviewer of code should see them."""
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return text.encode(console.encoding, "backslashreplace").decode(console.encoding)


def _cell(text: str, console: Console, *, shorten: bool) -> str:
    """The text on one line. If it is long it may be cut, but never inside a number."""
    line = _escape(" ".join(text.split()), console)
    if not shorten or cell_len(line) <= _MAX_CELL_WIDTH:
        return line
    end = len(set_cell_size(line, _MAX_CELL_WIDTH - 1).rstrip())
    end = next((found.end() for found in _NUMBER.finditer(line) if found.start() < end < found.end()), end)
    return line if end == len(line) else line[:end] + _escape("…", console)


def _column_groups(widths: Sequence[int], room: int) -> list[list[int]]:
    """Split the columns into tables that fit. Each starts with the first column, if there is room for it."""
    groups: list[list[int]] = []
    for n, width in enumerate(widths):
        if groups and sum(widths[other] for other in groups[-1]) + width <= room:
            groups[-1].append(n)
        else:
            groups.append([0, n] if n and widths[0] + width <= room else [n])
    return groups
