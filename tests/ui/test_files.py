from playwright.sync_api import expect

from tests.ui.script import BY_REGION, BY_REGION_QUESTION


def test_the_reading_is_told_and_can_be_overruled(app, tmp_path):
    path = tmp_path / "export.csv"
    path.write_text("day;code;amount\n03/04/2024;17;1,5\n05/06/2024;18;2,5\n07/08/2024;19;3,0\n")
    app.start_with(path)
    expect(app.main).to_contain_text("How it was read")
    expect(app.cells(app.main).filter(has_text="2024-04-03")).to_have_count(1)
    app.screenshot(tmp_path / "notes.png")

    app.tab("Change the reading")
    app.choose("Date order", "Month first")
    app.choose("Columns whose type to set", "code")
    app.choose("Type of code", "Text")
    app.screenshot(tmp_path / "overrides.png")
    app.click("Read again")
    expect(app.cells(app.main).filter(has_text="2024-03-04")).to_have_count(1)
    app.tab("Columns")
    expect(app.cells(app.main).filter(has_text="Text")).to_have_count(1)
    app.screenshot(tmp_path / "columns.png")


def test_a_file_that_cannot_be_read_can_be_tried_again(app, tmp_path):
    path = tmp_path / "one line.csv"
    path.write_text("North,South\n")
    app.upload(path)
    expect(app.main.get_by_role("alert")).to_contain_text("one line.csv")
    app.main.get_by_text("Say how to read it").click()
    app.page.get_by_role("spinbutton", name="Header row").fill("0")
    app.screenshot(tmp_path / "unread.png")
    app.click("Try again")
    expect(app.main).to_contain_text("1 row, 2 columns")


def test_a_path_is_opened_terms_defined_and_a_file_added(app, script, tmp_path):
    # Columns of its own, since definitions are remembered for every table that has the same.
    orders = tmp_path / "orders.csv"
    orders.write_text("region,revenue,units\nNorth,10,1\nSouth,25,2\nEast,40,3\nEast,5,1\n")
    app.main.get_by_text("Open a large file by its path").click()
    app.fill("Path of a file on this computer", f'"{orders}"')
    app.click("Open")
    app.tab("Definitions")
    app.fill("Your terms, one a line", "Revenue is net of refunds")
    app.tab("Columns")
    app.tab("Definitions")
    app.choose("Columns to describe", "region")
    app.fill("Meaning of region", "where the buyer lives")
    app.click("Save definitions")
    expect(app.main).to_contain_text("Saved.")
    app.screenshot(tmp_path / "definitions.png")

    managers = tmp_path / "managers.csv"
    managers.write_text("region,manager\nNorth,Ada\nSouth,Bo\nEast,Cy\n")
    app.tab("Files")
    app.upload(managers)
    expect(app.main).to_contain_text("orders.csv, managers.csv · 2 tables")

    script.code(BY_REGION)
    expect(app.ask(BY_REGION_QUESTION)).to_contain_text("Revenue is net of refunds")
    for told in ("Revenue is net of refunds", "where the buyer lives", "managers"):
        assert told in script.sent(0)
