"""The app once it has users."""

from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from agent.backend import Backend
from agent.settings import Settings
from tests.scripted_model import Hang
from tests.team import servers
from tests.ui.driving import VIEWPORT, AppPage, running_app
from tests.ui.plain_http import UPGRADE, status
from tests.ui.script import BY_REGION, BY_REGION_QUESTION

RATE = 40
pytestmark = pytest.mark.browser  # all in the one worker that has the server


@pytest.fixture(scope="module")
def shop(new_database):
    url, rows = new_database(), "('North', 70), ('West', 4200)"
    servers.run_sql(url, f"CREATE TABLE orders AS SELECT * FROM (VALUES {rows}) t (region, revenue)")
    return url


@pytest.fixture(scope="module")
def server(tmp_path_factory, app_environment, shop):
    """Its URL and its users."""
    home = tmp_path_factory.mktemp("shared")
    environment = app_environment | {
        "ABACIST_SOURCES": f"shop={shop}",
        "ABACIST_MAX_UPLOAD_MB": "1",
        "ABACIST_RUNS_PER_USER": "1",
        "ABACIST_REQUESTS_PER_MINUTE": str(RATE),
    }
    with closing(Backend(Settings(home=home))) as operator:
        operator.users.add("first")
        with running_app(home, environment) as url:
            yield url, operator.users


@pytest.fixture(scope="module")
def page(browser):
    with browser.new_context(viewport=VIEWPORT, reduced_motion="reduce") as context:
        yield context.new_page()


@pytest.fixture
def app(page, server):
    page.goto("about:blank")
    page.context.clear_cookies()
    page.goto(server[0])
    return AppPage(page, server[0])


def signed_in(url, token, **headers):
    client = httpx.Client(base_url=url, trust_env=False, timeout=60)
    return client, client.post("/sign-in?view=saved", data={"token": token}, headers=headers)


def test_nothing_is_served_without_a_token(server):
    url, users = server
    assert status(url, "/_stcore/health", {}) == 200
    assert status(url, "/_stcore/stream", UPGRADE) == 403
    for path in ("/", "/_stcore/metrics", "/_stcore/upload_file/a/b", "/media/a.png", "/download/a.csv"):
        assert status(url, path, {"Cookie": "abacist_session=guessed"}) == 401

    token = users.add("dee")
    assert signed_in(url, "")[1].status_code == 401
    assert signed_in(url, token + "x" * 5000)[1].status_code == 401
    assert signed_in(url, token, origin="http://elsewhere.invalid")[1].status_code == 403
    _, reply = signed_in(url, token, host="team.invalid", origin="https://team.invalid")
    assert reply.headers["location"] == "/?view=saved"
    cookie = reply.headers["set-cookie"]
    assert token not in cookie
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))
    assert status(url, "/_stcore/stream", UPGRADE | {"Cookie": cookie.partition(";")[0]}) == 101


def test_downloads_and_uploads_count_towards_the_rate(server):
    url, users = server
    client, _ = signed_in(url, users.add("eve"))
    replies = (client.get("/download/none.csv").status_code for _ in range(100 * RATE))
    assert next(replies) == 404
    assert 429 in replies
    assert 429 in (client.put("/_stcore/upload_file/a/b").status_code for _ in range(RATE))
    assert signed_in(url, users.add("fay"))[0].get("/download/none.csv").status_code == 404


def test_each_user_sees_only_their_own(app, server, script, orders, tmp_path):
    url, users = server
    ada, bo = users.add("ada"), users.add("bo")
    app.sign_in("abacist_wrong")
    expect(app.page.get_by_role("alert")).to_contain_text("not valid")
    app.page.screenshot(path=tmp_path / "sign-in.png")
    app.sign_in(ada)
    expect(app.main).to_contain_text("Or try a sample")
    expect(app.main).not_to_contain_text("by its path")
    app.start_with(orders)
    script.code(BY_REGION + "\nresult.plot.bar(x='region')")
    turn = app.ask(BY_REGION_QUESTION)
    assert turn.locator("img").get_attribute("src").startswith("data:")  # it has no address to pass on
    app.details(turn, "Export")
    export, conversation = app.download("CSV"), app.page.url
    assert "North,1500.5" in export.path().read_text("utf-8")
    app.screenshot(tmp_path / "signed-in.png")

    [cookie] = (each for each in app.page.context.cookies() if each["name"] == "abacist_session")
    app.click("Sign out")
    expect(app.page.get_by_label("Your token")).to_be_visible()
    assert status(url, "/", {"Cookie": f"abacist_session={cookie['value']}"}) == 401
    app.sign_in(bo)
    expect(app.main).to_contain_text("This conversation is not here")
    assert app.page.url == conversation
    expect(app.sidebar).to_contain_text("Your conversations will be here.")
    assert app.page.request.get(export.url).status == 404
    app.click("Summary")
    expect(app.main).to_contain_text("No question was finished")
    app.click("Settings")
    expect(app.main).to_contain_text("Whoever runs this server chooses the model.")
    expect(app.main.get_by_role("combobox")).to_have_count(0)


def test_signing_out_clears_a_second_tab(app, server):
    url, users = server
    app.sign_in(users.add("gil"))
    expect(app.main).to_contain_text("Or try a sample")
    with app.page.context.new_page() as page:
        second = AppPage(page, url).open(f"{url}/?view=saved")
        expect(second.sidebar).to_contain_text("gil")
        second.settle()
        app.click("Sign out")
        expect(page.get_by_label("Your token")).to_be_visible()


def test_a_database_is_opened_within_limits_until_the_token_is_revoked(
    app, server, shop, script, orders, tmp_path
):
    users = server[1]
    app.sign_in(users.add("cy"))
    large = tmp_path / "large.csv"
    large.write_text("n\n" + "1\n" * (1 << 20))
    expect(app.main).to_contain_text("Or try a sample")
    app.upload(large)
    expect(app.main.get_by_text("must be 1.0MB or smaller")).to_be_attached()

    app.main.get_by_text("Open from a database").click()
    app.fill("Tables", "no_such_table")
    app.click("Fetch")
    expect(app.main.get_by_role("alert").first).to_contain_text("no_such_table")
    expect(app.page.get_by_role("textbox", name="Tables")).to_have_value("no_such_table")
    app.screenshot(tmp_path / "database.png")
    app.fill("Tables", "orders")
    app.fill("Or a query", "SELECT max(revenue) AS most FROM orders")
    app.click("Fetch")
    expect(app.main).to_contain_text("2 tables")
    expect(app.cells(app.main).filter(has_text="4200")).to_have_count(1)

    script.code("result = df['revenue'].sum()")
    app.details(app.ask("What is the total revenue?"), "Save")
    app.click("Save analysis")
    expect(app.main).to_contain_text("Saved as")
    servers.run_sql(shop, "INSERT INTO orders VALUES ('East', 5)")
    app.click("Saved analyses")
    app.click("Run on fresh data")
    expect(app.turn(0)).to_contain_text("4,275")

    script.work.append(Hang())
    expect(app.send(BY_REGION_QUESTION)).to_contain_text("Writing the code")
    app.start_afresh()
    app.start_with(orders)
    app.settle()
    app.box.fill(BY_REGION_QUESTION)
    app.box.press("Enter")
    expect(app.page.get_by_role("alert")).to_contain_text("at once")
    expect(app.box).to_have_value(BY_REGION_QUESTION)

    users.revoke("cy")
    expect(app.page.get_by_label("Your token")).to_be_visible()
