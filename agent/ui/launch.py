"""Starts the app's server. Every option is given here, so no Streamlit config file is needed."""

import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.routing import Route

from agent.errors import SetupError
from agent.hosts import address
from agent.ui.data.files import upload_limit_mb
from agent.ui.downloads import DOWNLOAD_PATH, download
from agent.ui.page import draw
from agent.ui.sessions import backend, is_shared
from agent.ui.sign_in import AUTH, SIGN_IN_PATH, take_token
from agent.ui.theme import theme_options

DEFAULT_PORT = 8501
PORTS_TRIED = 100

ROUTES = [Route(SIGN_IN_PATH, take_token, methods=["GET", "POST"]), Route(DOWNLOAD_PATH, download)]
MIDDLEWARE = [AUTH]
OPTIONS = {
    "global.developmentMode": False,
    "browser.gatherUsageStats": False,
    "server.headless": True,
    "server.showEmailPrompt": False,
    "server.fileWatcherType": "none",
    "server.enableAgentApi": False,
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.baseUrlPath": "",
    "client.toolbarMode": "viewer",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,  # a full collection after every poll would cost more than the poll
}


def launch(host: str = "127.0.0.1", port: int | None = None, open_browser: bool = True) -> None:
    """Blocks until the server is stopped. With no port, or the default one, it takes the first free one."""
    opened = backend()
    opened.check_can_listen(host)
    port = free_port(host, port)
    url, who = address(host, port), ", for users with a token" if is_shared() else ""

    @asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        print(f"Abacist is at {url}{who} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        yield
        opened.close()

    place = {"server.address": host, "server.port": port, "browser.serverAddress": host}
    app = st.App(draw, lifespan=lifespan, routes=ROUTES, middleware=MIDDLEWARE)
    app.run(config=OPTIONS | theme_options() | place | {"server.maxUploadSize": upload_limit_mb()})


def free_port(host: str, wanted: int | None) -> int:
    if wanted is not None and not 1 <= wanted <= 65535:
        raise SetupError(f"The port is {wanted}; it must be from 1 to 65535.")
    ports = [wanted] if wanted and wanted != DEFAULT_PORT else range(DEFAULT_PORT, DEFAULT_PORT + PORTS_TRIED)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            with socket.create_server((host, port), family=family):
                return port
        except OSError as error:
            reason = (error.strerror or str(error)).partition(" (")[0]
    raise SetupError(f"The app cannot listen on port {ports[0]} of {host}: {reason}. Choose another port.")
