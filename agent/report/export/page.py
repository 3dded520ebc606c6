"""The report as one HTML file that needs no network and runs no script."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from agent.report.export.contents import Contents
from agent.report.text import printable, to_html

_ROWS = 1000


def write(contents: Contents, out: Path) -> None:
    templates = Environment(
        loader=PackageLoader("agent.report.export", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html.jinja").render(
        answer=contents.answer,
        language=contents.language,
        lead=to_html(contents.lead),
        tables=contents.shown_tables(_ROWS),
        charts=[b64encode(image).decode() for image in contents.charts()],
        inputs=list(contents.inputs),
    )
    out.write_text(printable(page), encoding="utf-8")
