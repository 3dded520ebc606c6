"""What the API and the app both know of who is calling."""

import os
import platform
import struct
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

OTHER_ACCOUNT = "With no users, Abacist answers only the account that started it. See `abacist user add`."
_SOCKET_TABLES = (Path("/proc/self/net/tcp"), Path("/proc/self/net/tcp6"))
_LOOKS = 3  # the kernel's list can skip a line while other sockets come and go


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_same_origin(headers: Mapping[str, str]) -> bool:
    """False for a request that another site's page had the browser make."""
    try:
        return "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")
    except ValueError:
        return False


def is_from_this_computer(headers: Mapping[str, str]) -> bool:
    """A page whose name was rebound to this computer still sends its own name as the Host."""
    try:
        named = urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return False
    proxied = any(name in headers for name in ("forwarded", "x-forwarded-for", "x-real-ip"))
    return is_loopback(named) and is_same_origin(headers) and not proxied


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


def address(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
