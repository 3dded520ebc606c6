from playwright.sync_api import expect

TOTAL = "result = df['revenue'].sum()"
WITHOUT_EAST = "result = df[df['region'] != 'East']['revenue'].sum()"


def test_an_answer_and_a_correction_are_remembered_scored_and_forgotten(app, script, tmp_path):
    (tmp_path / "takings.csv").write_text("region,revenue,till\nNorth,12,a\nEast,30,b\n")
    app.start_with(tmp_path / "takings.csv")
    script.code(TOTAL)
    app.ask("What are the takings?")
    script.code(WITHOUT_EAST)
    turn = app.ask("Takings exclude the East")
    app.click("Keep “Takings exclude the East” as a definition", turn)
    expect(turn).to_contain_text("Kept as a definition")
    app.click("This is right", turn)
    expect(turn).to_contain_text("Confirmed: like questions")
    app.screenshot(tmp_path / "confirmed.png")

    app.click("Remembered")
    script.code(WITHOUT_EAST)
    app.click("Ask the confirmed questions again")
    expect(app.main).to_contain_text("Wrong without a warning: 0 of")
    app.screenshot(tmp_path / "scored.png")
    while (count := app.button("Forget").count()) > 0:
        app.button("Forget").first.click()
        expect(app.button("Forget")).to_have_count(count - 1)
    expect(app.main).to_contain_text("Nothing is remembered")
