"""The report as Markdown, with its charts in a folder beside it."""

import re
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from agent.report.compose import compose, headed_list
from agent.report.export.contents import Contents, ShownTable, companion
from agent.report.text import escape, printable

_ROWS = 200
_DISPLAYED_ROWS = 20


def write(contents: Contents, out: Path) -> None:
    links = []
    for number, image in enumerate(contents.charts(), 1):
        path = companion(out, f"chart-{number}.png")
        path.write_bytes(image)
        links.append(f"{quote(path.parent.name)}/{path.name}")
    out.write_text(f"{opening(contents)}\n\n{_body(contents, _ROWS, links)}\n", encoding="utf-8")


def for_display(contents: Contents) -> str:
    """For a notebook's output: no title, the charts inside, and a run of any status."""
    answer = contents.answer
    if answer.status not in ("answered", "doubtful"):
        said = answer.error or (answer.pending.text if answer.pending else "")
        return f"**{escape(answer.status)}**" + f"\n\n{_fenced(said)}" * bool(said)
    if not answer.code:
        return answer.report
    links = [f"data:image/png;base64,{b64encode(image).decode()}" for image in contents.charts()]
    return f"{_lead(contents)}\n\n{_body(contents, _DISPLAYED_ROWS, links)}"


def _body(contents: Contents, rows: int, chart_links: list[str]) -> str:
    say = contents.language.say
    blocks = [
        *(_table(table, say("heading.result")) for table in contents.shown_tables(rows)),
        *(f"![{say('heading.chart')} {number}]({link})" for number, link in enumerate(chart_links, 1)),
        details(contents),
        f"### {say('heading.code')}\n\n{_fenced(contents.answer.code, 'python')}",
    ]
    return "\n\n".join(filter(None, blocks))


def _fenced(text: str, language: str = "") -> str:
    text = printable(text).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def opening(contents: Contents) -> str:
    """The question, the answer, the doubts and the assumptions."""
    title = escape(contents.answer.question) or contents.language.say("heading.result")
    return f"# {title}\n\n{_lead(contents)}"


def _lead(contents: Contents) -> str:
    answer = contents.answer
    return compose(
        contents.language, contents.lead, doubts=answer.doubts, assumptions=answer.assumptions, notes=[]
    )


def details(contents: Contents) -> str:
    answer, language = contents.answer, contents.language
    blocks = [
        headed_list(language.say("heading.method"), [line.text for line in answer.method], repeats=True),
        headed_list(language.say("heading.notes"), answer.notes),
    ]
    return "\n\n".join(filter(None, blocks))


def _table(table: ShownTable, untitled: str) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [line(map(escape, table.columns)), line("--:" if numeric else "---" for numeric in table.numeric)]
    lines += [line(map(escape, row)) for row in table.rows]
    title = f"### {escape(table.title) or untitled}"
    return "\n\n".join(filter(None, [title, "\n".join(lines), table.remark]))
