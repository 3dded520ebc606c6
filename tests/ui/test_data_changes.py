from playwright.sync_api import expect

from tests.ui.script import ORDERS

DATES = "day,amount\n01/03/2024,1001\n02/03/2024,20.5\n03/04/2024,300\n03/05/2024,4000\n"
MARCH = "result = df[df['day'].dt.month == 3]['amount'].sum()"


def test_a_reading_is_settled_with_one_click_on_a_laptop_and_a_phone(app, script, tmp_path):
    (tmp_path / "sales.csv").write_text(DATES)
    app.page.set_viewport_size({"width": 1280, "height": 800})
    app.start_with(tmp_path / "sales.csv")
    expect(app.box).to_be_focused()
    expect(app.cells(app.main).first).to_be_attached()
    app.screenshot(tmp_path / "laptop-data.png")

    script.code(MARCH)
    turn = app.ask("What was March's total?")
    expect(turn.get_by_role("alert")).to_contain_text("The file can be read in two ways")
    expect(app.box).to_be_focused()
    app.screenshot(tmp_path / "laptop-doubt.png")
    app.page.set_viewport_size({"width": 390, "height": 800})
    app.page.reload()
    expect(turn).to_contain_text("Which did you mean?")
    app.screenshot(tmp_path / "phone-doubt.png")
    follows = app.page.get_by_role("combobox", name="Follows")
    expect(follows).to_be_in_viewport(ratio=1)
    assert follows.bounding_box()["width"] >= 70  # enough for "Follows #1"
    assert app.page.get_by_test_id("stBottomBlockContainer").bounding_box()["height"] <= 100

    app.click("Use this reading", turn.locator("[class*=st-key-reading-]").filter(has_text="1,021.5"))
    settled = app.ended(app.turn(1))
    expect(settled).to_contain_text("1,021.5")
    expect(settled.get_by_role("alert")).to_have_count(0)
    expect(turn).to_contain_text("On earlier data")
    app.screenshot(tmp_path / "phone-settled.png")

    app.page.get_by_test_id("stExpandSidebarButton").click()
    app.click("Summary")
    expect(app.sidebar).to_have_attribute("data-collapsed", "true")


def test_a_replaced_file_is_told_marks_the_answer_and_a_file_is_removed(app, script, orders, tmp_path):
    app.start_with(orders)
    script.code("result = tables['orders']['revenue'].sum()")
    first = app.ask("What is the total revenue?")

    orders.write_text(ORDERS + "West,700\n")
    (tmp_path / "staff.csv").write_text("name,age\nAda,36\n")
    (tmp_path / "empty.csv").write_text("")
    app.main.get_by_text("orders.csv · 4 rows").click()
    app.tab("Files")
    app.upload(orders, tmp_path / "empty.csv", tmp_path / "staff.csv")
    expect(app.main).to_contain_text("Replaced orders.csv")
    expect(app.main).to_contain_text("Not added")
    expect(first).to_contain_text("On earlier data")
    app.tab("Files")
    app.screenshot(tmp_path / "replaced.png")

    app.button("Remove").nth(1).click()
    expect(app.main).to_contain_text("orders.csv · 5 rows")
    app.click("Run again")
    expect(app.ended(app.turn(1))).to_contain_text("18,000.5")


def test_rows_are_left_out_and_restored_in_the_sheet_as_it_was_saved(app, script, tmp_path):
    (tmp_path / "shops.csv").write_text("April sales\nshop,n\nAnn,10.5\nTest,99\nBo,20.25\nTotal,129.75\n")
    app.page.set_viewport_size({"width": 1280, "height": 800})
    app.start_with(tmp_path / "shops.csv")
    app.main.get_by_text("As saved").click()

    def pick(line, action, rows):
        expect(app.button(action)).to_be_disabled()
        expect(app.cells(app.main).filter(has_text="April sales")).to_be_attached()
        grid = app.main.get_by_test_id("stDataFrame")
        grid.scroll_into_view_if_needed()
        grid.click(position={"x": 18, "y": 35 * line + 18}, delay=50)
        expect(app.button(action)).to_be_enabled()
        app.screenshot(tmp_path / f"saved-{line}.png")
        app.click(action)
        expect(app.main).to_contain_text(f"shops.csv · {rows} rows")

    pick(4, "Leave out", 2)
    pick(6, "Restore", 3)
    pick(3, "Use as the header", 2)
    app.page.set_viewport_size({"width": 390, "height": 800})
    app.screenshot(tmp_path / "saved-phone.png")
    app.page.set_viewport_size({"width": 1280, "height": 800})
    app.click("Undo my choices")
    expect(app.main).to_contain_text("shops.csv · 3 rows")
    script.code("result = df['n'].sum()")
    expect(app.ask("What is the total?")).to_contain_text("129.75")
