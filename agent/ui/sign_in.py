"""The sign-in form. It is plain HTML, so that nothing of Streamlit's is reached without a token."""

from importlib.resources import files
from urllib.parse import parse_qs

from jinja2 import Template
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from agent.ui.sessions import COOKIE, LIFETIME_S, sign_in
from agent.ui.theme import COLOURS, ICON

SIGN_IN_PATH = "/sign-in"
LONGEST_FORM = 4096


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
