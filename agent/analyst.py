"""The one door. `Analyst` is for programs; the front ends also use the `Workbench` that it stands on."""

import builtins
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from agent.errors import AbacistError, BusyError, InputError, NotFoundError, SetupError
from agent.models.connect import check as check_model
from agent.models.connect import describe as describe_model
from agent.models.connect import pending_download
from agent.records import Answer, Effort, Event, RunSummary
from agent.report.language import language_of
from agent.report.shapes import Section, format_value, lone_value, sections
from agent.report.text import escape, plain, printable
from agent.samples import Sample, samples
from agent.settings import Settings
from agent.store.users import LimitError
from agent.tables.query import preview
from agent.tables.types import ColumnType, Dataset, ReadOptions, Source, Table
from agent.workbench.desk import LOCAL_USER, Desk, Workbench
from agent.workbench.quota import TooLargeError
from agent.workbench.runs import check_question
from agent.workbench.suggestions import suggest
from agent.workbench.views import Conversation, Definitions, Run, Upload
from agent.workbench.worker import run_worker
from sandbox.contract import Probe

__all__ = [
    "LOCAL_USER",
    "AbacistError",
    "Analyst",
    "Answer",
    "BusyError",
    "ColumnType",
    "Conversation",
    "Dataset",
    "Definitions",
    "Desk",
    "Event",
    "InputError",
    "LimitError",
    "NotFoundError",
    "Probe",
    "ReadOptions",
    "Run",
    "Sample",
    "Section",
    "Settings",
    "SetupError",
    "Source",
    "Table",
    "TooLargeError",
    "Upload",
    "Workbench",
    "check_model",
    "check_question",
    "describe_model",
    "escape",
    "format_value",
    "language_of",
    "lone_value",
    "pending_download",
    "plain",
    "preview",
    "printable",
    "run_worker",
    "samples",
    "sections",
    "sources_at",
    "suggest",
]

FilePath = str | os.PathLike[str]
Files = FilePath | Sequence[FilePath]
OnEvent = Callable[[Event], None] | None


def sources_at(files: Files, options: ReadOptions | None = None) -> list[Source]:
    paths = [Path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    return [Source(path=path, name=path.name, options=options or ReadOptions()) for path in paths]


class Analyst:
    """Answers questions about files. Safe to share between threads; close it to end its sandboxes.

    Calls block until the run ends or pauses. Bad input raises `InputError`, and a model or sandbox that is
    not ready raises `SetupError`. Code that fails is not an error: it is an `Answer` with that status.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self._workbench = Workbench(settings or Settings.load())
        self._desk = self._workbench.desk()

    def ask(
        self,
        question: str,
        files: Files = (),
        *,
        follows: str | None = None,
        effort: Effort = "quick",
        report: bool = True,
        max_attempts: int = 3,
        review: bool = False,
        read: ReadOptions | None = None,
        on_event: OnEvent = None,
    ) -> Answer:
        """With `follows`, a follow-up to that run, and any files join its conversation."""
        check_question(question, effort, max_attempts)
        conversations, runs, sources = self._desk.conversations, self._desk.runs, sources_at(files, read)
        if follows is None:
            conversation = conversations.create(sources).id
        else:
            conversation = runs.get(follows).answer.conversation
            if sources:
                conversations.add_files(conversation, sources)
        run_id = runs.ask(
            conversation,
            question,
            follows=follows,
            effort=effort,
            report=report,
            max_attempts=max_attempts,
            review=review,
        )
        return self._wait(run_id, on_event)

    def execute(
        self, code: str, files: Files, *, read: ReadOptions | None = None, on_event: OnEvent = None
    ) -> Answer:
        """Your own code, in the same sandbox, with no model."""
        conversation = self._desk.conversations.create(sources_at(files, read))
        return self._wait(self._desk.runs.execute(conversation.id, code), on_event)

    def inspect(self, files: Files, *, read: ReadOptions | None = None) -> Dataset:
        return self._desk.conversations.inspect(sources_at(files, read))

    def resume(
        self,
        id: str,
        *,
        approve: bool = False,
        code: str | None = None,
        reply: str | None = None,
        choose: int | None = None,
        on_event: OnEvent = None,
    ) -> Answer:
        """Go on with a stopped run.

        On a finished one, `code` reruns it, `reply` revises it, and `choose` takes an alternative, from 1.
        """
        seen = len(self._desk.runs.events(id))
        run_id = self._desk.runs.resume(id, approve=approve, code=code, reply=reply, choose=choose)
        return self._wait(run_id, on_event, seen if run_id == id else 0)

    def save(self, id: str, name: str) -> None:
        self._desk.analyses.save(id, name)

    def replay(
        self, id_or_name: str, files: Files = (), *, read: ReadOptions | None = None, on_event: OnEvent = None
    ) -> Answer:
        """The same code on new files, with no model. With none, on a fresh snapshot of its database."""
        return self._wait(self._desk.analyses.replay(id_or_name, sources_at(files, read)), on_event)

    def export(self, id: str, out: FilePath) -> None:
        """The suffix chooses the format: .html, .md, .ipynb, .xlsx or .csv."""
        self._desk.runs.export(id, Path(out))

    def list(self) -> builtins.list[RunSummary]:
        """Every run, the latest first."""
        return self._desk.runs.summaries()[::-1]

    def close(self) -> None:
        self._workbench.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _wait(self, run_id: str, on_event: OnEvent, after: int = 0) -> Answer:
        try:
            return self._desk.runs.wait(run_id, on_event, after)
        except BaseException:
            self._desk.runs.cancel(run_id)  # nobody is left to receive the answer
            raise
