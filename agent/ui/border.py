"""What every request passes: other web sites, other accounts and those who have not signed in stay out."""

from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from agent.analyst import LimitError
from agent.hosts import (
    OTHER_ACCOUNT,
    is_from_this_account,
    is_from_this_computer,
    is_loopback,
    is_same_origin,
)
from agent.ui.sessions import SignedOutError, desk_of, is_shared, owner_of
from agent.ui.sign_in import SIGN_IN_PATH, sign_in_page

# Streamlit's front end needs inline styles and scripts, and eval for its charts.
CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
)
OPEN_PATHS = (SIGN_IN_PATH, "/_stcore/health")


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
        if scope["type"] != "lifespan" and (
            refusal := await run_in_threadpool(_refusal, HTTPConnection(scope))
        ):
            app = refusal if scope["type"] == "http" else WebSocketClose(1008)
        await app(scope, receive, send_with_policy)


def _refusal(request: HTTPConnection) -> Response | None:
    if not is_shared():
        # `streamlit run app.py` listens on every interface, so the Host alone does not tell.
        if request.client and is_loopback(request.client.host) and is_from_this_computer(request.headers):
            is_ours = is_from_this_account(request.client, request.scope.get("server"))
            return None if is_ours else PlainTextResponse(OTHER_ACCOUNT, 403)
        return PlainTextResponse("With no users, Abacist answers only its own page, on localhost.", 403)
    if not is_same_origin(request.headers):
        return PlainTextResponse("Abacist answers only its own page. A proxy must pass the Host on.", 403)
    path = request.scope["path"]
    try:
        if path.startswith("/_stcore/upload_file/"):
            desk_of(request.cookies)
        elif path not in OPEN_PATHS:
            owner_of(request.cookies)
    except SignedOutError as error:
        is_page = "text/html" in request.headers.get("accept", "")
        return sign_in_page(request) if is_page else PlainTextResponse(str(error), 401)
    except LimitError as error:
        return PlainTextResponse(str(error), 429)
    return None
