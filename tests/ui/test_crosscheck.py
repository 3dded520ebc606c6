from playwright.sync_api import expect

from tests.scripted_model import Hang

QUESTION = "What is the total revenue?"
TOTAL = "result = df['revenue'].sum()"
NORTH = "```sql\nSELECT sum(revenue) FROM df WHERE region = 'North'\n```"


def test_the_result_shows_before_it_is_checked_and_then_says_that_it_was(app, script, orders, tmp_path):
    app.start_with(orders)
    script.code(TOTAL)
    script.work.append(Hang())
    turn = app.send(QUESTION)
    expect(turn).to_contain_text("17,300.5")
    expect(turn).to_contain_text("Not yet cross-checked")
    app.click("Stop")
    expect(app.ended(turn)).to_contain_text("Not cross-checked")

    script.code(TOTAL)
    script.work.append("```sql\nSELECT sum(revenue) FROM df\n```")
    expect(app.ask(QUESTION)).to_contain_text("Worked out two ways, with the same result")
    app.screenshot(tmp_path / "agreed.png")


def test_of_two_readings_one_is_picked(app, script, orders, tmp_path):
    app.start_with(orders)
    script.code(TOTAL)
    script.work.extend([NORTH, "1: Every region counts.\n2: Only the North counts."])
    turn = app.ask(QUESTION)
    expect(turn).to_contain_text("Worked out two ways, with different results")
    second = turn.locator("[class*=st-key-reading-]").nth(1)
    expect(second).to_contain_text("Only the North counts.")
    expect(second).to_contain_text("1,500.5")
    app.screenshot(tmp_path / "differed.png")

    app.click("Use this reading", second)
    expect(second).to_contain_text("Your choice")
    expect(app.ended(turn).locator("[class*=st-key-prose]")).to_contain_text("1,500.5")
    expect(turn.get_by_role("alert")).to_have_count(0)
    app.screenshot(tmp_path / "picked.png")
    expect(turn).to_contain_text("Confirmed: like questions")
    app.click("Undo", turn)
    expect(app.button("This is right", turn)).to_be_visible()


def test_words_are_an_answer(app, script, orders, tmp_path):
    app.start_with(orders)
    script.work.append("This file has no costs, so it cannot tell the margin.")
    turn = app.ask("What is our margin?")
    expect(turn).to_contain_text("This file has no costs")
    expect(turn).not_to_contain_text("cross-checked")
    assert len(script.model.requests) == 1
    app.screenshot(tmp_path / "words.png")
