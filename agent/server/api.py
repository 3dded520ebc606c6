"""The HTTP API, and its server."""

import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError

from agent.backend import Backend
from agent.errors import InputError, SetupError
from agent.hosts import address
from agent.server.guards import guards
from agent.server.routes import router
from agent.server.schemas import Health, Problem


def build_api(backend: Backend, host: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(api: FastAPI) -> AsyncIterator[None]:
        yield
        backend.close()  # here, because uvicorn ends the process with the signal that stopped it

    api = FastAPI(
        title="Abacist",
        version=version("abacist"),
        openapi_url="/v1/openapi.json",
        docs_url=None,  # these two pages would load their scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
        middleware=guards(backend, host),
    )
    api.include_router(router)

    @api.get("/v1/health", responses={503: {"model": Problem}})
    def health() -> Health:
        """Whether the store and the queue answer. It needs no token."""
        backend.check()
        return Health()

    @api.exception_handler(RequestValidationError)
    def name_the_field(request: Request, error: RequestValidationError) -> None:
        # FastAPI's own reply has another shape, and quotes what was sent.
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()[:5])
        raise InputError(" ".join(problems).encode(errors="replace").decode())

    return api


def serve(backend: Backend, host: str, port: int) -> None:
    """Blocks until the server is stopped."""
    backend.check_can_listen(host)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise SetupError(f"The API cannot listen on port {port} of {host}: {reason}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    who = "users with a token" if backend.is_shared(host) else "this computer, with no token"
    print(f"The API is at {address(host, port)}/v1 for {who} (Ctrl+C stops it)", file=sys.stderr, flush=True)
    config = uvicorn.Config(
        build_api(backend, host),
        log_level="warning",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])
