"""Requests to the app with no browser."""

import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


def status(url, path, headers, client=None):
    """`client` is a socket to send it from."""
    connection = HTTPConnection(urlsplit(url).netloc)
    with client or socket.socket() as connection.sock:
        connection.sock.settimeout(60)
        connection.sock.connect((connection.host, connection.port))
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
