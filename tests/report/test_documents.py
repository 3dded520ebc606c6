import json
from datetime import date
from decimal import Decimal
from html.parser import HTMLParser

import nbformat
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from nbclient import NotebookClient

from agent.errors import InputError
from agent.messages import Language
from agent.report.export import export, notebook
from agent.report.export.contents import Contents, Document
from agent.report.text import plain
from agent.types import Answer
from sandbox.guest.tables import to_frame

HOSTILE = '<img src="http://127.0.0.1/x"><script>1</script> ![a](http://127.0.0.1/y) | $x$'
EVERYWHERE = {
    "question": HOSTILE,
    "result": {HOSTILE: [{HOSTILE: HOSTILE, "n": 1234.5}]},
    "doubts": [HOSTILE],
    "assumptions": [HOSTILE],
    "notes": [HOSTILE],
    "method": [{"text": HOSTILE}],
    "code": f"# ```\nresult = {HOSTILE!r}",
}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def chart(tmp_path):
    (tmp_path / "chart.png").write_bytes(b"\x89PNG")
    return str(tmp_path / "chart.png")


def test_the_page_is_one_file_that_refers_to_nothing_outside(exported, chart):
    out = exported(".html", prose=f"**Widget** leads. {HOSTILE}", charts=[chart], **EVERYWHERE)
    page = Page(out)
    assert list(out.parent.iterdir()) == [out]
    addresses = [attrs[name] for _, attrs in page.tags for name in ("src", "href") if name in attrs]
    assert addresses == ["data:image/png;base64,iVBORw=="]
    assert "script" not in dict(page.tags)
    assert any("default-src 'none'" in attrs.get("content", "") for _, attrs in page.tags)
    assert page.text.count(HOSTILE) >= 10
    assert "1,234.50" in page.text


def test_a_long_table_says_what_is_left_out_in_the_language_of_the_question(exported, parquet):
    table = parquet({"n": range(1500)})
    page = Page(exported(".html", language=Language.ZH, result=[{"n": 0}], truncated=True, table=table))
    assert "共 1,500 行，仅显示前 1,000 行。" in page.text


def test_markdown_keeps_text_as_text_and_has_its_charts_beside_it(exported, chart):
    out = exported(".md", charts=[chart], **EVERYWHERE)
    text = out.read_text(encoding="utf-8")
    assert f"{HOSTILE}\t1,234.50" in plain(text)
    assert "<" not in text.partition("````python")[0]
    assert "![Chart 1](my%20report_files/chart-1.png)" in text
    assert (out.parent / "my report_files" / "chart-1.png").read_bytes() == b"\x89PNG"


@pytest.mark.parametrize("suffix", [".pdf", ".docx", ".html", ".md", ".ipynb", ".xlsx", ".csv"])
@pytest.mark.parametrize("result", [None, [], {}, 0, "a\nb", [[1, 2], [3]], [{}], {"a": {"b": [{"c": [1]}]}}])
def test_any_result_can_be_exported(exported, suffix, result):
    assert exported(suffix, result=result).stat().st_size


def test_what_cannot_be_exported_is_named(exported, tmp_path):
    with pytest.raises(InputError, match=r"\.html, \.md"):
        exported(".pptx")
    with pytest.raises(InputError, match="status is failed"):
        exported(".html", status="failed")
    answer = Answer(id="r", conversation="c", question="q", status="answered")
    with pytest.raises(InputError, match="Cannot write"):
        export(
            Document.of(Contents(answer, "", None, {}, Language.EN), date.min), tmp_path / "absent" / "a.md"
        )


CODE = """
re = pa = duckdb = None  # names that the set-up must not depend on
totals = df.groupby("city")["price"].sum()
wide = totals.to_frame()
totals.plot.bar()
result = {
    "types": df.dtypes.astype(str).to_dict(),
    "totals": totals.to_dict(),
    "joined": sql('SELECT sum(n * rate) AS s FROM df JOIN "the ""fx"" 表" USING (city)')["s"].item(),
    "frames": sql("SELECT city FROM wide ORDER BY price")["city"].tolist(),
    "names": list(tables),
}
df = df[df["city"] == "Oslo"]
result["narrowed"] = sql("SELECT count(*) AS n FROM df")["n"].item()
"""


@pytest.mark.parametrize("embedded", [True, False])
def test_the_notebook_runs_by_itself_elsewhere(exported, parquet, tmp_path, monkeypatch, embedded):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # importing Streamlit sets it
    if not embedded:
        monkeypatch.setattr(notebook, "EMBEDDED_BYTES", 0)
    sales = {
        "city": ["上海", "Oslo", "上海"],
        "day": [date(2024, 1, 1), None, date(2024, 1, 3)],
        "price": [Decimal("19.50"), Decimal("5.25"), Decimal("0.50")],
        "n": pa.array([1, 2, 3], pa.int8()),
        "paid": [True, None, False],
    }
    tables = {"sales": parquet(sales, "a"), 'the "fx" 表': parquet({"city": ["上海"], "rate": [10]}, "b")}
    types = to_frame(pq.read_table(tables["sales"])).dtypes.astype(str).to_dict()
    out = exported(".ipynb", code=CODE, tables=tables)
    moved = out.parent.rename(tmp_path / "elsewhere")
    for path in tables.values():
        path.unlink()

    book = nbformat.read(moved / out.name, as_version=4)
    nbformat.validate(book)
    book.cells.append(nbformat.v4.new_code_cell("import json; print(json.dumps(result))"))
    NotebookClient(book, timeout=180, startup_timeout=180, resources={"metadata": {"path": moved}}).execute()

    assert json.loads("".join(output.text for output in book.cells[-1].outputs)) == {
        "types": types,
        "totals": {"Oslo": 5.25, "上海": 20.0},
        "joined": 40,
        "frames": ["Oslo", "上海"],
        "names": list(tables),
        "narrowed": 1,
    }
    assert [output.get("text") or "image/png" in output.data for output in book.cells[5].outputs] == [True]
    assert "outside the sandbox" in book.cells[2].source
    assert len(list(moved.iterdir())) == (1 if embedded else 2)
