"""Analyses saved by name, and run again on new files with no model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel

from agent.errors import InputError, NotFoundError
from agent.records import Worded
from agent.store.documents import DocumentStore
from agent.tables.types import Dataset, ReadOptions
from agent.workbench.conversations import Conversations, File, Progress
from agent.workbench.inputs import user_text
from agent.workbench.launch import Launcher
from agent.workbench.matching import TableShape, fit_tables, kept_decisions, pair_tables
from agent.workbench.reading import answered_row
from agent.workbench.runs import given_code
from agent.workbench.stored import Request, Standing
from agent.workbench.views import Conversation, SavedAnalysis, Upload
from agent.workflow.state import Options
from agent.workflow.task import Task, Turn


class Analysis(BaseModel):
    """Part of the stored format. It holds no rows, result or prose, and outlives its conversation."""

    question: str
    code: str
    tables: list[TableShape]
    overrides: dict[str, ReadOptions] = {}
    earlier: list[str] = []
    guidance: list[str] = []
    definitions: list[str] = []
    checks: bool = True


class Analyses:
    def __init__(self, launcher: Launcher, conversations: Conversations, store: DocumentStore) -> None:
        self._launcher, self._conversations, self._store = launcher, conversations, store

    def save(self, run_id: str, name: str) -> None:
        """Takes the place of an analysis with the same name."""
        self._store.put(user_text(name, "name", 200), self._of_run(run_id).model_dump(mode="json"))

    def all(self) -> list[SavedAnalysis]:
        return [
            SavedAnalysis(name=name, **saved, files=list(dict.fromkeys(t["file"] for t in saved["tables"])))
            for name, saved in self._store.all().items()
        ]

    def delete(self, name: str) -> None:
        if not self._store.delete(name):
            raise NotFoundError(f"There is no saved analysis {name!r}.")

    def replay(self, id_or_name: str, files: Sequence[File], progress: Progress | None = None) -> str:
        """Starts a run in a new conversation, and returns its id."""
        from agent.workflow.checks import fixed_dates

        analysis = self._find(id_or_name)
        conversation = self._conversations.create(_with_overrides(analysis, files), progress)
        conversation, warnings = self._read_as_before(analysis, conversation, progress)
        fit = fit_tables(analysis.tables, conversation.dataset, analysis.code)
        if analysis.tables[0].name not in (table.name for table in fit.dataset.tables):
            self._conversations.delete(conversation.id)
            raise InputError(" ".join(["These files do not fit the analysis.", *fit.changes]))
        warnings += fit.doubts
        if dates := fixed_dates(analysis.code):
            warnings.append(
                f"The code holds fixed dates ({', '.join(dates)}), which do not move with the data."
            )
        nothing = Worded.public("")
        task = Task(
            question=analysis.question,
            dataset=fit.dataset,
            history=[Turn(question=earlier, code=nothing, result=nothing) for earlier in analysis.earlier],
            definitions=analysis.definitions,
        )
        options = Options(checks=analysis.checks, uses_model=False, privacy=self._launcher.settings.privacy)
        told = {"guidance": analysis.guidance, "warnings": warnings, "changes": fit.changes}
        state = given_code(analysis.code, options) | told
        request = Request(kind="replay", task=task, state=state, overrides=conversation.overrides())
        return self._launcher.start(conversation.id, request, fit.changes)

    def _read_as_before(
        self, analysis: Analysis, conversation: Conversation, progress: Progress | None
    ) -> tuple[Conversation, list[str]]:
        """Keep each old decision, unless the new file contradicts it: values would then go missing."""
        warnings = []
        for was in analysis.tables:
            now = pair_tables(analysis.tables, conversation.dataset.tables).get(was.name)
            if now is None or now.stacked_from:
                continue
            place = [source.name for source in conversation.sources].index(now.file)
            given = conversation.sources[place].options
            kept = kept_decisions(was, now, analysis.overrides.get(was.file, ReadOptions()).column_types)
            if (options := _overruled(kept, given)) == given:
                continue
            with suppress(InputError):
                reread = self._conversations.set_options(conversation.id, place, options, progress)
                if _loses_nothing(conversation.dataset, reread.dataset):
                    conversation = reread
                    continue
                self._conversations.set_options(conversation.id, place, given)
            warnings.append(
                f"{now.file} does not fit the way that the earlier file's dates, numbers or types were read, "
                "so it was read in its own way."
            )
        return conversation, warnings

    def _find(self, id_or_name: str) -> Analysis:
        if saved := self._store.all().get(id_or_name.strip()):
            return Analysis(**saved)
        try:
            return self._of_run(id_or_name)
        except NotFoundError:
            raise NotFoundError(f"There is no run or saved analysis {id_or_name!r}.") from None

    def _of_run(self, run_id: str) -> Analysis:
        row = answered_row(self._launcher.services, self._launcher.owner, run_id)
        request, standing = Request(**row.request), Standing(**row.standing)
        return Analysis(
            question=row.question,
            code=standing.answer.code,
            tables=[TableShape.of(table) for table in request.task.dataset.tables],
            overrides=request.overrides,
            earlier=[turn.question for turn in request.task.history],
            guidance=standing.guidance,
            definitions=request.task.definitions,
            checks=request.state["options"]["checks"],
        )


def _with_overrides(analysis: Analysis, files: Sequence[File]) -> list[File]:
    """What the user said of a file's layout goes to the file of the same name, or else in the same place."""
    earlier = list(analysis.overrides.values())
    changed: list[File] = []
    for place, file in enumerate(files):
        said = analysis.overrides.get(file.name, earlier[min(place, len(earlier) - 1)] if earlier else None)
        layout = said.model_dump(include={"encoding", "separator", "header_row"}) if said else {}
        options = _overruled(ReadOptions(**layout), file.options)
        changed.append(
            replace(file, options=options)
            if isinstance(file, Upload)
            else file.model_copy(update={"options": options})
        )
    return changed


def _overruled(kept: ReadOptions, given: ReadOptions) -> ReadOptions:
    types = {"column_types": kept.column_types | given.column_types}
    return kept.model_copy(update=given.model_dump(exclude_defaults=True) | types)


def _loses_nothing(before: Dataset, after: Dataset) -> bool:
    def missing(dataset: Dataset) -> int:
        return sum(column.missing for table in dataset.tables for column in table.columns)

    return missing(after) <= missing(before)
