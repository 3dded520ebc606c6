import pytest
from playwright.sync_api import expect

from tests.scripted_model import Hang
from tests.ui.script import BY_REGION, fenced
from tests.workspace.script import grade, plan
from tests.workspace.test_reading_text import reader

REGIONS, REFUNDS = "Which region sold most?", "How many orders were refunds?"
STEPS = {
    REGIONS: f"{BY_REGION}\nresult.plot.bar(x='region', title='Revenue by region')",
    REFUNDS: "result = {'orders': len(df), 'refunds': int((df['revenue'] < 0).sum())}",
}


@pytest.fixture
def thorough(app, orders):
    app.start_with(orders)
    app.page.get_by_role("radio", name="Thorough").click()
    yield
    app.settle()
    app.page.get_by_role("radio", name="Quick").click()  # the server keeps the choice
    app.settle()


def answer_steps(script):
    """By their question, since they run side by side. All else comes from the script's queues."""

    def respond(messages):
        asked = [code for step, code in STEPS.items() if f"Question: {step}" in messages[-1]["content"]]
        return fenced(asked[0]) if asked else script(messages)

    script.model.respond = respond


def fits_a_phone(app, part, path):
    app.page.set_viewport_size({"width": 390, "height": 800})
    app.page.reload()
    expect(part).to_be_visible()
    app.settle()
    part.scroll_into_view_if_needed()
    app.screenshot(path)
    box = part.bounding_box()
    assert box["x"] >= 0 and box["x"] + box["width"] <= 390


@pytest.mark.usefixtures("thorough")
def test_each_finding_has_its_table_and_code_and_one_is_ruled_out(app, script, tmp_path):
    answer_steps(script)
    script.work.extend([plan(parts=[REFUNDS, REGIONS]), plan(findings=[2], ruled_out=[1]), grade(5)])
    script.prose.append("The East brought 15,000. Refunds are ruled out.")
    turn = app.ask("Why is revenue so uneven?")

    expect(turn.locator("[class*=st-key-prose]")).to_contain_text("The East brought 15,000.")
    findings = turn.locator("[class*=st-key-finding-]")
    expect(findings).to_contain_text([REGIONS, f"Ruled out: {REFUNDS}"])
    expect(app.cells(findings.first).first).to_have_text("East")
    expect(findings.first.get_by_role("img", name=f"Chart for: {REGIONS}")).to_be_visible()
    findings.last.get_by_text("Its code and checks").click()
    expect(findings.last.get_by_text("The checks found nothing.")).to_be_visible()
    expect(findings.last.get_by_test_id("stCode")).to_have_text(STEPS[REFUNDS])
    app.screenshot(tmp_path / "findings.png")
    fits_a_phone(app, findings.first, tmp_path / "phone-findings.png")


@pytest.mark.usefixtures("thorough")
def test_an_investigation_is_steered_and_keeps_its_finished_steps(app, script, tmp_path):
    answer_steps(script)
    script.work.extend([plan(parts=[REGIONS]), Hang()])
    turn = app.send("Why is revenue so uneven?")
    assert script.model.hanging.wait(60)
    expect(turn).to_contain_text(REGIONS)

    script.work.extend([plan(parts=[REFUNDS]), plan(findings=[1, 2]), grade(5)])
    before = len(script.model.requests)
    turn.get_by_role("textbox", name="Steer it").fill("Look at refunds")
    app.page.screenshot(path=tmp_path / "steering.png")
    app.button("Steer", turn).click()

    steered = app.ended(app.turn(1))
    expect(steered.locator("[class*=st-key-finding-]")).to_contain_text([REGIONS, REFUNDS])
    assert "Look at refunds" in script.sent(before) and f"Step 1: {REGIONS}" in script.sent(before)
    app.screenshot(tmp_path / "steered.png")


def test_a_cleaned_table_is_kept_and_a_later_question_uses_it(app, script, tmp_path):
    (tmp_path / "leads.csv").write_text("id,country\n1,France\n2,Frnace\n3,Spain\n3,Spain\n")
    app.start_with(tmp_path / "leads.csv")
    script.code("result = df.drop_duplicates().replace({'Frnace': 'France'})")
    turn = app.ask("Clean this file")
    expect(turn).to_contain_text("4 rows became 3; dropped: 1")
    expect(turn).to_contain_text("'Frnace' → 'France'")

    app.details(turn, "Keep as a table")
    app.fill("Name of the table", "clean")
    app.screenshot(tmp_path / "keep.png")
    app.click("Keep", turn)
    expect(app.main).to_contain_text("2 tables")

    script.code("result = tables['clean'].groupby('country', as_index=False).size()")
    later = app.ask("How many leads has each country?")
    expect(app.cells(later)).to_have_text(["France", "2", "Spain", "1"])
    expect(later).to_contain_text("clean is the table that was kept from “Clean this file”")
    app.screenshot(tmp_path / "kept.png")
    fits_a_phone(app, later, tmp_path / "phone-kept.png")


def test_reading_waits_at_its_cost_and_a_corrected_label_is_counted(app, script, tmp_path):
    texts = [f"It is {'too slow' if n % 3 else 'far too dear'} for us number {n}" for n in range(180)]
    (tmp_path / "survey.csv").write_text("id,comment\n" + "".join(f"{n},{t}\n" for n, t in enumerate(texts)))
    app.start_with(tmp_path / "survey.csv")
    script.model.respond = lambda sent: script(sent) or reader(sent)
    turn = app.send("What are the themes?")
    expect(turn).to_contain_text("all 180 different values")
    assert len(script.model.requests) == 1
    app.screenshot(tmp_path / "cost.png")

    app.click("Go on")
    expect(turn).to_contain_text("model-labelled")
    expect(app.ended(turn)).to_contain_text("120")

    app.main.get_by_text("2 tables").click()
    app.choose("Table", "comment_labels")
    app.settle()
    grid = app.main.get_by_test_id("stDataFrame").first
    expect(app.cells(grid).first).to_have_text("Price")
    grid.dblclick(position={"x": 60, "y": 52})
    editor = app.page.locator("#portal textarea")
    editor.fill("Speed")
    editor.press("Enter")
    expect(app.button("Save corrections")).to_be_enabled()
    app.screenshot(tmp_path / "labels.png")
    app.click("Save corrections")

    app.click("Run again", turn)
    again = app.ended(app.turn(1))
    expect(again).to_contain_text("Corrected by you: 1")
    expect(again).to_contain_text("121")
    app.screenshot(tmp_path / "corrected.png")
    fits_a_phone(app, again, tmp_path / "phone-corrected.png")
