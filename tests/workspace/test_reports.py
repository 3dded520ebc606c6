"""Reports of several answers, their charts, and their next editions."""

import json
from pathlib import Path

import nbformat
import openpyxl
import pytest
from nbclient import NotebookClient

from agent import InputError
from agent.cli.main import main
from agent.report.charts.pictures import description_of
from sandbox.contract import ChartForm
from tests.workspace.script import fenced, sent

APRIL = "month,shop,revenue\n2025-03,North,100\n2025-03,South,250\n2025-04,North,140\n2025-04,South,310\n"
MAY = f"{APRIL}2025-05,North,475\n2025-05,South,20\n"
MONTHLY = """# title: Revenue by month
result = df.groupby('month', as_index=False)['revenue'].sum()
chart(result, 'line', 'month', 'revenue', title='Revenue')"""
SHOPS = (
    "result = df[df['month'] == param('month', '2025-04')].groupby('shop', as_index=False)['revenue'].sum()"
)


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def answers(analyst, model, file):
    model.reply(
        fenced(MONTHLY), "Revenue reached 450 in 2025-04.", fenced(SHOPS), "South sold 310 that month."
    )
    first = analyst.ask("How did it go?", file("april.csv", APRIL))
    return first, analyst.ask("now by shop", follows=first.id)


@pytest.fixture
def monthly(analyst, answers):
    analyst.report("monthly", [answer.id for answer in answers], title="Monthly sales")
    return "monthly"


@pytest.fixture
def as_text(analyst, tmp_path):
    def export(name):
        analyst.export(name, tmp_path / "out.md")
        return (tmp_path / "out.md").read_text()

    return export


def test_a_report_has_a_title_its_sources_and_a_title_for_each_answer(analyst, answers, monthly, as_text):
    body, appendix = as_text(monthly).split("## Appendix")
    headings = [line for line in body.splitlines() if line.startswith(("# ", "## "))]
    assert headings == ["# Monthly sales", "## Revenue by month", "## Revenue by shop"]
    assert "Data: april.csv" in body and "South sold 310" in body and "![Chart 1]" in body
    assert "follows on" not in body and "follows on" in appendix and "groupby" in appendix
    analyst.report(monthly, [answers[1].id], appendix=False)
    assert as_text(monthly).startswith("# Monthly sales") and "groupby" not in as_text(monthly)


def test_a_title_that_guesses_a_figure_is_not_used(analyst, model, file, as_text):
    model.reply(fenced("# title: Up 12%\nresult = len(df)"))
    answer = analyst.ask("How many rows?", file("april.csv", APRIL), report=False)
    assert as_text(answer.id).startswith("# How many rows?") and answer.assumptions == []


def test_asking_drafts_it_and_computes_nothing(analyst, model, answers, as_text):
    outline = json.dumps({"title": "Spring sales", "answers": [2, 1]})
    model.reply("REPORT:", outline, "Revenue reached 450 in 2025-04. It will be 777 soon.", "")
    events = []
    drafted = analyst.ask("one report for my boss", follows=answers[1].id, on_event=events.append)
    assert drafted.status == "answered" and "Spring sales" in drafted.assumptions[-1]
    assert "execute" not in {event.step for event in events}
    text = as_text("Spring sales")
    assert text == as_text(drafted.id) and "777" not in text
    assert text.index("## Summary\n\nRevenue reached 450") < text.index("by shop") < text.index("by month")


def test_under_strict_it_is_drafted_with_no_value_sent(answers, model, as_text, monkeypatch):
    monkeypatch.setenv("ABACIST_PRIVACY", "strict")
    model.requests.clear()
    model.reply("REPORT:", '{"title": "Spring", "answers": [1, 2]}')
    assert main(["ask", "one report", "--continue", answers[1].id]) == 0
    assert not any(
        value in sent(request) for request in model.requests for value in ("South", "450", "by month")
    )
    assert "## Summary" not in as_text("Spring")


def test_an_edition_has_none_of_the_old_words_and_says_what_moved(
    analyst, workspace, model, monthly, file, as_text
):
    key = workspace.reports.get(monthly).entries[0].key
    workspace.reports.edit_entry(monthly, key, title="Trend", text="A *fine* April")
    workspace.reports.edit(monthly, summary="April was fine.")
    assert r"A \*fine\* April" in as_text(monthly)
    model.requests.clear()

    edition = analyst.replay(monthly, file("may.csv", MAY), values={"month": "2025-05"})

    assert (edition.id, edition.status, model.requests) == ("monthly – may.csv", "answered", [])
    text = as_text(edition.id)
    assert "fine" not in text and "South sold" not in text and "Data: may.csv" in text
    assert "## Trend\n\nIn 2025-05, revenue was 495, against 450 in 2025-04." in text
    assert "New: 2025-05." in text and "North, revenue went from 140 to 475." in text
    assert edition.result["Revenue by shop (month: 2025-05)"][0] == {"shop": "North", "revenue": 475}
    assert [each.title for each in workspace.conversations.search("monthly may")] == [edition.id]

    again = analyst.replay(monthly, file("may.csv", MAY), values={"month": "2025-05"})
    assert again.id == "monthly – may.csv (2)" and again.report.count("Nothing has changed.") == 2


def test_a_period_that_is_not_set_is_a_doubt_and_an_unknown_one_is_refused(analyst, monthly, file):
    assert "2025-04" in analyst.replay(monthly, file("may.csv", MAY)).doubts[0]
    with pytest.raises(InputError, match=r"no value named 'year'\. It has: month"):
        analyst.replay(monthly, file("may.csv", MAY), values={"year": 2025})


def test_on_request_the_model_writes_an_edition_afresh(analyst, model, monthly, file):
    model.reply("It rose to 495 in 2025-05.", "North sold 475.", "In all, 495 in 2025-05.")
    edition = analyst.replay(monthly, file("may.csv", MAY), values={"month": "2025-05"}, rewrite=True)
    assert all(words in edition.report for words in ("It rose to 495", "North sold 475", "In all, 495"))
    assert "South sold" not in sent(model.requests[-2])


def test_a_renamed_column_is_mended_once_and_other_capitals_need_no_mending(monthly, file, tmp_path, capsys):
    new = str(file("may.csv", MAY.replace("revenue", "net_sales").replace("shop", "Shop")))
    replay = ["replay", monthly, new, "--set", "month=2025-05", "--out", str(out := tmp_path / "may.pdf")]
    assert main(replay) == 1 and not out.exists()
    said = capsys.readouterr().err
    assert (
        "'revenue' of april is missing" in said
        and "--rename revenue=net_sales" in said
        and "KeyError" not in said
    )
    assert main([*replay, "--rename", "revenue=sales"]) == 2
    assert main([*replay, "--rename", "revenue=net_sales"]) == 0
    capsys.readouterr()
    assert main([*replay, "--json"]) == 0 and out.read_bytes().startswith(b"%PDF")
    edition = json.loads(capsys.readouterr().out)
    assert (edition["status"], edition["result"]["Revenue by month"][-1]["revenue"]) == ("answered", 495)


def test_deleting_a_conversation_takes_its_figures_out_of_a_report(
    analyst, workspace, answers, monthly, file, tmp_path
):
    workspace.reports.edit(monthly, summary="South made 31337.")
    workspace.conversations.delete(answers[0].conversation)
    home = workspace.runs._services.files.home
    assert not any(b"31337" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    with pytest.raises(InputError, match="deleted with its conversation"):
        analyst.export(monthly, tmp_path / "a.pdf")
    assert "In 2025-05" in analyst.replay(monthly, file("may.csv", MAY)).report


def test_a_chart_is_redrawn_with_no_model_and_stays_so_in_a_replay(analyst, workspace, answers, file):
    form = ChartForm(kind="bar", x="month", y=["revenue"], palette="Warm")
    workspace.runs.reform_chart(answers[0].id, 0, form)
    [picture] = map(Path, analyst.replay(answers[0].id, file("may.csv", MAY)).charts)
    chart = description_of(picture)
    assert (chart.kind, chart.palette, chart.columns["revenue"]) == ("bar", "Warm", [350, 450, 495])
    assert picture.read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="must hold numbers"):
        workspace.runs.reform_chart(answers[0].id, 0, ChartForm(kind="bar", x="revenue", y=["month"]))


def test_a_workbook_keeps_highlights_and_formats(analyst, file, tmp_path):
    code = "result = df.style.map(lambda n: 'color: red' * (n > 300), subset='revenue')"
    code += ".format({'revenue': '${:,.2f}'})"
    answer = analyst.execute(code, file("april.csv", APRIL))
    analyst.export(answer.id, tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["C"][1:]
    assert [cell.value for cell in cells if cell.font.color.rgb == "FFFF0000"] == [310]
    assert {cell.number_format for cell in cells} == {r"\$#,##0.00"}


def test_the_notebook_of_an_edition_runs(analyst, monthly, file, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    edition = analyst.replay(monthly, file("may.csv", MAY), values={"month": "2025-05"})
    analyst.export(edition.id, tmp_path / "a.ipynb")
    book = nbformat.read(tmp_path / "a.ipynb", as_version=4)
    book.cells.append(nbformat.v4.new_code_cell("print(result['revenue'].tolist())"))
    NotebookClient(book, timeout=180, startup_timeout=180).execute()
    assert book.cells[-1].outputs[0].text == "[475, 20]\n"


def test_a_file_that_is_not_given_again_is_the_last_editions_with_a_doubt(analyst, file):
    files = [file("april.csv", APRIL), file("towns.csv", "shop,town\nNorth,Oslo\nSouth,Rome\n")]
    joined = analyst.execute(
        "result = df.merge(tables['towns']).groupby('town')['revenue'].sum().to_dict()", files
    )
    analyst.report("towns", [joined.id, analyst.execute("result = len(df)", files[0]).id])
    edition = analyst.replay("towns", file("may.csv", MAY))
    assert list(edition.result.values()) == [{"Oslo": 715, "Rome": 580}, 6]
    assert [doubt.endswith("for towns.csv, so the last edition's is used.") for doubt in edition.doubts] == [
        True
    ]


def test_words_for_the_old_value_are_not_shown_over_the_new(analyst, workspace, model, file, as_text):
    april = analyst.execute("result = df[df['month'] == param('month', '2025-04')]", file("april.csv", APRIL))
    analyst.keep(april.id, "chosen")
    code = "# April is a whole month.\nresult = tables['chosen'][['shop', 'revenue']]\n"
    model.reply(fenced(f"{code}chart(result, 'bar', 'shop', 'revenue', title='April 2025')"))
    answer = analyst.ask("Revenue by shop in April", follows=april.id, report=False)
    analyst.report("monthly", [answer.id], title="Sales in April", appendix=False)
    workspace.reports.edit_entry(
        "monthly", workspace.reports.get("monthly").entries[0].key, title="South: 310"
    )

    edition = analyst.replay("monthly", file("may.csv", MAY), values={"month": "2025-05"})
    text = as_text(edition.id)
    assert "April" not in text and "## Revenue by shop (month: 2025-05)" in text and "month is set to" in text
    assert description_of(Path(edition.charts[0])).title == ""
    assert "2025-05" in analyst.replay(edition.id, file("june.csv", MAY)).doubts[0]


def test_a_hidden_column_is_not_in_the_result(analyst, file):
    code = "result = df.style.hide(['shop'], axis=1).hide([0]).highlight_max(subset='revenue')"
    assert analyst.execute(code, file("april.csv", APRIL)).result[0] == {"month": "2025-03", "revenue": 250}


def test_the_method_and_the_checks_see_the_value_of_a_param(analyst, answers, file):
    replayed = analyst.replay(answers[1].id, file("may.csv", MAY), values={"month": "2025-05"})
    for answer, month in ((answers[1], "2025-04"), (replayed, "2025-05")):
        assert any(f"month is '{month}'" in line.text for line in answer.method)
    assert analyst.replay(answers[1].id, file("may.csv", MAY), values={"month": "2025-13"}).doubts
