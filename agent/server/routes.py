"""The HTTP API's routes. The guards have already chosen the request's workspace."""

import asyncio
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Header, Query, Request, Response, Security
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import ValidationError
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool

from agent.errors import InputError, NotFoundError
from agent.server.schemas import (
    ConversationDetail,
    ConversationEntry,
    Data,
    Decision,
    Problem,
    Question,
    Replay,
    TableName,
)
from agent.tables.types import ReadOptions, Source
from agent.types import Answer
from agent.workspace.types import Upload
from agent.workspace.workspace import Workspace

POLL_S = 0.1
LAST_EVENT = 2**31 - 1


async def _workspace(request: Request) -> Workspace:
    return request.state.workspace


Mine = Annotated[Workspace, Depends(_workspace)]
MULTIPART = Form(media_type="multipart/form-data")
router = APIRouter(
    prefix="/v1",
    dependencies=[Security(HTTPBearer(auto_error=False))],  # for the schema: the gate enforces it
    responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
)


@router.post("/conversations", status_code=201)
def upload(workspace: Mine, data: Annotated[Data, MULTIPART]) -> ConversationDetail:
    """Read files, or a snapshot of a database, into a new conversation."""
    with _sources(workspace, data) as sources:
        return ConversationDetail.of_conversation(workspace.conversations.create(sources), [])


@router.get("/conversations")
def list_conversations(workspace: Mine) -> list[ConversationEntry]:
    """The latest first."""
    return [ConversationEntry(**found.model_dump()) for found in workspace.conversations.search()]


@router.get("/conversations/{conversation}")
def get_conversation(workspace: Mine, conversation: str) -> ConversationDetail:
    found = workspace.conversations.get(conversation)
    return ConversationDetail.of_conversation(found, workspace.runs.summaries(conversation))


@router.delete("/conversations/{conversation}", status_code=204)
def delete_conversation(workspace: Mine, conversation: str) -> None:
    """With its runs, checkpoints, charts and uploads."""
    workspace.conversations.delete(conversation)


@router.post("/conversations/{conversation}/runs", status_code=202)
def ask(workspace: Mine, conversation: str, question: Question) -> Answer:
    """Starts a run, and returns at once."""
    return _answer(workspace, workspace.runs.ask(conversation, **question.model_dump()))


@router.post("/replays", status_code=202)
def replay(workspace: Mine, data: Annotated[Replay, MULTIPART]) -> Answer:
    """The same code on new data, with no model, in a new conversation."""
    with _sources(workspace, data) as sources:
        return _answer(workspace, workspace.analyses.replay(data.analysis, sources))


@router.get("/runs/{run}")
async def get_run(workspace: Mine, run: str, wait: Annotated[float, Query(ge=0, le=300)] = 0) -> Answer:
    """With `wait`, holds the reply for up to that many seconds while the run is going on."""
    deadline = time.monotonic() + wait
    while (
        time.monotonic() < deadline
        and (await run_in_threadpool(workspace.runs.news, run, LAST_EVENT))[1] == "running"
    ):
        await asyncio.sleep(POLL_S)
    return await run_in_threadpool(_answer, workspace, run)


def _check_run(workspace: Mine, run: str) -> None:
    """A dependency, so that a run that is not found is refused before its stream begins."""
    workspace.runs.news(run, LAST_EVENT)


@router.get("/runs/{run}/events", response_class=EventSourceResponse, dependencies=[Depends(_check_run)])
async def stream_events(
    workspace: Mine, run: str, last_event_id: Annotated[int, Header(ge=0, le=LAST_EVENT)] = 0
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events, until the run ends or pauses. `Last-Event-ID` skips those already seen."""
    with suppress(NotFoundError):  # it was deleted meanwhile
        while True:
            events, status = await run_in_threadpool(workspace.runs.news, run, last_event_id)
            for event in events:
                last_event_id = event.number
                yield ServerSentEvent(data=event, id=str(event.number))
            if status != "running":
                return
            await asyncio.sleep(POLL_S)


@router.post("/runs/{run}/resume", status_code=202)
def resume(workspace: Mine, run: str, decision: Decision | None = None) -> Answer:
    """Answer a review or a question back, choose a reading, or go on. Returns the run to follow."""
    return _answer(workspace, workspace.runs.resume(run, **(decision or Decision()).model_dump()))


@router.post("/runs/{run}/keep", status_code=201)
def keep(workspace: Mine, run: str, table: TableName) -> ConversationDetail:
    """Make the run's whole result a table of its conversation."""
    workspace.runs.keep(run, table.name)
    return get_conversation(workspace, workspace.runs.get(run).conversation)


@router.post("/runs/{run}/cancel", status_code=202)
def cancel(workspace: Mine, run: str) -> Answer:
    workspace.runs.cancel(run)
    return _answer(workspace, run)


@router.get(
    "/runs/{run}/charts/{number}",
    response_class=FileResponse,
    responses={200: {"content": {"image/png": {}}}},
)
def get_chart(workspace: Mine, run: str, number: int) -> Response:
    charts = workspace.runs.get(run).answer.charts
    if not 1 <= number <= len(charts):
        raise NotFoundError(f"Run {run} has no chart {number}.")
    return FileResponse(charts[number - 1], media_type="image/png")


@router.get("/runs/{run}/exports/{format}", response_class=FileResponse)
def export(workspace: Mine, run: str, format: Literal["html", "md", "ipynb", "xlsx", "csv"]) -> Response:
    """One file. Markdown with charts, and a notebook with large tables, come as a zip."""
    name, folder = f"{workspace.runs.get(run).answer.id}.{format}", tempfile.mkdtemp(prefix="abacist-")
    try:
        file = workspace.download(run, Path(folder, name))
    except BaseException:
        shutil.rmtree(folder)
        raise
    return FileResponse(file, filename=file.name, background=BackgroundTask(shutil.rmtree, folder))


def _answer(workspace: Workspace, run: str) -> Answer:
    answer = workspace.runs.get(run).answer
    answer.charts = [f"/v1/runs/{answer.id}/charts/{number}" for number, _ in enumerate(answer.charts, 1)]
    return answer


@contextmanager
def _sources(workspace: Workspace, data: Data) -> Iterator[list[Source | Upload]]:
    try:
        options = ReadOptions.model_validate_json(data.read)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{'.'.join(['read', *map(str, problem['loc'])])}: {problem['msg']}.") from None
    uploads = [Upload(file.filename or "table", file.file, options) for file in data.files]
    with workspace.databases.snapshots(data.database, data.table, data.query, options) as snapshots:
        yield [*uploads, *snapshots]
