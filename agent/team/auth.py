"""The one check on who is calling, which every request to the app or the API passes first."""

import os
import platform
import struct
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from agent.hosts import is_loopback

_OTHER_COMPUTER = (
    "With no users, Abacist answers only its own page and programs on this computer, on localhost."
)
_OTHER_ACCOUNT = "With no users, Abacist answers only the account that started it. See `abacist user add`."
_SOCKET_TABLES = (Path("/proc/self/net/tcp"), Path("/proc/self/net/tcp6"))
_LOOKS = 3  # the kernel's list can skip a line while other sockets come and go


@dataclass(frozen=True)
class AuthMiddleware:
    """With no users, only this account on this computer is let in. With users, `identify` decides."""

    app: ASGIApp
    is_shared: Callable[[], bool]
    identify: Callable[[HTTPConnection], None]  # raises to keep the caller out
    refuse: Callable[[HTTPConnection, Exception], Response]
    headers: Mapping[str, str]  # for every response
    open_paths: Collection[str] = ()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self.headers)
            await send(message)

        app = self.app
        is_guarded = scope["type"] != "lifespan" and scope["path"] not in self.open_paths
        if is_guarded and (refusal := await run_in_threadpool(self._refusal, HTTPConnection(scope))):
            app = refusal if scope["type"] == "http" else WebSocketClose(1008)
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        try:
            if self.is_shared():
                self.identify(request)
            elif not _is_from_this_computer(request):
                raise HTTPException(403, _OTHER_COMPUTER)
            elif not is_from_this_account(request.client, request.scope.get("server")):
                raise HTTPException(403, _OTHER_ACCOUNT)
        except Exception as error:
            return self.refuse(request, error)
        return None


def _is_from_this_computer(request: HTTPConnection) -> bool:
    """A page whose name was rebound to this computer still sends its own name as the Host."""
    headers = request.headers
    try:
        named = urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return False
    proxied = any(name in headers for name in ("forwarded", "x-forwarded-for", "x-real-ip"))
    # `streamlit run app.py` listens on every interface, so the Host alone does not tell.
    is_near = request.client is not None and is_loopback(request.client.host)
    return is_near and is_loopback(named) and is_same_origin(headers) and not proxied


def is_same_origin(headers: Mapping[str, str]) -> bool:
    """False for a request that another site's page had the browser make."""
    try:
        return "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")
    except ValueError:
        return False


def is_from_this_account(client: Sequence[Any] | None, server: Sequence[Any] | None) -> bool:
    """Whether the other end of a loopback connection is ours or root's. Only Linux tells: elsewhere it is."""
    if sys.platform != "linux" or not client or not server:
        return True
    try:
        ends = [(ip_address(host), port) for host, port in (client, server)]
    except ValueError:  # a call within this process
        return True
    for _ in range(_LOOKS):
        for account in _accounts_holding(ends):
            return account in (os.geteuid(), 0)
    return "microsoft" in platform.release().lower()  # WSL may list no socket for a browser on Windows


def _accounts_holding(ends: list[tuple[IPv4Address | IPv6Address, int]]) -> Iterator[int]:
    for table, version in zip(_SOCKET_TABLES, (4, 6), strict=True):
        wanted = [_as_listed(host, port, version) for host, port in ends]
        with suppress(OSError), table.open() as lines:
            for fields in map(str.split, lines):
                # A socket that was closed has no inode, and is listed as root's.
                if fields[1:3] == wanted and fields[9] != "0":
                    yield int(fields[7])


def _as_listed(host: IPv4Address | IPv6Address, port: int, version: int) -> str:
    """Either end may hold an IPv4 connection in an IPv6 socket."""
    packed = (getattr(host, "ipv4_mapped", None) or host).packed
    if version == 6 and len(packed) == 4:
        packed = bytes(10) + b"\xff\xff" + packed
    return "".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", packed)) + f":{port:04X}"
