import pytest
from playwright.sync_api import expect

from tests.scripted_model import Error, Hang, ScriptedModel
from tests.ui.driving import AppPage, environment_without_settings, running_app
from tests.ui.script import BY_REGION, BY_REGION_QUESTION, KEY


@pytest.fixture
def restored_model(app):
    yield
    app.click("Settings")
    app.choose("Provider", "As the environment says")
    app.click("Use this model")
    expect(app.sidebar).to_contain_text("scripted at")


@pytest.mark.usefixtures("restored_model")
def test_the_environments_key_reaches_neither_the_page_nor_another_endpoint(app, tmp_path):
    frames = []
    app.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    app.click("Settings")
    with ScriptedModel() as other:
        other.reply("OK", "OK")
        other.models = ["other"]
        app.choose("Provider", "Another")
        app.fill("Base URL", other.base_url)
        app.click("Test it")
        expect(app.main).to_contain_text("answers.")
        assert KEY not in str(other.headers[0])

        app.page.get_by_label("API key", exact=True).fill("sk-typed")
        app.click("Use this model")
        expect(app.sidebar).to_contain_text(other.base_url)
        app.page.reload()
        app.click("Test it")
        expect(app.main).to_contain_text("answers.")
        assert other.headers[1]["Authorization"] == "Bearer sk-typed"
    app.screenshot(tmp_path / "settings.png")
    received = b"".join(frames)
    assert b"Base URL" in received
    assert KEY.encode() not in received
    assert b"sk-typed" not in received


def test_a_model_from_the_servers_list_is_kept_and_its_key_only_if_wished(browser, tmp_path):
    home, saved = tmp_path / "own", tmp_path / "own/config/abacist/model.env"
    with ScriptedModel() as other, browser.new_page() as page:
        other.models = ["first", "second"]
        other.reply(Hang(), Error(401, "No credentials were sent"))
        with running_app(home, environment_without_settings()) as url:
            app = AppPage(page, url).open()
            app.click("Settings")
            app.choose("Provider", "Another")
            app.fill("Base URL", other.base_url)
            app.page.get_by_label("API key", exact=True).fill("sk-typed")
            app.click("List its models")
            page.get_by_role("combobox", name="Model").click()
            page.get_by_role("option", name="second").click()
            app.click("Test it")
            assert other.hanging.wait(30)
            app.screenshot(tmp_path / "testing.png")
            app.click("Stop the test")
            assert other.abandoned.wait(30)
            app.click("Use this model")
            expect(app.sidebar).to_contain_text("second at")
            assert "sk-typed" not in saved.read_text()
        with running_app(home, environment_without_settings()) as url:
            app = AppPage(page, url).open()
            expect(app.sidebar).to_contain_text("second at")
            app.click("Settings")
            app.click("Test it")
            expect(app.main).to_contain_text(
                "Fill in “API key” in the app's Settings. It said: No credentials"
            )
            app.screenshot(tmp_path / "no-key.png")
            app.page.get_by_label("API key", exact=True).fill("sk-kept")
            app.main.get_by_text("Keep the key on this computer").click()
            app.click("Use this model")
            expect(app.main).to_contain_text("Questions now go to second")
            assert "sk-kept" in saved.read_text()


@pytest.mark.usefixtures("restored_model")
def test_the_embedded_model_is_not_downloaded_unasked(app, hub, script, orders, tmp_path):
    app.start_with(orders)
    app.click("Settings")
    expect(app.button("Use this model")).to_be_visible()
    with app.server_frozen():
        app.choose("Provider", "Embedded model, small")
        app.click("Use this model")
    expect(app.sidebar).to_contain_text("embedded")
    app.click("Back to the conversation")
    app.box.fill(BY_REGION_QUESTION)
    app.box.press("Enter")
    expect(app.page.get_by_text("will download")).to_be_visible()
    expect(app.turns).to_have_count(0)
    app.screenshot(tmp_path / "consent.png")
    app.click("Not now")
    expect(app.box).to_have_value(BY_REGION_QUESTION)
    app.settle()
    app.box.press("Enter")

    # The question waits while another model is chosen.
    script.code(BY_REGION)
    app.click("Use another model")
    app.choose("Provider", "As the environment says")
    app.click("Use this model")
    expect(app.sidebar).to_contain_text("scripted at")
    app.click("Back to the conversation")
    expect(app.cells(app.ended(app.turn(0))).filter(has_text="15000")).to_have_count(1)
    assert hub.asked == []

    app.click("Settings")
    app.choose("Provider", "Embedded model, small")
    app.click("Use this model")
    expect(app.sidebar).to_contain_text("embedded")
    app.click("Back to the conversation")
    app.box.fill("Only North")
    app.box.press("Enter")
    app.click("Download and answer")
    expect(app.turn(1).get_by_role("alert")).to_contain_text("Hugging Face refused")
    assert hub.asked


def test_under_strict_privacy_exactly_what_was_sent_is_shown(app, script, orders, tmp_path):
    app.click("Settings")
    app.main.get_by_text("Strict", exact=True).click()
    expect(app.sidebar).to_contain_text("Strict privacy")
    app.start_afresh()
    app.start_with(orders)
    script.code(BY_REGION)
    script.work.append("```sql\nSELECT region, sum(revenue) AS revenue FROM df GROUP BY region\n```")
    turn = app.ask(BY_REGION_QUESTION)
    app.details(turn, "What was sent")
    sent = [message["content"] for request in script.model.requests for message in request["messages"]]
    expect(turn.locator("pre code")).to_have_text(sent)
    assert len(script.model.requests) == 2 and "East" not in str(sent)  # the code and its cross-check
    app.screenshot(tmp_path / "sent.png")

    app.click("Settings")
    app.main.get_by_text("Default", exact=True).click()
    expect(app.sidebar).to_contain_text("a few sample values")
