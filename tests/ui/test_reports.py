import re

from playwright.sync_api import expect
from pypdf import PdfReader

from tests.ui.script import BY_REGION, BY_REGION_QUESTION, ORDERS

ODD = 'image <b>"x"\\'
DRAWN = f"""{BY_REGION}.rename(columns={{'region': {ODD!r}}})
chart(result, 'bar', {ODD!r}, 'revenue', title='By region')"""
LARGE = "result = len(df[df['revenue'] > param('at_least', 1000)])"


def test_a_chart_is_live_and_is_changed_with_no_model(app, script, orders, tmp_path):
    app.start_with(orders)
    script.code(DRAWN)
    turn, calls = app.ask(BY_REGION_QUESTION), len(script.model.requests)
    turn.locator(".mark-rect.role-mark path").first.hover()
    expect(app.page.locator("#vg-tooltip-element")).to_contain_text(re.compile(r"image <b>.*East.*15,000"))
    app.page.screenshot(path=tmp_path / "hover.png")

    app.click("Change the chart")
    app.page.get_by_role("combobox", name="Kind").click()
    app.page.get_by_role("option", name="Pie").click()
    app.screenshot(tmp_path / "form.png")
    app.click("Redraw")
    expect(turn.locator(".mark-arc path")).to_have_count(3)
    assert len(script.model.requests) == calls
    app.page.keyboard.press("Escape")


def test_a_table_is_offered_a_chart_and_a_value_is_a_field(app, script, orders, tmp_path):
    app.start_with(orders)
    script.code(BY_REGION)
    turn = app.ask(BY_REGION_QUESTION)
    app.click("Show as a chart")
    expect(turn.locator(".mark-rect.role-mark path")).to_have_count(3)

    script.code(LARGE)
    app.ask("How many orders are over 1000?")
    calls = len(script.model.requests)
    app.fill("at_least", "500")
    app.click("Run with these")
    expect(app.ended(app.turn(2))).to_contain_text("The answer is 3")
    assert len(script.model.requests) == calls
    app.screenshot(tmp_path / "param.png")


def test_a_report_is_built_sent_and_run_on_next_months_file(app, script, orders, tmp_path):
    app.start_with(orders)
    for code, question in (
        (f"# title: Regions\n{BY_REGION}", BY_REGION_QUESTION),
        ("# title: Orders\nresult = len(df)", "How many?"),
    ):
        script.code(code)
        app.details(app.ask(question), "Add to report")
        app.click("Add")
        expect(app.button("Add")).to_have_count(0)
    app.click("Report: My report")
    entries = app.page.locator("[class*=st-key-entry-]")
    app.click("Up", entries.nth(1))
    expect(entries.get_by_label("Heading").first).to_have_value("Orders")
    app.fill("Title", "Sales in April")
    app.click("Add a note")
    app.fill("Note", "Ask #finance first.")
    app.screenshot(tmp_path / "editor.png")
    expect(app.page.get_by_role("textbox", name="Note")).to_have_value("Ask #finance first.")
    text = PdfReader(app.download("PDF").path()).pages[0].extract_text()
    assert re.search(r"(?s)Sales in April.*orders\.csv.*Orders.*Regions.*Ask #finance first", text)

    (tmp_path / "may.csv").write_text(ORDERS.replace("revenue", "net_sales") + "South,50\n")
    app.main.get_by_text("Next edition").click()
    app.upload(tmp_path / "may.csv")
    expect(app.main).to_contain_text("What is “revenue” called now?")
    app.screenshot(tmp_path / "renamed.png")
    app.click("Use it and run again")
    expect(app.main).to_contain_text("South, revenue went from 800 to 850.")
    app.screenshot(tmp_path / "edition.png")
