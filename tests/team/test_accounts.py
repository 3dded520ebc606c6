"""With no users, the API and the app are private to the account that started them."""

import os
import socket
import sys

import pytest

from agent.team.auth import is_from_this_account
from tests.team import servers
from tests.ui.driving import running_app
from tests.ui.plain_http import UPGRADE, status

NOBODY = 65534
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whose a socket is")


def socket_of(account):
    if os.geteuid() != 0:
        pytest.skip("only root can open a socket as another account")
    os.seteuid(account)
    try:
        return socket.socket()
    finally:
        os.seteuid(0)


@pytest.mark.parametrize(
    ("start", "requests"),
    [
        (servers.api, [("/v1/conversations", {}, 200)]),
        (running_app, [("/", {}, 200), ("/_stcore/stream", UPGRADE, 101), ("/download/a.csv", {}, 404)]),
    ],
)
def test_another_account_is_refused(tmp_path, start, requests):
    strangers = [socket_of(NOBODY) for _ in requests]
    with start(tmp_path, dict(os.environ)) as url:
        for stranger, (path, headers, served) in zip(strangers, requests, strict=True):
            assert status(url, path, headers) == served
            assert status(url, path, headers, stranger) == 403


@pytest.mark.parametrize(
    ("listening", "calling"), [("127.0.0.1", "127.0.0.1"), ("::1", "::1"), ("127.0.0.1", "::ffff:127.0.0.1")]
)
def test_the_owner_is_known_until_the_socket_is_closed(listening, calling):
    try:
        server = socket.create_server((listening, 0), family=socket.getaddrinfo(listening, 0)[0][0])
        client = socket.create_connection((calling, server.getsockname()[1]))
    except OSError:
        pytest.skip("this machine has no IPv6")
    with server, client, server.accept()[0] as accepted:
        ends = accepted.getpeername()[:2], accepted.getsockname()[:2]
        assert is_from_this_account(*ends)
        client.close()
        assert not is_from_this_account(*ends)


def test_an_owner_who_is_not_root_is_known(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server, socket_of(NOBODY) as client:
        client.connect(server.getsockname())
        monkeypatch.setattr(os, "geteuid", lambda: NOBODY)
        assert is_from_this_account(client.getsockname(), server.getsockname())
