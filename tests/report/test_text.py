import random
import re

import pytest
from markdown_it import MarkdownIt

from agent.report.text import escape, plain, sanitize

PERMISSIVE = MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"])
PIECES = [
    *"\\`*_[]()<>!$~|&#:-+=.@ \n\t1a中",
    *["**", "```", "<b>", "<!--", "&amp;", "&#60;", "![a](x)", "[a]: x", "http://", "www.", "a.co", "1. "],
    *[":red[a]", ":smile:", "::", "&#10;", "&#96;", "> ", "---"],
]


def texts():
    chance = random.Random(7)
    return ["".join(chance.choices(PIECES, k=chance.randint(1, 9))) for _ in range(2500)]


def tags(markdown):
    return set(re.findall(r"<([^\s>/]+)", PERMISSIVE.render(markdown)))


def live_syntax(markdown):
    """What GitHub's or Streamlit's extensions would act on, outside code spans."""
    outside = re.sub(r"`[^`]+`", " ", re.sub(r"\\[\\`$\[]", " ", markdown))
    return re.findall(r"[$\[]|(?<!\\):[a-z]|http\\?://|www\.|:smile\\?:", outside)


def test_escaped_text_renders_as_itself():
    for text in texts():
        markdown = escape(text)
        assert plain(markdown) == " ".join(text.split()), text
        assert tags(markdown) <= {"p", "code"}, text
        assert not live_syntax(markdown), text


def test_sanitized_text_has_only_harmless_markup():
    for text in texts():
        markdown = sanitize(text)
        assert tags(markdown) <= {"p", "code", "em", "strong", "ul", "ol", "li", "hr"}, text
        assert not live_syntax(markdown), text


@pytest.mark.parametrize(
    "text",
    [
        "1,234.50 (up 5%), -3.2!",
        "2024-03-05 10:30:00",
        "unit_price * 2 > 5 & n < 3",
        "销售额：35.6万。",
        "#1: R&D",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert escape(text) == sanitize(text) == text


def test_prose_keeps_its_emphasis_and_lists_and_loses_links_and_images():
    prose = "# Sales\n\n**A** [leads](http://127.0.0.1) ![x](http://127.0.0.1/y).\n\n2. `b`\n3. *c*"
    assert sanitize(prose) == "Sales\n\n**A** leads x.\n\n2. `b`\n3. *c*"


def test_terminal_escapes_and_reordering_marks_are_dropped():
    assert escape("a\x1b]0;b\x07\u202ec") == r"a\]0;bc"
    assert "\x1b" not in sanitize("a&#27;b")
