"""What the API and the app both know of who is calling."""

from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit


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


def address(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
