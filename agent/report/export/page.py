"""A document as one HTML file that needs no network and runs no script."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from agent.report.export.blocks import blocks_of
from agent.report.export.contents import Document
from agent.report.text import printable, to_html

_ROWS = 1000


def write(document: Document, out: Path) -> None:
    templates = Environment(
        loader=PackageLoader("agent.report.export", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"to_html": to_html, "base64": lambda picture: b64encode(picture).decode()}
    page = templates.get_template("page.html.jinja").render(
        document=document, blocks=blocks_of(document, _ROWS)
    )
    out.write_text(printable(page), encoding="utf-8")
