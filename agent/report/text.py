"""Escapes and sanitizes Markdown, for CommonMark, GitHub's dialect and Streamlit's."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# Terminal escapes, marks that reorder the text around them, and halves of characters.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# Renderers look for bare addresses and :shortcodes: after backslashes are resolved: only a code span holds.
_NEEDS_CODE_SPAN = re.compile(
    r"""((?:(?:https?|ftp)://|www\.)(?:[\w.~:/?#@!$&+,;=%-]*[\w/=])?
        |[\w.+-]{0,64}@[\w-]+(?:\.[\w-]+)+
        |:(?!\d\d:)(?:[\w+/-]+:)+)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_NEEDS_BACKSLASH = re.compile(
    r"[\\`\[\]$~|]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|:(?=[A-Za-z]|\w+\{)|(?<=:):"
)
_OPENS_TAG = re.compile(r"<(?![\s=\d])")
_OPENS_BLOCK = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=>|#{1,6}(?: |$)|[-+](?: |$)|[-=][-= ]*$))")
_HARMLESS_CODE = re.compile(r"[^`|<\[\\$]+")
_EMPHASIS = {"strong": "**", "em": "*"}


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def escape(plain: str) -> str:
    """One line of Markdown that shows `plain` as it is, in a paragraph, a list item or a table cell."""
    return _guard_line(_escape_inline(" ".join(printable(plain).split())))


def sanitize(model_markdown: str) -> str:
    """Keeps paragraphs, lists, emphasis and inline code. Links and images become their text."""
    return _blocks(SyntaxTreeNode(_parser(tables=False).parse(printable(model_markdown))))


def plain(markdown: str) -> str:
    """The words that a reader of the rendered Markdown sees."""
    return _words(SyntaxTreeNode(_parser(tables=True).parse(markdown))).strip()


def to_html(markdown: str) -> str:
    """HTML with no link, image or tag of the author's."""
    return str(_parser(tables=True, links=False).render(markdown))


@cache
def _parser(*, tables: bool, links: bool = True) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False})
    if tables:
        parser.enable("table")
    return parser if links else parser.disable(["link", "image", "autolink", "reference"])


def _escape_inline(text: str) -> str:
    pieces = _NEEDS_CODE_SPAN.split(text)
    pieces[1::2] = [f"`{piece}`" for piece in pieces[1::2]]
    pieces[::2] = [_OPENS_TAG.sub("&lt;", _NEEDS_BACKSLASH.sub(r"\\\g<0>", piece)) for piece in pieces[::2]]
    return _join(pieces)


def _join(pieces: list[str]) -> str:
    """Code spans that touch become one, or their backticks would pair up differently."""
    joined = ""
    for piece in pieces:
        backslashes = len(joined) - 1 - len(joined[:-1].rstrip("\\"))
        touching = piece.startswith("`") and joined.endswith("`") and backslashes % 2 == 0
        joined = joined[:-1] + piece[1:] if touching else joined + piece
    return joined


def _guard_line(line: str) -> str:
    return _OPENS_BLOCK.sub(r"\g<0>\\", line)


def _blocks(parent: SyntaxTreeNode, separator: str = "\n\n") -> str:
    return separator.join(filter(None, map(_block, parent.children)))


def _block(node: SyntaxTreeNode) -> str:
    if node.type in ("paragraph", "heading"):
        return _guard_line(_inline(node).strip())
    if node.type in ("fence", "code_block"):
        return escape(node.content)
    if node.type == "list_item":
        marker = f"{node.info}. " if node.info else "- "
        return marker + _blocks(node, "\n").replace("\n", "\n" + " " * len(marker))
    return _blocks(node, "\n" if node.type.endswith("_list") else "\n\n")


def _inline(node: SyntaxTreeNode) -> str:
    if node.type in _EMPHASIS and (words := _inline_children(node).strip()):
        return _EMPHASIS[node.type] + words + _EMPHASIS[node.type]
    return _inline_children(node)


def _inline_children(parent: SyntaxTreeNode) -> str:
    # Neighbouring text is escaped as a whole: "www" and ".example.com" are harmless only apart.
    pieces, text = [], ""
    for node in parent.children:
        if node.type == "code_inline" and _HARMLESS_CODE.fullmatch(node.content):
            markup = f"`{node.content}`"
        elif node.type in ("inline", *_EMPHASIS):
            markup = _inline(node)
        else:
            text += re.sub(r"\s", " ", printable(_words(node)))
            continue
        pieces += [_escape_inline(text), markup]
        text = ""
    return _join([*pieces, _escape_inline(text)])


def _words(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type in ("text", "text_special", "code_inline", "fence", "code_block"):
        return node.content
    words = [_words(child) for child in node.children]
    if node.type == "list_item":
        return (f"{node.info}. " if node.info else "- ") + "\n".join(words)
    if node.type.endswith("_list") or node.type in ("table", "thead", "tbody"):
        return "\n".join(words)
    return {"root": "\n\n", "blockquote": "\n\n", "tr": "\t"}.get(node.type, "").join(words)
