import socket

import pytest

from agent.errors import SetupError
from agent.ui import launch
from tests.ui.plain_http import UPGRADE, status


@pytest.mark.parametrize(("path", "headers", "served"), [("/", {}, 200), ("/_stcore/stream", UPGRADE, 101)])
def test_only_its_own_page_is_served(app_url, path, headers, served):
    assert status(app_url, path, headers | {"Origin": app_url}) == served
    assert status(app_url, path, headers | {"X-Forwarded-For": "127.0.0.2"}) == 403
    assert status(app_url, path, headers | {"Host": "rebound.invalid"}) == 403
    assert status(app_url, path, headers | {"Origin": "http://elsewhere.invalid"}) == 403
    assert status(app_url, path, headers | {"Origin": "http://127.0.0.1:1"}) == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "shared.invalid"])
def test_with_no_user_a_host_that_others_could_reach_is_refused(host):
    with pytest.raises(SetupError, match="no sign-in"):
        launch.launch(host, None, False)


def test_a_taken_port_is_passed_over_only_if_it_is_the_default(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SetupError, match=f"port {port}"):
            launch.launch("127.0.0.1", port, False)
        monkeypatch.setattr(launch, "DEFAULT_PORT", port)
        assert launch.free_port("127.0.0.1", None) > port
