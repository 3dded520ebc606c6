"""The report as Markdown, with its charts in a folder beside it."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from agent.report.compose import compose, headed_list
from agent.report.export.contents import Contents, ShownTable, companion
from agent.report.text import escape, printable

_ROWS = 200


def write(contents: Contents, out: Path) -> None:
    language, code = contents.language, printable(contents.answer.code).strip("\n")
    blocks = [
        opening(contents),
        *(_table(table, language.say("heading.result")) for table in contents.shown_tables(_ROWS)),
    ]
    for number, image in enumerate(contents.charts(), 1):
        path = companion(out, f"chart-{number}.png")
        path.write_bytes(image)
        blocks.append(f"![{language.say('heading.chart')} {number}]({quote(path.parent.name)}/{path.name})")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    blocks += [details(contents), f"### {language.say('heading.code')}\n\n{fence}python\n{code}\n{fence}"]
    out.write_text("\n\n".join(filter(None, blocks)) + "\n", encoding="utf-8")


def opening(contents: Contents) -> str:
    """The question, the answer, the doubts and the assumptions."""
    answer = contents.answer
    lead = compose(
        contents.language, contents.lead, doubts=answer.doubts, assumptions=answer.assumptions, notes=[]
    )
    return f"# {escape(answer.question) or contents.language.say('heading.result')}\n\n{lead}"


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
