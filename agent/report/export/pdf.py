"""A document as PDF. Typst gets every text as data in JSON, so none of it can be read as markup."""

import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from agent.report.export import paper
from agent.report.export.blocks import Block
from agent.report.export.contents import Document
from agent.report.fonts import CJK_FAMILY, cjk_folder
from agent.report.text import printable


def write(document: Document, out: Path) -> None:
    with TemporaryDirectory(dir=out.parent) as root:
        blocks = [
            _data(block, Path(root, f"{n}.png")) for n, block in enumerate(paper.blocks_on_paper(document))
        ]
        whole = {"title": document.title, "byline": document.byline, "language": document.language}
        whole["cjk"] = CJK_FAMILY.replace("SC", "JP") if document.language == "ja" else CJK_FAMILY
        Path(root, "document.json").write_text(json.dumps(_printable(whole | {"blocks": blocks})))
        main = Path(root, "main.typ")
        main.write_bytes(files("agent.report.export").joinpath("document.typ").read_bytes())
        out.write_bytes(typst.compile(str(main), root=root, font_paths=[cjk_folder()]))


def _data(block: Block, picture: Path) -> dict[str, Any]:
    data: dict[str, Any] = {"kind": block.kind, "text": block.text, "lines": list(block.lines)}
    if block.kind == "prose":
        data["paragraphs"] = [asdict(each) for each in paper.paragraphs(block.text)]
    elif block.kind == "picture":
        picture.write_bytes(block.picture)
        data |= {"file": picture.name, "width": paper.picture_width(block.picture)}
    elif block.table:
        data |= {"bands": [asdict(band) for band in paper.bands(block.table)], "text": block.table.remark}
    return data


def _printable(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _printable(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(_printable, data))
    return printable(data) if isinstance(data, str) else data
