"""What is printed, in a pipe and in a terminal."""

import io
import re

import pytest
from rich.cells import cell_len

from agent.cli.terminal import BOLD, StatusLine, out, print_table

MARKUP = "[bold]a[/bold] [/b] :smile: {x} \\[y]"


class Stream(io.TextIOWrapper):
    def __init__(self, is_terminal, encoding):
        super().__init__(io.BytesIO(), encoding, newline="")
        self.isatty = lambda: is_terminal

    @property
    def written(self):
        return self.buffer.getvalue().decode(self.encoding)

    @property
    def visible(self):
        return re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", self.written)


@pytest.fixture
def screen(monkeypatch):
    def attach(*, is_terminal, width=80, encoding="utf-8"):
        stream = Stream(is_terminal, encoding)
        monkeypatch.setattr("sys.stdout", stream)
        monkeypatch.setattr("sys.stderr", stream)
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.delenv("NO_COLOR", raising=False)
        return stream

    return attach


@pytest.mark.parametrize("is_terminal", [False, True])
def test_text_is_never_markup_or_an_escape_sequence(screen, is_terminal):
    stream, text = screen(is_terminal=is_terminal, width=100), f"{MARKUP}\x1b]0;t\x07"
    out(text, BOLD)
    print_table([text], [[text]])
    with StatusLine() as status:
        status.show(text, 0.5)
    assert stream.visible.count(f"{MARKUP}\\x1b]0;t\\x07") >= 4
    assert "50%" in stream.visible and "\x07" not in stream.written
    assert ("\x1b" in stream.written) == is_terminal


def test_progress_of_unknown_length_shows_no_percentage(screen):
    stream = screen(is_terminal=True)
    with StatusLine() as status:
        status.show("Writing code")
    assert "Writing code" in stream.visible and "%" not in stream.visible


def test_a_pipe_gets_plain_whole_lines(screen, monkeypatch):
    stream, code = screen(is_terminal=False, width=20), "if x:\n\ty = " + "1 + " * 30 + "1  "
    monkeypatch.setenv("FORCE_COLOR", "1")
    out(code, BOLD)
    print_table(["name", "n", "note"], [["a name that is longer than the screen", "1,234", ""]], {1})
    assert stream.written.splitlines() == [
        *code.splitlines(),
        "name                                       n  note",
        "a name that is longer than the screen  1,234",
    ]


def test_no_color_leaves_a_terminal_unstyled(screen, monkeypatch):
    stream = screen(is_terminal=True)
    monkeypatch.setenv("NO_COLOR", "1")
    out("Total", BOLD)
    assert stream.written == "Total\n"


@pytest.mark.parametrize("width", [24, 40, 61, 80, 200])
def test_a_wide_table_fits_the_terminal_with_every_number_whole(screen, width):
    stream = screen(is_terminal=True, width=width)
    numbers = [f"{n},234,567,890.25" for n in range(1, 7)]
    note = "销售额 rose from 9,876,543.21 in the spring to 8,765,432.10"
    print_table(["region", "note", *"abcdef", "remark"], [["North", note, *numbers, note]], range(2, 8))
    assert max(map(cell_len, stream.visible.splitlines())) <= max(width, 22)
    assert {*numbers, *note.split()} <= set(stream.visible.split())
    assert all("North" in part for part in stream.visible.split("\n\n") if width > 30)


def test_long_text_is_shortened_but_not_inside_a_number(screen):
    stream = screen(is_terminal=False)
    print_table(["text"], [["x" * 100], ["茶" * 100], ["x" * 54 + " 1,234,567 and more"], ["9" * 70]])
    assert stream.written.splitlines()[1:] == [
        "x" * 59 + "…",
        "茶" * 29 + "…",
        "x" * 54 + " 1,234,567…",
        "9" * 70,
    ]


def test_what_the_encoding_lacks_is_escaped_and_lines_up(screen):
    stream = screen(is_terminal=False, encoding="ascii")
    print_table(["name", "n"], [["茶", "1"]], {1})
    assert stream.written == "name    n\n\\u8336  1\n"
