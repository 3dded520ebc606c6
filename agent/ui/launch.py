"""Starts the app's server. Every option is given here, so no Streamlit config file is needed."""

import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from agent.errors import SetupError
from agent.ui.border import Border, is_loopback
from agent.ui.page import draw
from agent.ui.theme import theme_options
from agent.ui.visitor import workbench

DEFAULT_PORT = 8501
PORTS_TRIED = 100
UPLOAD_LIMIT_MB = 1024  # an upload is held in memory; a larger file is opened by its path

OPTIONS = {
    "global.developmentMode": False,
    "browser.gatherUsageStats": False,
    "server.headless": True,
    "server.showEmailPrompt": False,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": UPLOAD_LIMIT_MB,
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
    if not is_loopback(host):
        raise SetupError(
            f"The app has no sign-in, so it listens only on this computer, and not on {host}. "
            "Use 127.0.0.1, with an SSH tunnel to reach it from elsewhere."
        )
    port = free_port(host, port)
    bench = workbench()
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"

    @asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        print(f"Abacist is at {address} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        yield
        bench.close()

    place = {"server.address": host, "server.port": port, "browser.serverAddress": host}
    app = st.App(draw, lifespan=lifespan, middleware=[Middleware(Border)])
    app.run(config=OPTIONS | theme_options() | place)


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
