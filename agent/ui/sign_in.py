"""Signing in. The form is plain HTML, so that nothing of Streamlit's is reached without a token."""

from importlib.resources import files
from urllib.parse import parse_qs

from jinja2 import Template
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response

from agent.errors import LimitError
from agent.team.auth import AuthMiddleware, is_same_origin
from agent.ui.sessions import COOKIE, LIFETIME_S, SignedOutError, is_shared, owner_of, sign_in, workspace_of
from agent.ui.theme import COLOURS, ICON

SIGN_IN_PATH = "/sign-in"
LONGEST_FORM = 4096
# Streamlit's front end needs inline styles and scripts, and eval for its charts.
CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
)


def sign_in_page(request: HTTPConnection, *, refused: bool = False) -> Response:
    """The query goes with the form, so that a link to a conversation still leads there."""
    template = Template((files(__package__) / "sign_in.html.jinja").read_text("utf-8"), autoescape=True)
    action = f"{SIGN_IN_PATH}?{request.query_params}"
    page = template.render(action=action, refused=refused, colours=COLOURS, icon=ICON)
    return HTMLResponse(page, 401, {"Cache-Control": "no-store"})


async def take_token(request: Request) -> Response:
    onward = RedirectResponse(f"/?{request.query_params}".removesuffix("?"), 303)
    if request.method != "POST":
        return onward
    form = b""
    async for chunk in request.stream():
        form += chunk
        if len(form) > LONGEST_FORM:
            return sign_in_page(request, refused=True)
    token = parse_qs(form.decode(errors="replace")).get("token", [""])[0]
    key = await run_in_threadpool(sign_in, token)
    if key is None:
        return sign_in_page(request, refused=True)
    # Behind a proxy that ends TLS, only the browser knows the scheme.
    secure = request.headers.get("origin", "").startswith("https:")
    onward.set_cookie(COOKIE, key, LIFETIME_S, secure=secure, httponly=True, samesite="lax")
    return onward


def _identify(request: HTTPConnection) -> None:
    # Streamlit's own allow-list covers only its WebSocket, and a strange Origin has it look up our IP.
    if not is_same_origin(request.headers):
        raise HTTPException(403, "Abacist answers only its own page. A proxy must pass the Host on.")
    path = request.scope["path"]
    if path.startswith("/_stcore/upload_file/"):
        workspace_of(request.cookies)
    elif path not in (SIGN_IN_PATH, "/_stcore/health"):
        owner_of(request.cookies)


def _refuse(request: HTTPConnection, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return PlainTextResponse(error.detail, error.status_code)
    if isinstance(error, LimitError):
        return PlainTextResponse(str(error), 429)
    if isinstance(error, SignedOutError):
        is_page = "text/html" in request.headers.get("accept", "")
        return sign_in_page(request) if is_page else PlainTextResponse(str(error), 401)
    raise error


AUTH = Middleware(AuthMiddleware, is_shared, _identify, _refuse, {"Content-Security-Policy": CONTENT_POLICY})
