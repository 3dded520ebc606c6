"""A document as a Word file, in Word's own styles, so that it can be edited further."""

import io
import re
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from agent.messages import clipped
from agent.report.export import paper
from agent.report.export.blocks import Block
from agent.report.export.contents import Document
from agent.report.text import printable

_NOT_XML = re.compile("[\x0b\x0c\ufffe\uffff]")
_INK, _ACCENT, _SOFT = "1B2426", "0F766E", "5A686B"
# Each style's size, colour, and the space before and after it.
_STYLES = {
    "Normal": (10.5, _INK, 0, 6),
    "Title": (20, _INK, 0, 4),
    "Heading 1": (13, _ACCENT, 18, 4),
    "Heading 2": (10.5, _INK, 12, 4),
    "Aside": (8.5, _SOFT, 0, 2),
    "Aside Heading": (8.5, _SOFT, 8, 2),
    "Doubt": (9.5, _INK, 0, 0),
    "Code": (7.5, _INK, 0, 0),
    "Cell": (9, _INK, 2, 2),
}


def write(document: Document, out: Path) -> None:
    file = docx.Document()
    _set_up(file, document)
    file.add_paragraph(_text(document.title), "Title")
    file.add_paragraph(_text(document.byline), "Aside").paragraph_format.space_after = Pt(12)
    for block in paper.blocks_on_paper(document):
        _add(file, block)
    file.save(str(out))


def _text(text: str) -> str:
    return _NOT_XML.sub(" ", printable(text))


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def _shading(colour: str) -> Any:
    return _element("shd", val="clear", color="auto", fill=colour.lstrip("#"))


def _set_up(file: Any, document: Document) -> None:
    page, about = file.sections[0], file.core_properties
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    about.title, about.author, about.comments = clipped(_text(document.title), 255), "", ""
    east_asian = "Yu Gothic" if document.language == "ja" else "Microsoft YaHei"
    for name, (size, colour, before, after) in _STYLES.items():
        style = (
            file.styles[name] if name in file.styles else file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        )
        if fill := {"Doubt": "FFF7E8", "Code": "F4F7F6"}.get(name):
            style.element.get_or_add_pPr().append(_shading(fill))
        style.font.size, style.font.color.rgb = Pt(size), RGBColor.from_string(colour)
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.1 if name == "Normal" else 1
        style.element.get_or_add_rPr().get_or_add_rFonts().attrib.clear()  # the theme's fonts would win
        style.font.name = "Consolas" if name == "Code" else "Calibri"
        style.element.rPr.rFonts.set(qn("w:eastAsia"), east_asian)
    heading = file.styles["Aside Heading"]
    heading.font.bold = heading.paragraph_format.keep_with_next = True
    footer = page.footer.paragraphs[0]
    footer.style, footer.alignment = "Aside", WD_ALIGN_PARAGRAPH.RIGHT
    footer._p.append(_element("fldSimple", instr="PAGE"))
    footer.add_run(" / ")
    footer._p.append(_element("fldSimple", instr="NUMPAGES"))


def _add(file: Any, block: Block) -> None:
    text = _text(block.text)
    match block.kind:
        case "heading" | "appendix" | "subheading":
            heading = file.add_heading(text, 2 if block.kind == "subheading" else 1)
            heading.paragraph_format.page_break_before = block.kind == "appendix"
        case "prose":
            for each in paper.paragraphs(block.text):
                paragraph = _item(file, "Normal", each.marker, each.depth)
                paragraph.paragraph_format.keep_with_next = len(text) < 600 or None  # with its chart
                for run in each.runs:
                    added = paragraph.add_run(_text(run.text))
                    added.bold, added.italic = run.bold or None, run.italic or None
        case "doubts":
            heading = file.add_paragraph(style="Doubt")
            heading.add_run(text).bold = heading.paragraph_format.keep_with_next = True
            for line in block.lines:
                (last := _item(file, "Doubt", "•", 1)).add_run(_text(line))
            last.paragraph_format.space_after = Pt(8)
        case "list":
            file.add_paragraph(text, "Aside Heading")
            for line in block.lines:
                _item(file, "Aside", "•", 1).add_run(_text(line))
        case "code":
            file.add_paragraph(text, "Aside Heading")
            file.add_paragraph(_text("\n".join(block.lines)), "Code")
        case "picture":
            file.add_picture(io.BytesIO(block.picture), width=Pt(paper.picture_width(block.picture)))
    if block.table:
        for band in paper.bands(block.table):
            _add_table(file, band)
            file.add_paragraph(block.table.remark, "Aside")  # Word joins two tables that touch


def _item(file: Any, style: str, marker: str, depth: int) -> Any:
    paragraph = file.add_paragraph(f"{marker}\t" if marker else "", style)
    if depth:
        paragraph.paragraph_format.left_indent = Pt(14 * depth)
        paragraph.paragraph_format.first_line_indent = Pt(-14 if marker else 0)
    return paragraph


def _add_table(file: Any, band: paper.Band) -> None:
    table = file.add_table(0, len(band.widths))
    table.autofit = False
    lines, margins = _element("tblBorders"), _element("tblCellMar")
    lines.extend(_element(side, val="single", sz="4", color="DDE3E3") for side in ("bottom", "insideH"))
    margins.extend(_element(side, w=str(10 * paper.CELL_PADDING), type="dxa") for side in ("left", "right"))
    layout = table._tbl.tblPr.find(qn("w:tblLayout"))  # Word insists on their order
    layout.addprevious(lines)
    layout.addnext(margins)
    for column, width in zip(table.columns, band.widths, strict=True):
        column.width = Pt(width)
    header = [{"text": name, "fill": "F4F7F6", "color": None, "bold": True} for name in band.header]
    style = file.styles["Cell"].style_id
    for place, cells in enumerate([header, *band.rows]):
        row = table.add_row()
        row._tr.get_or_add_trPr().extend(map(_element, ["cantSplit", *["tblHeader"] * (place == 0)]))
        for target, cell, numeric in zip(row.cells, cells, band.numeric, strict=True):
            paragraph = target.paragraphs[0]
            paragraph._p.style = style  # by name, each cell would search all the styles
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if numeric else None
            if place < len(band.rows) and (place < 2 or len(band.rows) <= 12):
                paragraph.paragraph_format.keep_with_next = True
            font = paragraph.add_run(_text(cell["text"])).font
            font.size, font.bold = Pt(band.size), cell["bold"] or None
            if cell["color"]:
                font.color.rgb = RGBColor.from_string(cell["color"][1:].upper())
            if cell["fill"]:
                target._tc.get_or_add_tcPr().append(_shading(cell["fill"]))
