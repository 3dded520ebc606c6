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
    NewReport,
    Problem,
    Question,
    Replay,
    TableName,
)
from agent.tables.types import ReadOptions, Source
from agent.types import Answer
from agent.workspace.replay.replaying import NewData
from agent.workspace.scoring import Score
from agent.workspace.types import Remembered, Upload
from agent.workspace.workspace import Workspace

POLL_S = 0.1
LAST_EVENT = 2**31 - 1


async def _workspace(request: Request) -> Workspace:
    return request.state.workspace


Mine = Annotated[Workspace, Depends(_workspace)]
Format = Literal["pdf", "docx", "html", "md", "ipynb", "xlsx", "csv"]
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
    """The same code on new data, with no model, in a new conversation.

    A report is waited for, and comes back as one answer whose `id` is the new edition's name.
    """
    with _sources(workspace, data) as sources:
        made = workspace.replay(data.analysis, NewData(sources, data.values or {}, data.renamed or {}))
    return get_report(workspace, made) if workspace.reports.find(made) else _answer(workspace, made)


@router.put("/reports/{report}")
def save_report(workspace: Mine, report: str, given: NewReport) -> Answer:
    """Save those runs, in order, as a report."""
    workspace.reports.save(report, given.runs, given.title, given.appendix)
    return get_report(workspace, report)


@router.get("/reports/{report}")
def get_report(workspace: Mine, report: str) -> Answer:
    """The whole report, as one answer."""
    answer, runs = workspace.reports.answer(report), workspace.reports.get(report).runs
    answer.charts = [address for run in runs for address in _answer(workspace, run).charts]
    return answer


@router.delete("/reports/{report}", status_code=204)
def delete_report(workspace: Mine, report: str) -> None:
    """Its answers stay."""
    workspace.reports.delete(report)


@router.get("/reports/{report}/exports/{format}", response_class=FileResponse)
def export_report(workspace: Mine, report: str, format: Format) -> Response:
    return _download(workspace, workspace.reports.get(report).name, f"report.{format}")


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


@router.post("/runs/{run}/confirm", status_code=204)
def confirm(workspace: Mine, run: str) -> None:
    """Mark the answer as right, as an example for like questions."""
    workspace.runs.confirm(run)


@router.get("/remembered")
def list_remembered(workspace: Mine) -> list[Remembered]:
    """The confirmed answers and the definitions."""
    return workspace.remembered()


@router.delete("/remembered/{id}", status_code=204)
def forget(workspace: Mine, id: str) -> None:
    workspace.forget(id)


@router.post("/evaluations")
def evaluate(workspace: Mine) -> Score:
    """Ask the confirmed questions again, and wait for the score."""
    return workspace.evaluator.score()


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
def export(workspace: Mine, run: str, format: Format) -> Response:
    """One file. Markdown with charts, and a notebook with large tables, come as a zip."""
    return _download(workspace, run, f"{workspace.runs.get(run).id}.{format}")


def _download(workspace: Workspace, id_or_name: str, name: str) -> Response:
    folder = tempfile.mkdtemp(prefix="abacist-")
    try:
        file = workspace.download(id_or_name, Path(folder, name))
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
