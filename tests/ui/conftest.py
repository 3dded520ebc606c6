import pytest

from tests.models.mock_hub import mock_hub
from tests.scripted_model import ScriptedModel
from tests.suites import need
from tests.ui.driving import (
    VIEWPORT,
    AppPage,
    chromium,
    chromium_path,
    environment_without_settings,
    running_app,
)
from tests.ui.script import KEY, ORDERS, Script


@pytest.fixture(scope="session")
def browser():
    need(chromium_path(), "Chromium")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def served_model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(scope="session")
def app_home(tmp_path_factory):
    return tmp_path_factory.mktemp("app")


@pytest.fixture(scope="session")
def hub():
    with mock_hub({}) as refusing:
        yield refusing


@pytest.fixture(scope="session")
def app_environment(served_model, hub, app_home):
    return environment_without_settings() | {
        "OPENAI_BASE_URL": served_model.base_url,
        "OPENAI_API_KEY": KEY,
        "ABACIST_MODEL": "scripted",
        # The embedded model is never downloaded here, and any try at it stays on loopback.
        "HF_HOME": str(app_home / "hub"),
        "HF_HUB_CACHE": str(app_home / "hub"),
        "HF_ENDPOINT": hub.address,
        "XDG_CACHE_HOME": str(app_home / "cache"),
    }


@pytest.fixture(scope="session")
def app_url(app_home, app_environment):
    with running_app(app_home, app_environment) as url:
        yield url


@pytest.fixture
def script(served_model):
    served_model.requests.clear()
    served_model.headers.clear()
    served_model.hanging.clear()
    served_model.abandoned.clear()
    served_model.respond = written = Script(served_model)
    return written


@pytest.fixture(scope="session")
def tab(browser, app_url):
    """One for all the journeys, since loading the front end costs more than most of them."""
    page, asked = browser.new_context(viewport=VIEWPORT, reduced_motion="reduce").new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.on("websocket", lambda socket: asked.append(socket.url))
    page.on("console", lambda line: asked.append(line.text) if "Security Policy" in line.text else None)
    return AppPage(page, app_url).open(), asked


@pytest.fixture
def app(tab, app_url, app_home, script, tmp_path):
    """Every journey also shows that the page asks no other host for anything, and meets no error of ours."""
    app, asked = tab
    logged = len(_page_failures(app_home))
    if app.page.viewport_size != VIEWPORT:
        app.page.set_viewport_size(VIEWPORT)
        app.page.evaluate("localStorage.clear()")  # where a folded sidebar is remembered
        app.open()
    app.start_afresh()
    yield app
    app.page.screenshot(path=tmp_path / "last.png")
    own = (app_url + "/", app_url.replace("http", "ws") + "/", "data:", "blob:")
    assert [url for url in asked if not url.startswith(own)] == []
    assert _page_failures(app_home)[logged:] == []


def _page_failures(home):
    lines = [line for log in home.glob("*.log") for line in log.read_text().splitlines()]
    return [line for line in lines if "page_failed" in line or "Traceback" in line]


@pytest.fixture
def orders(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(ORDERS)
    return path
