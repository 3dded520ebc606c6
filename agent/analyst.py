"""`Analyst`, the public Python interface."""

import builtins
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias

from agent.backend import Backend
from agent.local_answer import LocalAnswer
from agent.settings import Settings
from agent.tables.types import Dataset, FilePath, Files, ReadOptions, sources_at
from agent.types import Effort, Event, RunSummary
from agent.workspace.inputs import check_question
from agent.workspace.replay.replaying import NewData
from agent.workspace.scoring import Score
from agent.workspace.types import File, Remembered, Upload

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "Files | pd.DataFrame | Mapping[str, pd.DataFrame]"
OnEvent = Callable[[Event], None] | None


class Analyst:
    """Answers questions about files and DataFrames. Threads can share one; close it to end its sandboxes.

    Calls block until the run ends or pauses. Bad input raises `InputError`, and a model or sandbox that is
    not ready raises `SetupError`. Code that fails is not an error: it is an `Answer` with that status.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self._backend = Backend(settings or Settings.load())
        self._workspace = self._backend.workspace()

    def ask(
        self,
        question: str,
        files: Data = (),
        *,
        follows: str | None = None,
        effort: Effort = "quick",
        report: bool = True,
        max_attempts: int = 3,
        review: bool = False,
        read: ReadOptions | None = None,
        on_event: OnEvent = None,
    ) -> LocalAnswer:
        """With `follows`, a follow-up to that run, and any files join its conversation."""
        check_question(question, effort, max_attempts)
        conversations, runs, sources = (
            self._workspace.conversations,
            self._workspace.runs,
            _inputs(files, read),
        )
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
        self, code: str, files: Data, *, read: ReadOptions | None = None, on_event: OnEvent = None
    ) -> LocalAnswer:
        """Your own code, in the same sandbox, with no model."""
        conversation = self._workspace.conversations.create(_inputs(files, read))
        return self._wait(self._workspace.runs.execute(conversation.id, code), on_event)

    def inspect(self, files: Data, *, read: ReadOptions | None = None) -> Dataset:
        return self._workspace.conversations.inspect(_inputs(files, read))

    def resume(
        self,
        id: str,
        *,
        approve: bool = False,
        code: str | None = None,
        reply: str | None = None,
        choose: int | None = None,
        on_event: OnEvent = None,
    ) -> LocalAnswer:
        """Go on with a stopped run.

        On a finished one, `code` reruns it, `reply` revises it, and `choose` takes an alternative, from 1.
        """
        seen = len(self._workspace.runs.events(id))
        run_id = self._workspace.runs.resume(id, approve=approve, code=code, reply=reply, choose=choose)
        return self._wait(run_id, on_event, seen if run_id == id else 0)

    def save(self, id: str, name: str) -> None:
        self._workspace.analyses.save(id, name)

    def keep(self, id: str, name: str) -> None:
        """That run's whole result becomes `tables[name]` for the questions that follow it."""
        self._workspace.runs.keep(id, name)

    def report(
        self, name: str, ids: Sequence[str], *, title: str | None = None, appendix: bool | None = None
    ) -> None:
        """Saves those answers, in order, as a report. `export` and `replay` take its name."""
        self._workspace.reports.save(name, [ids] if isinstance(ids, str) else ids, title, appendix)

    def replay(
        self,
        id_or_name: str,
        files: Data = (),
        *,
        values: Mapping[str, object] | None = None,
        renamed: Mapping[str, str] | None = None,
        rewrite: bool = False,
        read: ReadOptions | None = None,
        on_event: OnEvent = None,
    ) -> LocalAnswer:
        """The same code on new files, with no model. With none, on a fresh snapshot of its database.

        `values` sets its params, `renamed` gives a column's new name by its old one, and `rewrite` has the
        model write the prose. A report comes back as one answer, whose `id` is the new edition's name.
        """
        workspace = self._workspace
        made = workspace.replay(id_or_name, NewData(_inputs(files, read), values or {}, renamed or {}))
        if is_run := not workspace.reports.find(made):
            self._wait(made, on_event)
        if rewrite:
            workspace.write_afresh(made)
        return (
            LocalAnswer.of(workspace.runs.contents(made))
            if is_run
            else LocalAnswer.of_report(workspace.reports.answer(made))
        )

    def export(self, id: str, out: FilePath) -> None:
        """A run, or a report by its name. The suffix chooses the format: .pdf, .docx, .html, .md, .ipynb,
        .xlsx or .csv.
        """
        self._workspace.export(id, Path(out))

    def confirm(self, id: str) -> None:
        """Marks an answer as right. Its question and code then serve as an example for like questions."""
        self._workspace.runs.confirm(id)

    def remembered(self) -> builtins.list[Remembered]:
        """The confirmed answers and the definitions."""
        return self._workspace.remembered()

    def forget(self, id: str) -> None:
        self._workspace.forget(id)

    def evaluate(self, *, model: str | None = None, prompts: FilePath | None = None) -> Score:
        """Asks the confirmed questions again, each without its own example."""
        return self._workspace.evaluator.score(model, Path(prompts) if prompts else None)

    def list(self) -> builtins.list[RunSummary]:
        """Every run, the latest first."""
        return self._workspace.runs.summaries()[::-1]

    def close(self) -> None:
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _wait(self, run_id: str, on_event: OnEvent, after: int = 0) -> LocalAnswer:
        try:
            self._workspace.runs.wait(run_id, on_event, after)
        except BaseException:
            self._workspace.runs.cancel(run_id)  # nobody is left to receive the answer
            raise
        return LocalAnswer.of(self._workspace.runs.contents(run_id))


def _inputs(data: Data, read: ReadOptions | None) -> list[File]:
    if isinstance(data, str | os.PathLike):
        return [*sources_at(data, read)]
    if isinstance(data, Iterable) and not (isinstance(data, Mapping) or hasattr(data, "to_numpy")):
        return [file for each in data for file in _inputs(each, read)]
    from agent.tables.formats.frames import frame_as_parquet  # with pandas, which a path does not need

    named = data if isinstance(data, Mapping) else {"data": data}
    options = read or ReadOptions()
    return [Upload(f"{name}.parquet", frame_as_parquet(frame), options) for name, frame in named.items()]
