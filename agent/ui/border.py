"""Keeps other web sites out of the app, and the app's page away from other web sites."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Streamlit's front end needs inline styles and scripts, and eval for its charts.
CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def from_own_page(host: str, origin: str | None) -> bool:
    """A page whose name was rebound to this computer still sends its own name as the Host."""
    try:
        named = urlsplit(f"//{host}").hostname or ""
        return is_loopback(named) and (origin is None or urlsplit(origin).netloc == host)
    except ValueError:
        return False


@dataclass(frozen=True)
class Border:
    """Streamlit's own allow-list covers only its WebSocket, and a strange Origin has it look up our IP."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = CONTENT_POLICY
            await send(message)

        app = self.app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            if not from_own_page(headers.get("host", ""), headers.get("origin")):
                refusal = PlainTextResponse("Abacist answers only its own page, on localhost.", 403)
                app = refusal if scope["type"] == "http" else WebSocketClose(1008)
        await app(scope, receive, send_with_policy)
