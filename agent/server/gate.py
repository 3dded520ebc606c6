"""What every request passes before its body is read: who it is from, how often, and how large."""

import math
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent.analyst import Desk, LimitError, TooLargeError, Workbench
from agent.errors import AbacistError, BusyError, InputError, NotFoundError, SetupError
from agent.hosts import OTHER_ACCOUNT, is_from_this_account, is_from_this_computer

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


@dataclass(frozen=True)
class Gate:
    """A route is closed unless OPEN_PATHS names it, and it gets its desk only from here."""

    app: ASGIApp
    workbench: Workbench
    host: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started = False

        async def send_guarded(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            if scope["path"] not in OPEN_PATHS:
                desk = await run_in_threadpool(self._desk, scope)
                scope["state"] = {**scope.get("state", {}), "desk": desk}
            await self.app(scope, self._limited(scope, receive), send_guarded)
        except Exception as error:
            if not isinstance(error, AbacistError | HTTPException):
                self.workbench.log_error("request_failed")
            if not started:
                refusal = await run_in_threadpool(self._refusal, error)
                await refusal(scope, receive, send_guarded)

    def _desk(self, scope: Scope) -> Desk:
        headers = Headers(scope=scope)
        if not self.workbench.is_shared(self.host):
            if not is_from_this_computer(headers):
                raise HTTPException(403, "With no users, Abacist answers only programs on this computer.")
            if not is_from_this_account(scope.get("client"), scope.get("server")):
                raise HTTPException(403, OTHER_ACCOUNT)
            return self.workbench.desk()
        scheme, _, token = headers.get("authorization", "").partition(" ")
        user = self.workbench.users.identify(token) if scheme.lower() == "bearer" else None
        if user is None:
            wanted = "Send a valid token as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, wanted, {"WWW-Authenticate": "Bearer"})
        desk = self.workbench.shared_desk(user)
        assert desk.quota
        desk.quota.spend_request()
        return desk

    def _limited(self, scope: Scope, receive: Receive) -> Receive:
        limit_mb = self.workbench.settings.max_upload_mb if scope["path"] in UPLOAD_PATHS else JSON_LIMIT_MB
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

    def _refusal(self, error: Exception) -> JSONResponse:
        if isinstance(error, HTTPException):
            return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
        if not isinstance(error, AbacistError):
            try:
                self.workbench.check()
            except SetupError as cause:
                return self._refusal(cause)
            own = f"Abacist met an error of its own ({type(error).__name__}). abacist.log tells where."
            return JSONResponse({"detail": own}, 500)
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503)
        wait = {"Retry-After": str(math.ceil(error.seconds))} if isinstance(error, LimitError) else None
        return JSONResponse({"detail": str(error)}, status, wait)
