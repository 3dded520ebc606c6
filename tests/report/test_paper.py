"""PDF and Word: text stays text, pages are numbered, and every column is on the page."""

import docx
import pytest
from pypdf import PdfReader

from agent.messages import Language
from agent.report.text import escape

MARKUP = '#read("main.typ") *a* _b_ $c$ @d <e> \\ `f` // g <w:p/> {{h}} &amp;'
WIDE = [
    {"name": f"row {n}", **{f"measure_{at}": 1_000_000 * at + n + 0.25 for at in range(1, 25)}}
    for n in range(60)
]


def text_of(file):
    if file.suffix == ".pdf":
        return "\n".join(page.extract_text() for page in PdfReader(file).pages).replace("\u200b", "")
    return "\n".join(node.text or "" for node in docx.Document(file).element.iter("{*}t"))


@pytest.mark.parametrize("suffix", [".pdf", ".docx"])
def test_the_users_text_stays_text(exported, suffix):
    fields = {
        "doubts": [MARKUP],
        "assumptions": [MARKUP],
        "notes": [MARKUP + "\x00\x0b"],
        "code": f"# {MARKUP}",
    }
    out = exported(suffix, prose=escape(MARKUP), question=MARKUP, result=[{"a": MARKUP, "b": 1}], **fields)
    assert "".join(text_of(out).split()).count("".join(MARKUP.split())) >= 7


@pytest.mark.parametrize("suffix", [".pdf", ".docx"])
def test_chinese_and_the_date(exported, suffix):
    text = text_of(
        exported(suffix, language=Language.ZH, question="各地区销售额", result=[{"地区": "华东", "额": 1}])
    )
    assert "各地区销售额" in text and "华东" in text and "2025年5月2日" in text.replace(" ", "")


def test_a_wide_table_goes_on_below_and_pages_are_numbered(exported):
    pages, ends = PdfReader(exported(".pdf", result=WIDE)).pages, []
    for number, page in enumerate(pages, 1):
        assert f"{number} / {len(pages)}" in page.extract_text(
            visitor_text=lambda t, cm, *_: ends.append(cm[4])
        )
    assert max(ends) < 540
    text = " ".join(page.extract_text() for page in pages)
    assert all(f"{value:,.2f}" in text for value in list(WIDE[-1].values())[1:])

    word = docx.Document(exported(".docx", result=WIDE))
    assert len(word.tables) > 1 and {table.cell(1, 0).text for table in word.tables} == {"row 0"}
    assert max(sum(column.width.pt for column in table.columns) for table in word.tables) <= 483
    assert "PAGE" in word.sections[0].footer._element.xml


def test_csv_has_no_noise_from_binary_arithmetic(exported):
    out = exported(".csv", result=[{"a": 864.8100000000001, "b": 1 / 3}])
    assert out.read_text(encoding="utf-8-sig").split() == ["a,b", "864.81,0.3333333333333333"]
