from playwright.sync_api import expect

from tests.scripted_model import Error, Hang
from tests.ui.driving import AppPage
from tests.ui.script import BY_REGION, BY_REGION_QUESTION

FIRST_QUESTION = "Show last quarter's sales trend and the three best-selling products"
LAST_QUARTER = """\
# Last quarter is October to December 2025
quarter = df[(df['date'] >= '2025-10-01') & (df['date'] <= '2025-12-31')]
trend = quarter.groupby(quarter['date'].dt.strftime('%Y-%m'))['revenue'].sum()
top = quarter.groupby('product')['revenue'].sum().nlargest(3)
trend.plot(marker='o', title='Revenue by month')
result = {'monthly revenue': trend, 'best-selling products': top}"""


def test_a_sample_is_asked_about_and_the_answer_explained(app, script, tmp_path):
    app.screenshot(tmp_path / "start.png")
    app.pick_sample("Coffee shop sales")
    expect(app.main).to_contain_text("3,951 rows, 9 columns")
    expect(app.cells(app.main).first).to_be_attached()
    app.screenshot(tmp_path / "data.png")

    script.code(LAST_QUARTER.replace("['revenue']", "['takings']", 1), LAST_QUARTER)
    script.prose.append(Hang("House Blend Coffee sold best, with 9,251.86. Then"))
    app.click(FIRST_QUESTION)
    turn = app.turn(0)
    # The prose is still on its way, and the result and its first sentence are there already.
    expect(turn).to_contain_text("House Blend Coffee sold best, with 9,251.86.")
    expect(turn).to_contain_text("Writing the report")
    expect(app.cells(turn).filter(has_text="Espresso Beans")).to_have_count(1)
    expect(turn.locator("img")).to_be_visible()
    app.page.screenshot(path=tmp_path / "live.png")
    app.click("Stop")
    app.ended(turn)
    expect(turn).to_contain_text("House Blend Coffee sold best, with 9,251.86.")
    expect(turn).to_contain_text("Last quarter is October to December 2025")
    app.screenshot(tmp_path / "answer.png")

    turn.get_by_text("See these rows").first.click()
    expect(app.cells(turn).filter(has_text="2025-10-01").first).to_be_attached()
    app.details(turn, "Code")
    expect(turn).to_contain_text("takings")
    expect(turn.locator("code.language-diff")).to_contain_text("+trend = ")
    expect(turn.locator("code.language-diff")).to_be_in_viewport()
    app.screenshot(tmp_path / "code.png")
    app.details(turn, "Trace")
    expect(turn).to_contain_text("generate → execute → validate → generate")
    app.screenshot(tmp_path / "trace.png")

    app.details(turn, "Trace")
    app.page.emulate_media(color_scheme="dark")
    expect(app.page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(18, 23, 28)")
    turn.get_by_text(FIRST_QUESTION).scroll_into_view_if_needed()
    app.screenshot(tmp_path / "dark.png")
    app.page.emulate_media(color_scheme="light")


def test_a_run_outlives_clicks_and_its_tab_and_stop_ends_it(app, script, orders):
    app.start_with(orders)
    script.work.append(Hang())
    second = AppPage(app.page.context.new_page(), app.url).open(app.page.url)
    expect(second.send(BY_REGION_QUESTION)).to_contain_text("Writing the code")
    assert script.model.hanging.wait(60)
    second.page.close()

    expect(app.turn(0)).to_contain_text("Writing the code")
    expect(app.box).to_be_disabled()
    app.click("Settings")
    app.click("Back to the conversation")
    expect(app.turn(0)).to_contain_text("Writing the code")
    assert len(script.model.requests) == 1
    assert not script.model.abandoned.is_set()
    app.click("Stop")
    assert script.model.abandoned.wait(60)

    script.code("import time\ntime.sleep(3600)\n" + BY_REGION)
    app.click("Resume")
    expect(app.turn(0)).to_contain_text("Running the code in the sandbox")
    app.click("Stop")
    # Had the sandbox's deadline ended it, there would be a failed attempt and another request.
    expect(app.ended(app.turn(0))).to_contain_text("Stopped.")
    assert len(script.model.requests) == 2


def test_failures_and_doubts_are_told_in_words(app, script, orders, tmp_path):
    app.start_with(orders)
    script.work.append(Error(401, "Incorrect API key provided"))
    turn = app.ask("Plot the total revenue for each region as a bar chart")
    expect(turn.get_by_role("alert")).to_contain_text("key")
    app.screenshot(tmp_path / "no-model.png")

    script.code(*(f"result = df['missing {number}'].sum()" for number in range(3)))
    app.click("Try again")
    expect(turn).to_contain_text("No answer was found in 3 attempts")
    app.screenshot(tmp_path / "failed.png")

    app.details(turn, "Edit")
    app.fill("Code to run", BY_REGION + "\nplt.subplots()")
    app.click("Run this code")
    edited = app.ended(app.turn(1))
    expect(edited).to_contain_text("your edit of the code of #1")
    expect(edited.get_by_role("alert")).to_contain_text("Check before you rely on this")
    expect(edited.get_by_role("alert")).to_contain_text("chart")
    app.screenshot(tmp_path / "doubt.png")

    app.click("Summary")
    expect(app.main).to_contain_text("Attempts per question")
    expect(app.main.get_by_test_id("stVegaLiteChart").locator("svg, canvas").first).to_be_visible()
    app.screenshot(tmp_path / "summary.png")


def test_text_stays_text(app, script, tmp_path):
    markup = f"![i]({app.url}/i.png) <b>b</b> $x$ **s** :red[r]"
    path = tmp_path / "[a](b) $x$ :red[r].csv"
    path.write_text(f"{markup},revenue\n{markup},1\nplain,2\n")
    app.start_with(path)
    expect(app.main.get_by_role("heading", name=path.name)).to_be_visible()
    expect(app.main.get_by_role("button", name="<b>b</b> $x$ **s** :red[r]").first).to_be_visible()

    script.code(f"raise ValueError({markup!r})")
    script.code("result = {df.columns[0]: df.iloc[0, 0], 'revenue': df['revenue'].sum()}")
    script.prose.append(f"The revenue is 3. ![i]({app.url}/i.png) It is <b>3</b>, or $3$.")
    turn = app.ask(f"Total revenue, and the first {markup}?")
    expect(turn).to_contain_text("<b>b</b> $x$ **s** :red[r]?")
    expect(turn).to_contain_text("The revenue is 3.")
    app.details(turn, "Code")
    expect(turn.get_by_role("alert")).to_contain_text("<b>b</b> $x$ **s** :red[r]")
    app.screenshot(tmp_path / "text.png")
    rendered = app.page.locator("img, b, .katex, .stMarkdownColoredText, a[href]:not([href^='#'])")
    expect(rendered).to_have_count(0)


def test_chinese(app, script, tmp_path):
    app.pick_sample("茶叶销售")
    monthly = "result = df.groupby(df['日期'].dt.strftime('%Y-%m'))['销售额'].sum()"
    script.code(monthly + "\nresult.plot(title='每月销售额')")
    script.prose.append("2025-01 的销售额为 23,697。")
    app.click("画出每月销售额的趋势")
    turn = app.ended(app.turn(0))
    expect(turn.locator("img")).to_be_visible()
    expect(turn.locator("[class*=st-key-prose]")).to_contain_text("2025-01 的销售额为 23,697。")
    app.screenshot(tmp_path / "chinese.png")
