"""Chooses an API request's workspace, limits its size, and turns errors into responses."""

import math
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent.backend import Backend
from agent.errors import (
    AbacistError,
    BusyError,
    InputError,
    LimitError,
    NotFoundError,
    SetupError,
    TooLargeError,
)
from agent.team.auth import AuthMiddleware

OPEN_PATHS = ("/v1/health", "/v1/openapi.json")
UPLOAD_PATHS = ("/v1/conversations", "/v1/replays")
JSON_LIMIT_MB = 2
FORM_BYTES = 1 << 16  # what a form needs around its files
_STATUSES = {NotFoundError: 404, TooLargeError: 413, LimitError: 429, BusyError: 409, InputError: 400}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guards(backend: Backend, host: str) -> list[Middleware]:
    """They act before a request's body is read."""

    def identify(request: HTTPConnection) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        user = backend.users.identify(token) if scheme.lower() == "bearer" else None
        if user is None:
            wanted = "Send a valid token as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, wanted, {"WWW-Authenticate": "Bearer"})
        workspace = backend.shared_workspace(user)
        assert workspace.quota
        workspace.quota.spend_request()
        request.state.workspace = workspace

    auth = Middleware(
        AuthMiddleware,
        is_shared=lambda: backend.is_shared(host),
        identify=identify,
        refuse=lambda _, error: _problem(backend, error),
        headers=_HEADERS,
        open_paths=OPEN_PATHS,
    )
    return [auth, Middleware(_RequestGuard, backend=backend)]


@dataclass(frozen=True)
class _RequestGuard:
    app: ASGIApp
    backend: Backend

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        state, started = scope.setdefault("state", {}), False
        if "workspace" not in state and scope["path"] not in OPEN_PATHS:  # it was let in as the local user
            state["workspace"] = self.backend.workspace()

        async def send_watched(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            await self.app(scope, self._limited(scope, receive), send_watched)
        except Exception as error:
            problem = await run_in_threadpool(_problem, self.backend, error)
            if not started:
                await problem(scope, receive, send)

    def _limited(self, scope: Scope, receive: Receive) -> Receive:
        limit_mb = self.backend.settings.max_upload_mb if scope["path"] in UPLOAD_PATHS else JSON_LIMIT_MB
        announced, received = int(Headers(scope=scope).get("content-length", 0)), 0

        def check(size: int) -> None:
            if size > (limit_mb << 20) + FORM_BYTES:
                # FastAPI lets only this kind of error through while it parses a body.
                raise HTTPException(413, str(TooLargeError("The request", limit_mb)))

        async def counted() -> Message:
            nonlocal received
            check(announced)
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        return counted


def _problem(backend: Backend, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    if not isinstance(error, AbacistError):
        backend.log_error("request_failed", error)
        try:
            backend.check()
        except SetupError as cause:
            return _problem(backend, cause)
        own = f"Abacist met an error of its own ({type(error).__name__}). abacist.log tells where."
        return JSONResponse({"detail": own}, 500)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503)
    wait = {"Retry-After": str(math.ceil(error.seconds))} if isinstance(error, LimitError) else None
    return JSONResponse({"detail": str(error)}, status, wait)
