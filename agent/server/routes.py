"""The routes. Each is a promise, so they are few. The gate has already said whose desk they work at."""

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

from agent.analyst import Answer, Desk, ReadOptions, Source, Upload
from agent.errors import InputError, NotFoundError
from agent.server.shapes import (
    ConversationDetail,
    ConversationEntry,
    Data,
    Decision,
    Problem,
    Question,
    Replay,
)

POLL_S = 0.1
LAST_EVENT = 2**31 - 1


async def _desk(request: Request) -> Desk:
    return request.state.desk


Mine = Annotated[Desk, Depends(_desk)]
MULTIPART = Form(media_type="multipart/form-data")
router = APIRouter(
    prefix="/v1",
    dependencies=[Security(HTTPBearer(auto_error=False))],  # for the schema: the gate enforces it
    responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
)


@router.post("/conversations", status_code=201)
def upload(desk: Mine, data: Annotated[Data, MULTIPART]) -> ConversationDetail:
    """Read files, or a snapshot of a database, into a new conversation."""
    with _sources(desk, data) as sources:
        return ConversationDetail.of_conversation(desk.conversations.create(sources), [])


@router.get("/conversations")
def list_conversations(desk: Mine) -> list[ConversationEntry]:
    """The latest first."""
    return [ConversationEntry(**found.model_dump()) for found in desk.conversations.search()]


@router.get("/conversations/{conversation}")
def get_conversation(desk: Mine, conversation: str) -> ConversationDetail:
    found = desk.conversations.get(conversation)
    return ConversationDetail.of_conversation(found, desk.runs.summaries(conversation))


@router.delete("/conversations/{conversation}", status_code=204)
def delete_conversation(desk: Mine, conversation: str) -> None:
    """With its runs, checkpoints, charts and uploads."""
    desk.conversations.delete(conversation)


@router.post("/conversations/{conversation}/runs", status_code=202)
def ask(desk: Mine, conversation: str, question: Question) -> Answer:
    """Starts a run, and returns at once."""
    return _answer(desk, desk.runs.ask(conversation, **question.model_dump()))


@router.post("/replays", status_code=202)
def replay(desk: Mine, data: Annotated[Replay, MULTIPART]) -> Answer:
    """The same code on new data, with no model, in a new conversation."""
    with _sources(desk, data) as sources:
        return _answer(desk, desk.analyses.replay(data.analysis, sources))


@router.get("/runs/{run}")
async def get_run(desk: Mine, run: str, wait: Annotated[float, Query(ge=0, le=300)] = 0) -> Answer:
    """With `wait`, holds the reply for up to that many seconds while the run is going on."""
    deadline = time.monotonic() + wait
    while (
        time.monotonic() < deadline and (await run_in_threadpool(desk.news, run, LAST_EVENT))[1] == "running"
    ):
        await asyncio.sleep(POLL_S)
    return await run_in_threadpool(_answer, desk, run)


def _check_run(desk: Mine, run: str) -> None:
    """A dependency, so that a run that is not found is refused before its stream begins."""
    desk.news(run, LAST_EVENT)


@router.get("/runs/{run}/events", response_class=EventSourceResponse, dependencies=[Depends(_check_run)])
async def stream_events(
    desk: Mine, run: str, last_event_id: Annotated[int, Header(ge=0, le=LAST_EVENT)] = 0
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events, until the run ends or pauses. `Last-Event-ID` skips those already seen."""
    with suppress(NotFoundError):  # it was deleted meanwhile
        while True:
            events, status = await run_in_threadpool(desk.news, run, last_event_id)
            for event in events:
                last_event_id = event.number
                yield ServerSentEvent(data=event, id=str(event.number))
            if status != "running":
                return
            await asyncio.sleep(POLL_S)


@router.post("/runs/{run}/resume", status_code=202)
def resume(desk: Mine, run: str, decision: Decision | None = None) -> Answer:
    """Answer a review or a question back, choose a reading, or go on. Returns the run to follow."""
    return _answer(desk, desk.runs.resume(run, **(decision or Decision()).model_dump()))


@router.post("/runs/{run}/cancel", status_code=202)
def cancel(desk: Mine, run: str) -> Answer:
    desk.runs.cancel(run)
    return _answer(desk, run)


@router.get(
    "/runs/{run}/charts/{number}",
    response_class=FileResponse,
    responses={200: {"content": {"image/png": {}}}},
)
def get_chart(desk: Mine, run: str, number: int) -> Response:
    charts = desk.runs.get(run).answer.charts
    if not 1 <= number <= len(charts):
        raise NotFoundError(f"Run {run} has no chart {number}.")
    return FileResponse(charts[number - 1], media_type="image/png")


@router.get("/runs/{run}/exports/{format}", response_class=FileResponse)
def export(desk: Mine, run: str, format: Literal["html", "md", "ipynb", "xlsx", "csv"]) -> Response:
    """One file. Markdown with charts, and a notebook with large tables, come as a zip."""
    name, folder = f"{desk.runs.get(run).answer.id}.{format}", tempfile.mkdtemp(prefix="abacist-")
    try:
        file = desk.download(run, Path(folder, name))
    except BaseException:
        shutil.rmtree(folder)
        raise
    return FileResponse(file, filename=file.name, background=BackgroundTask(shutil.rmtree, folder))


def _answer(desk: Desk, run: str) -> Answer:
    answer = desk.runs.get(run).answer
    answer.charts = [f"/v1/runs/{answer.id}/charts/{number}" for number, _ in enumerate(answer.charts, 1)]
    return answer


@contextmanager
def _sources(desk: Desk, data: Data) -> Iterator[list[Source | Upload]]:
    try:
        options = ReadOptions.model_validate_json(data.read)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{'.'.join(['read', *map(str, problem['loc'])])}: {problem['msg']}.") from None
    uploads = [Upload(file.filename or "table", file.file, options) for file in data.files]
    with desk.databases.snapshots(data.database, data.table, data.query, options) as snapshots:
        yield [*uploads, *snapshots]
