import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.ui.script import BY_REGION, BY_REGION_QUESTION


@pytest.fixture
def restored_options(app):
    """The server keeps them, so a test that failed halfway would leave them to the next."""
    yield
    app.settle()
    review = app.page.get_by_role("switch", name="Review code first")
    if review.is_checked():
        app.page.get_by_text("Review code first").click()
    expect(review).not_to_be_checked()
    app.page.get_by_role("radio", name="Quick").click()
    app.settle()


@pytest.mark.usefixtures("restored_options")
def test_code_is_reviewed_before_it_runs(app, script, orders, tmp_path):
    app.start_with(orders)
    app.page.get_by_text("Review code first").click()
    script.code("result = df.groupby('region')['revenue'].mean()", BY_REGION.replace("sum", "total"))
    turn = app.ask(BY_REGION_QUESTION)
    expect(turn).to_contain_text("This code has not run")
    app.page.reload()
    expect(turn).to_contain_text("mean()")
    expect(app.page.get_by_role("switch", name="Review code first")).to_be_checked()
    app.screenshot(tmp_path / "review.png")

    app.tab("Reject")
    app.fill("What should change?", "Add them up")
    app.click("Reject and rewrite")
    expect(turn).to_contain_text("total()")
    assert "Add them up" in script.sent()

    script.code(BY_REGION.replace("sum", "max"))
    app.click("Approve and run")
    expect(turn).to_contain_text("The attempt before it was not good enough")
    app.tab("Edit")
    app.fill("Code to run", BY_REGION)
    app.screenshot(tmp_path / "edit.png")
    app.click("Run this code")
    expect(app.cells(turn).filter(has_text="1500.5")).to_have_count(1)
    app.ended(turn)


@pytest.mark.usefixtures("restored_options")
def test_thorough_effort_asks_back(app, script, orders, tmp_path):
    app.start_with(orders)
    app.page.get_by_role("radio", name="Thorough").click()
    plan = {"goal": "Profit by region", "assumptions": []}
    script.work.append(json.dumps(plan | {"question_back": "This file has no cost column. Use revenue?"}))
    turn = app.ask("Which region makes the most profit?")
    expect(turn).to_contain_text("This file has no cost column. Use revenue?")
    app.screenshot(tmp_path / "question.png")

    script.work.append(json.dumps(plan | {"assumptions": ["Revenue stands for profit."]}))
    script.code("result = df.groupby('region')['revenue'].sum().idxmax()")
    script.work.append(json.dumps({"grade": 5, "feedback": ""}))
    app.fill("Your reply", "Yes, use revenue")
    app.click("Reply")
    expect(turn).to_contain_text("Revenue stands for profit.")
    expect(turn.locator("[class*=st-key-prose]")).to_contain_text("East")
    app.ended(turn)
    app.screenshot(tmp_path / "scalar.png")


def test_an_answer_is_followed_up_branched_and_revised(app, script, orders, tmp_path):
    app.start_with(orders)
    script.code(BY_REGION)
    first = app.ask(BY_REGION_QUESTION)

    script.prose.append("East leads with 15,000.")
    app.details(first, "Revise")
    app.fill("How should the report change?", "Shorter, for the board")
    app.click("Revise the report")
    expect(first).to_contain_text("East leads with 15,000.")
    app.ended(first)

    script.prose.extend(["East leads with 20,000."] * 2)
    app.details(first, "Revise")
    app.fill("How should the report change?", "Round it up")
    app.click("Revise the report")
    expect(first).to_contain_text("The report is as it was")
    app.ended(first)

    script.code("result = df[df['region'] == 'North']['revenue'].sum()")
    asked = len(script.model.requests)
    follow_up = app.ask("Only North")
    expect(follow_up).to_contain_text("follows #1")
    expect(follow_up.locator("[class*=st-key-prose]")).to_be_in_viewport()
    app.screenshot(tmp_path / "follow-up.png")
    assert BY_REGION in script.sent(asked)

    script.code("result = len(df)")
    asked = len(script.model.requests)
    with app.server_frozen():
        app.choose("Follows", "Start afresh")
        app.box.fill("How many rows are there?")
        app.box.press("Enter")
    expect(app.ended(app.turn(2))).not_to_contain_text("follows")
    assert "Only North" not in script.sent(asked)

    app.details(first, "Branch")
    app.fill("What should be different? (optional)", "Leave out East")
    app.screenshot(tmp_path / "branch.png")
    script.code("result = df[df['region'] != 'East'].groupby('region')['revenue'].sum()")
    app.click("Start a branch")
    branch = app.ended(app.turn(3))
    expect(branch).to_contain_text("a branch of #1")
    expect(branch).to_contain_text("You added: “Leave out East”")
    expect(branch.locator("[class*=st-key-prose]")).not_to_contain_text("East")
    expect(first).to_contain_text("East leads with 15,000.")


def test_an_answer_is_exported_saved_and_replayed(app, script, orders, tmp_path):
    app.start_with(orders)
    script.code(BY_REGION + "\nresult.plot.bar(x='region')")
    script.prose.append("East leads with 15,000.")
    turn = app.ask(BY_REGION_QUESTION)

    def download(label, suffix):
        file = app.download(label)
        assert file.suggested_filename == f"what-is-the-total-revenue-for-each-region{suffix}"
        return file.path()

    app.details(turn, "Export")
    assert "East leads with 15,000." in download("Web page", ".html").read_text("utf-8")
    assert "North,1500.5" in download("CSV", ".csv").read_text("utf-8")
    with zipfile.ZipFile(download("Markdown", ".zip")) as bundle:
        assert {"md", "png"} <= {name.rpartition(".")[2] for name in bundle.namelist()}
    app.screenshot(tmp_path / "export.png")

    app.details(turn, "Save")
    app.fill("Name of the analysis", "Weekly *regions*")
    app.click("Save analysis")
    expect(turn).to_contain_text("Saved as “Weekly *regions*”")

    app.click("Saved analyses")
    expect(app.page.get_by_role("combobox", name="Analysis")).to_have_value("Weekly *regions*")
    app.screenshot(tmp_path / "saved.png")
    next_week = tmp_path / "week 2.csv"
    next_week.write_text("region,revenue\nNorth,70\nWest,4200\n")
    asked = len(script.model.requests)
    app.upload(next_week)
    replayed = app.ended(app.turn(0))
    expect(app.cells(replayed)).to_have_text(["North", "70", "West", "4200"])
    expect(replayed).not_to_contain_text("15,000")
    assert len(script.model.requests) == asked


def test_a_conversation_is_renamed_found_and_deleted(app, app_home, tmp_path):
    path = tmp_path / "private.csv"
    path.write_text("name,salary\nonly-in-this-upload,1\n")
    app.start_with(path)
    app.click("Rename")
    app.fill("Title", "Payroll for March")
    app.click("Save title")
    expect(app.main.get_by_role("heading", name="Payroll for March")).to_be_visible()

    app.start_afresh()
    search = app.sidebar.get_by_role("textbox")
    search.fill("no such words")
    expect(app.sidebar).to_contain_text("No title, file or question holds that.")
    search.fill("payroll")
    app.click("Payroll for March", app.sidebar)
    search.fill("")
    app.click("Delete")
    app.click("Delete conversation")
    expect(app.main).to_contain_text("Or try a sample")
    assert not [kept for kept in (app_home / "uploads").iterdir() if b"only-in-this" in kept.read_bytes()]
    app.page.go_back()
    expect(app.main).to_contain_text("This conversation is not here")
