"""Lays a document out as a list of blocks, which HTML, Markdown, PDF and Word each set in their own way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from agent.messages import Language
from agent.report.export.contents import Contents, Document, Item, ShownTable


@dataclass(frozen=True)
class Block:
    """`text` is safe Markdown in prose, and plain everywhere else. For a list it is the heading."""

    kind: Literal["heading", "appendix", "subheading", "prose", "doubts", "list", "picture", "table", "code"]
    text: str = ""
    lines: Sequence[str] = ()
    picture: bytes = b""
    table: ShownTable | None = None


def blocks_of(document: Document, rows: int) -> list[Block]:
    """All that follows the title and the byline. `rows` is the most that a table shows."""
    say = document.language.say
    blocks = [Block("heading", say("heading.summary")), Block("prose", document.summary)] * bool(
        document.summary
    )
    blocks += _listed("doubts", say("heading.doubts"), document.doubts)
    for item in document.items:
        blocks += [Block("heading", item.title)] * (document.is_report and bool(item.title))
        blocks += finding(item, document.language, rows, document.is_report)
    if document.appendix and document.answers:
        blocks += [Block("appendix", say("heading.appendix"))] * document.is_report
        for item, contents in document.answers:
            blocks += [Block("subheading", item.title)] * document.is_report
            blocks += grounds(contents, item.title, document.is_report)
    return blocks


def finding(item: Item, language: Language, rows: int, in_report: bool = False) -> Iterator[Block]:
    say, contents = language.say, item.contents
    yield Block("prose", item.text)
    if contents:
        yield from _listed("doubts", say("heading.doubts"), contents.answer.doubts)
        yield from _listed("list", say("moved.heading"), item.moved)
        yield from _exhibits(contents, rows) if rows else ()
        aside = _about_the_chat(contents) * in_report
        assumptions = [line for line in contents.answer.assumptions if line not in aside]
        yield from _listed("list", say("heading.assumptions"), assumptions)


def grounds(contents: Contents, title: str = "", in_report: bool = False) -> Iterator[Block]:
    answer, say = contents.answer, contents.language.say
    asked = [answer.question] * (answer.question != title) + _about_the_chat(contents) * in_report
    yield from _listed("list", say("heading.question"), asked if title else [])
    yield from _listed("list", say("heading.method"), [line.text for line in answer.method])
    yield from _listed("list", say("heading.notes"), list(dict.fromkeys(answer.notes)))
    yield Block("code", say("heading.code"), answer.code.strip("\n").splitlines())


def _listed(kind: Literal["doubts", "list"], heading: str, lines: Sequence[str]) -> list[Block]:
    return [Block(kind, heading, lines)] if lines else []


def _about_the_chat(contents: Contents) -> list[str]:
    """That it follows earlier questions, which is nothing to a reader who was not there."""
    start, end = contents.language.say("verdict.follows", questions="\0").split("\0")
    return [line for line in contents.answer.assumptions if line.startswith(start) and line.endswith(end)]


def _exhibits(contents: Contents, rows: int) -> Iterator[Block]:
    """A finding's chart stands with its own table."""
    tables, name = contents.shown_tables(rows), contents.language.say("heading.chart")
    titles = [table.title for table in tables]
    pictures = [
        (part if part in titles else None, Block("picture", f"{name} {number}", picture=picture))
        for number, picture in enumerate(contents.charts(), 1)
        for part in [*contents.chart_parts[number - 1 : number], None][:1]
    ]
    yield from (block for part, block in pictures if part is None)
    for table in tables:
        if title := table.title.replace("_", " "):
            yield Block("subheading", title[0].upper() + title[1:])
        yield from (block for part, block in pictures if part == table.title)
        yield Block("table", table=table)
