"""Exports, made on request for their owner. Streamlit's own downloads go to whoever has the address."""

import re
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response

from agent.errors import AbacistError, LimitError, NotFoundError
from agent.ui.problems import own_error
from agent.ui.sessions import SignedOutError, backend, workspace_of

DOWNLOAD_PATH = "/download/{name}.{format}"  # of a report, or a run's id
_STATUSES = {SignedOutError: 401, NotFoundError: 404, LimitError: 429}


def download_address(name: str, suffix: str) -> str:
    return DOWNLOAD_PATH.format(name=quote(name, safe=""), format=suffix)


def download(request: Request) -> Response:
    name, folder = request.path_params["name"], tempfile.mkdtemp(prefix="abacist-")
    try:
        workspace = workspace_of(request.cookies)
        title = name if workspace.reports.find(name) else workspace.document(name).title
        stem = "-".join(re.findall(r"\w+", title.lower()))[:60] or "answer"
        file = workspace.download(name, Path(folder, f"{stem}.{request.path_params['format']}"))
    except Exception as error:
        shutil.rmtree(folder)
        if isinstance(error, AbacistError):
            return PlainTextResponse(str(error), _STATUSES.get(type(error), 400))
        backend().log_error("export_failed")
        return PlainTextResponse(own_error(error), 500)
    tidy = BackgroundTask(shutil.rmtree, folder)
    return FileResponse(file, headers={"Cache-Control": "no-store"}, filename=file.name, background=tidy)
