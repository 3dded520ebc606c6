"""Analyses saved by name, and run again on new files with no model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from agent.errors import AbacistError, InputError, NotFoundError
from agent.messages import Message, Text
from agent.store.documents import DocumentStore
from agent.store.run_record import RunRequest, Selection
from agent.tables.types import ReadOptions
from agent.types import Progress, Redactable
from agent.workflow.state import Options
from agent.workflow.task import Task, Turn
from agent.workspace.data.conversations import Conversations
from agent.workspace.data.databases import Databases
from agent.workspace.inputs import check_text
from agent.workspace.replay.matching import TableShape, fit_tables, kept_options, pair_tables
from agent.workspace.runs.actions import Runs, user_code_state
from agent.workspace.runs.starting import RunStarter
from agent.workspace.types import Conversation, File, SavedAnalysis, Upload


class Analysis(BaseModel):
    """Part of the stored format. It holds no rows, result or prose, and outlives its conversation."""

    question: str
    code: str
    tables: list[TableShape]
    earlier: list[str] = []
    guidance: list[str] = []
    definitions: list[str] = []
    checks: bool = True
    disputed: bool = False  # a second calculation differed, and the user chose neither
    met: dict[str, dict[str, list[str]]] = {}  # digests of the values that its kept tables' code has met
    selections: list[Selection] = []
    opened_from: list[Path | None] = []  # as its conversation had it; empty if it was saved in format 1

    def databases(self) -> list[str]:
        """Those that a replay with no files fetches from. A database given by its URL is not remembered."""
        names = [each.database for each in self.selections if each.database]
        return list(dict.fromkeys(names)) if len(names) == len(self.selections) else []


class Analyses:
    def __init__(
        self,
        starter: RunStarter,
        runs: Runs,
        conversations: Conversations,
        databases: Databases,
        store: DocumentStore,
    ) -> None:
        self._starter, self._conversations, self._store = starter, conversations, store
        self._runs, self._databases = runs, databases

    def save(self, run_id: str, name: str) -> None:
        """Takes the place of an analysis with the same name."""
        self._store.put(check_text(name, "name", 200), self._of_run(run_id).model_dump(mode="json"))

    def all(self) -> list[SavedAnalysis]:
        return [_listed(name, Analysis(**saved)) for name, saved in self._store.all().items()]

    def delete(self, name: str) -> None:
        if not self._store.delete(name):
            raise NotFoundError(f"There is no saved analysis {name!r}.")

    def opened_from(self, id_or_name: str) -> list[Path | None]:
        """Where the files lay on which the analysis that `replay` would run was made. None is no path."""
        saved = self._saved(id_or_name)
        if saved and saved.opened_from:
            return saved.opened_from
        runs, owner = self._starter.services.runs, self._starter.owner
        if saved is None:
            return self._conversations.opened_from(runs.get(id_or_name, owner).conversation)
        # Format 1 did not note them, but the run that was saved may still be there.
        for run in runs.records(owner=owner, question=saved.question):
            if run.answer.code == saved.code:
                return self._conversations.opened_from(run.conversation)
        return [None]

    def replay(self, id_or_name: str, files: Sequence[File], progress: Progress | None = None) -> str:
        """Starts a run in a new conversation, and returns its id. No files means a fresh snapshot.

        The kept tables that it needs are first made again, each by a run of its own.
        """
        analysis = self._find(id_or_name)
        with self._databases.again([] if files else analysis.selections, progress) as snapshots:
            conversation = self._read_as_before(analysis, files or snapshots, progress)
        doubts: list[Text] = []
        try:
            for place, shape in enumerate(analysis.tables):
                if shape.recipe:
                    making = Analysis(
                        question=shape.recipe.question, code=shape.recipe.code, tables=analysis.tables[:place]
                    )
                    made = self._runs.wait(self._start(making, conversation.id, []))
                    if not made.code:
                        return made.id
                    self._runs.keep(made.id, shape.name)
                    doubts += [Message("list.named", name=shape.name, text=doubt) for doubt in made.doubts]
            return self._start(analysis, conversation.id, doubts)
        except AbacistError:
            self._conversations.delete(conversation.id)  # or each refused try would leave one behind
            raise

    def _start(self, analysis: Analysis, conversation_id: str, doubts: list[Text]) -> str:
        from agent.workspace.replay.fixed_dates import fixed_dates
        from agent.workspace.replay.recipes import values_not_met

        fit = fit_tables(analysis.tables, self._conversations.get(conversation_id).dataset, analysis.code)
        if analysis.tables[0].name not in (table.name for table in fit.dataset.tables):
            raise InputError(" ".join(["These files do not fit the analysis.", *map(str, fit.changes)]))
        warnings = [*doubts, *values_not_met(analysis.met, fit.dataset), *fit.doubts]
        if dates := fixed_dates(analysis.code):
            warnings.append(Message("replay.fixed_dates", dates=", ".join(dates)))
        nothing = Redactable.public("")
        task = Task(
            question=analysis.question,
            dataset=fit.dataset,
            stand_ins=fit.stand_ins,
            history=[Turn(question=earlier, code=nothing, result=nothing) for earlier in analysis.earlier],
            definitions=analysis.definitions,
        )
        privacy = self._starter.privacy
        options = Options(checks=analysis.checks, uses_model=False, privacy=privacy, unattended=True)
        told = {"guidance": analysis.guidance, "warnings": warnings, "changes": fit.changes}
        state = user_code_state(analysis.code, options, was_disputed=analysis.disputed, **told)
        request = RunRequest(kind="replay", task=task, state=state)
        return self._starter.start(conversation_id, request, fit.changes)

    def _read_as_before(
        self, analysis: Analysis, files: Sequence[File], progress: Progress | None
    ) -> Conversation:
        """Files are first taken to stand for the old ones by name or place. Their columns then tell."""
        old_files = list(
            dict.fromkeys(table.file for table in analysis.tables if not (table.stacked or table.recipe))
        )
        guesses = [
            file.name if file.name in old_files else old_files[min(place, len(old_files) - 1)]
            for place, file in enumerate(files)
        ]
        # The user's column types wait until the columns are known: a missing one is named, not refused.
        guessed = [
            _with_options(file, kept_options(analysis.tables, old_file, file.options, columns=()))
            for file, old_file in zip(files, guesses, strict=True)
        ]
        conversation = self._conversations.create(guessed, progress)
        paired = pair_tables(analysis.tables, conversation.dataset.tables)
        for place, file in enumerate(files):
            pairs = [(was, now) for was in analysis.tables if (now := paired.get(was.name))]
            pairs = [(was, now) for was, now in pairs if now.file == file.name and not was.stacked]
            if not pairs:
                continue
            columns = [column.name for _, now in pairs for column in now.columns]
            options = kept_options(analysis.tables, pairs[0][0].file, file.options, columns)
            if options != guessed[place].options:
                conversation = self._conversations.set_options(conversation.id, place, options, progress)
        return conversation

    def _saved(self, name: str) -> Analysis | None:
        saved = self._store.all().get(name.strip())
        return Analysis(**saved) if saved else None

    def _find(self, id_or_name: str) -> Analysis:
        if saved := self._saved(id_or_name):
            return saved
        try:
            return self._of_run(id_or_name)
        except NotFoundError:
            raise NotFoundError(f"There is no run or saved analysis {id_or_name!r}.") from None

    def _of_run(self, run_id: str) -> Analysis:
        from agent.workspace.replay.recipes import needed_tables, values_met

        run = self._runs.answered(run_id)
        tables = needed_tables(run.answer.code, run.task.dataset)
        if labelled := [table.name for table in tables if table.recipe and table.recipe.column]:
            raise InputError(
                f"This answer rests on {labelled[0]}, which a model labelled, and a replay calls no model. "
                "Ask it anew on the new file."
            )
        return Analysis(
            question=run.task.question,
            code=run.answer.code,
            tables=[TableShape.of(table) for table in tables],
            met=values_met(tables),
            earlier=[turn.question for turn in run.task.history],
            guidance=run.guidance,
            definitions=run.task.definitions,
            checks=run.options.checks,
            disputed=run.disputed,
            selections=run.selections,
            opened_from=self._conversations.opened_from(run.conversation),
        )


def _listed(name: str, analysis: Analysis) -> SavedAnalysis:
    return SavedAnalysis(
        name=name,
        question=analysis.question,
        code=analysis.code,
        files=list(dict.fromkeys(table.file for table in analysis.tables if not table.recipe)),
        databases=analysis.databases(),
    )


def _with_options(file: File, options: ReadOptions) -> File:
    if isinstance(file, Upload):
        return replace(file, options=options)
    return file.model_copy(update={"options": options})
