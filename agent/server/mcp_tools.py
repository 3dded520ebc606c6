"""Abacist's tools for other models, over the Model Context Protocol."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, TypeVar

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from agent.backend import Backend
from agent.errors import AbacistError, InputError, NotFoundError, SetupError
from agent.models.connect import pending_download
from agent.server.dataset_profile import DatasetProfile
from agent.server.folders import Folders
from agent.server.mcp_result import chart_images, fitted, fitted_profile
from agent.tables.types import ReadOptions
from agent.types import Answer
from agent.workspace.inputs import check_question
from agent.workspace.replay.replaying import NewData

T = TypeVar("T")
Answered = Annotated[CallToolResult, Answer]
POLL_S = 0.05


class Tools:
    """The docstrings of the four tools are what the calling model reads."""

    def __init__(self, backend: Backend, folders: Folders) -> None:
        self._workspace, self._folders = backend.workspace(), folders
        self._settings = backend.settings

    async def inspect(self, files: list[str], read: ReadOptions | None = None) -> DatasetProfile:
        """Show how CSV, Excel, Parquet, JSON or SQLite files are read: tables, columns, types and notes.

        Give `read` only to overrule something that the notes show was read wrongly.
        """
        conversations = self._workspace.conversations
        dataset = await _work(lambda: conversations.inspect(self._folders.sources(files, read)))
        return fitted_profile(DatasetProfile.of(dataset))

    async def ask(
        self,
        question: str,
        context: Context,
        files: list[str] | None = None,
        follows: str | None = None,
        report: bool = False,
        read: ReadOptions | None = None,
    ) -> Answered:
        """Answer a question about files. Abacist's model writes code, a sandbox runs it, and it is checked.

        For a follow-up, give `follows`, the id of an earlier answer; files are then optional.
        `report` adds prose. Pass on any `doubts` to the user, and both `alternatives` if there are any.
        An answer in words has no `result`, and stands in `report`.
        """

        def start() -> str:
            check_question(question, "quick", 3)
            if not self._settings.redis_url and pending_download(self._settings):
                raise SetupError(
                    "No model is set up, and none is downloaded unasked. The user can choose one in the "
                    "Settings of Abacist's app, or ask a question there once. `run_code` needs no model."
                )
            conversations, sources = self._workspace.conversations, self._folders.sources(files or [], read)
            conversation = self._conversation_of(follows) if follows else conversations.create(sources).id
            if follows and sources:
                conversations.add_files(conversation, sources)
            return self._workspace.runs.ask(conversation, question, follows=follows, report=report)

        return await self._see_through(start, context)

    async def run_code(
        self, code: str, files: list[str], context: Context, read: ReadOptions | None = None
    ) -> Answered:
        """Run your own Python on files, in a sandbox with no network. Set `result`; open figures come back.

        The code sees `df` (the first table), `tables` (by name), `sql(query)` (DuckDB), `pd`, `np` and `plt`,
        and `chart(frame, kind, x, y, color=None, title=None)`.
        """

        def start() -> str:
            conversation = self._workspace.conversations.create(self._folders.sources(files, read))
            return self._workspace.runs.execute(conversation.id, code)

        return await self._see_through(start, context)

    async def replay(
        self,
        analysis: str,
        files: list[str],
        context: Context,
        read: ReadOptions | None = None,
        values: dict[str, str] | None = None,
    ) -> Answered:
        """Run an earlier answer (by id), or a saved analysis or report (by name), on new files with no model.

        `values` sets those that its code marks with `param`.
        """

        def start() -> str:
            if not files:  # it would fetch from a database, which lies in no folder
                raise InputError("Give at least one file.")
            self._check_analysis(analysis)
            return self._workspace.replay(
                analysis, NewData(self._folders.sources(files, read), values or {}, may_reuse=False)
            )

        return await self._see_through(start, context)

    def _conversation_of(self, run_id: str) -> str:
        conversation = self._workspace.runs.get(run_id).answer.conversation
        if not self._within_folders(self._workspace.conversations.opened_from(conversation)):
            raise NotFoundError(f"There is no run {run_id!r}.")
        return conversation

    def _check_analysis(self, id_or_name: str) -> None:
        """Its question and code can quote the files that it was made on."""
        with suppress(NotFoundError):
            if self._within_folders(self._workspace.opened_from(id_or_name)):
                return
        # The same words whether or not it exists.
        raise NotFoundError(f"There is no run or saved analysis {id_or_name!r} on files in these folders.")

    def _within_folders(self, paths: list[Path | None]) -> bool:
        """The store is shared with the app and the command line, whose runs may be on any file."""
        return all(path and self._folders.allow(path) for path in paths)

    async def _see_through(self, start: Callable[[], str], context: Context) -> CallToolResult:
        starting = asyncio.ensure_future(_work(start))
        try:
            run_id, seen, status = await asyncio.shield(starting), 0, "running"
            is_report = bool(self._workspace.reports.find(run_id))  # which has been waited for
            while status == "running" and not is_report:
                await asyncio.sleep(POLL_S)
                events, status = await asyncio.to_thread(self._workspace.runs.news, run_id, seen)
                for event in events:
                    seen = event.number
                    if event.kind in ("step", "progress"):
                        await context.report_progress(seen, message=event.text or event.step)
        except asyncio.CancelledError:
            cancel = self._workspace.runs.cancel
            # Nobody is left to receive the answer, even if the run has yet to start.
            starting.add_done_callback(lambda done: None if done.exception() else cancel(done.result()))
            raise
        answer = fitted(
            self._workspace.reports.answer(run_id) if is_report else self._workspace.runs.get(run_id).answer
        )
        images = [Image(data=png, format="png").to_image_content() for png in chart_images(answer.charts)]
        answer.charts = [Path(path).name for path in answer.charts]
        return CallToolResult(
            content=[TextContent(type="text", text=answer.model_dump_json(exclude_defaults=True)), *images],
            structured_content=answer.model_dump(mode="json"),
            is_error=answer.status not in ("answered", "doubtful"),
        )


async def _work(job: Callable[[], T]) -> T:
    try:
        return await asyncio.to_thread(job)
    except AbacistError as error:
        raise ToolError(str(error)) from None


def serve(backend: Backend, given: list[str]) -> None:
    """Blocks until standard input ends. Meanwhile the SDK sends all stray output to standard error."""
    folders = Folders(given, backend.settings.home)
    server = MCPServer(
        "abacist",
        instructions=f"Analyses tables in these folders: {', '.join(map(str, folders.roots))}.",
        version=version("abacist"),
        log_level="WARNING",
    )
    tools = Tools(backend, folders)
    for tool in (tools.inspect, tools.run_code, tools.replay):
        server.add_tool(tool, annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    # It sends data to a model, which may cost money.
    sends = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
    server.add_tool(tools.ask, annotations=sends)
    server.run("stdio")
