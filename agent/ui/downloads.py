"""Exports, made on request for their owner. Streamlit's own downloads go to whoever has the address."""

import re
import shutil
import tempfile
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response

from agent.errors import AbacistError, LimitError, NotFoundError
from agent.ui.problems import own_error
from agent.ui.sessions import SignedOutError, backend, workspace_of

DOWNLOAD_PATH = "/download/{run}.{format}"
_STATUSES = {SignedOutError: 401, NotFoundError: 404, LimitError: 429}


def download(request: Request) -> Response:
    run_id, folder = request.path_params["run"], tempfile.mkdtemp(prefix="abacist-")
    try:
        workspace = workspace_of(request.cookies)
        stem = (
            "-".join(
                re.findall(r"\w+", workspace.runs.get(run_id, doubt_old_data=False).answer.question.lower())
            )[:60]
            or "answer"
        )
        file = workspace.download(run_id, Path(folder, f"{stem}.{request.path_params['format']}"))
    except Exception as error:
        shutil.rmtree(folder)
        if isinstance(error, AbacistError):
            return PlainTextResponse(str(error), _STATUSES.get(type(error), 400))
        backend().log_error("export_failed")
        return PlainTextResponse(own_error(error), 500)
    tidy = BackgroundTask(shutil.rmtree, folder)
    return FileResponse(file, headers={"Cache-Control": "no-store"}, filename=file.name, background=tidy)
