"""A document as Markdown, with its charts in a folder beside it."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from urllib.parse import quote

from agent.report.compose import doubts_box, headed_list
from agent.report.export.blocks import Block, blocks_of, finding, grounds
from agent.report.export.contents import Contents, Document, Item, ShownTable, companion
from agent.report.text import escape, printable

_ROWS = 200
_DISPLAYED_ROWS = 20


def write(document: Document, out: Path) -> None:
    numbers = count(1)

    def beside(picture: bytes) -> str:
        path = companion(out, f"chart-{next(numbers)}.png")
        path.write_bytes(picture)
        return f"{quote(path.parent.name)}/{path.name}"

    body = as_markdown(blocks_of(document, _ROWS), beside)
    out.write_text(f"{opening(document)}\n\n{body}\n", encoding="utf-8")


def for_display(contents: Contents) -> str:
    """For a notebook's output: no title, the charts inside, and a run of any status."""
    answer = contents.answer
    if answer.status not in ("answered", "doubtful"):
        said = answer.error or (answer.pending.text if answer.pending else "")
        return f"**{escape(answer.status)}**" + f"\n\n{_fenced(said)}" * bool(said)
    if not answer.code:
        return answer.report
    shown = finding(Item("", contents.lead, contents), contents.language, _DISPLAYED_ROWS)
    return as_markdown([*shown, *grounds(contents)])


def opening(document: Document) -> str:
    return f"# {escape(document.title)}\n\n{escape(document.byline)}"


def _inline(picture: bytes) -> str:
    return f"data:image/png;base64,{b64encode(picture).decode()}"


def as_markdown(blocks: Iterable[Block], link: Callable[[bytes], str] = _inline) -> str:
    return "\n\n".join(filter(None, (_block(block, link) for block in blocks)))


def _block(block: Block, link: Callable[[bytes], str]) -> str:
    match block.kind:
        case "heading" | "appendix":
            return f"## {escape(block.text)}"
        case "subheading":
            return f"### {escape(block.text)}"
        case "doubts":
            return doubts_box(block.text, block.lines)
        case "list":
            return headed_list(block.text, block.lines, repeats=True)
        case "picture":
            return f"![{block.text}]({link(block.picture)})"
        case "code":
            return f"### {block.text}\n\n" + _fenced("\n".join(block.lines), "python")
    return _table(block.table) if block.table else block.text.strip()


def _fenced(text: str, language: str = "") -> str:
    text = printable(text).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _table(table: ShownTable) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [line(map(escape, table.columns)), line("--:" if numeric else "---" for numeric in table.numeric)]
    lines += [line(map(escape, row)) for row in table.rows]
    return "\n\n".join(filter(None, ["\n".join(lines), table.remark]))
