"""Reads new files as an analysis's own were read, and runs its code on them with no model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from agent.errors import AbacistError, InputError
from agent.messages import Message, Text, clipped
from agent.store.run_record import Replayed, RunRequest
from agent.tables.options import split
from agent.tables.types import ReadOptions
from agent.types import Progress, Redactable
from agent.workflow.explain.param_calls import with_values
from agent.workflow.state import Options
from agent.workflow.task import Task, Turn
from agent.workspace.data.conversations import Conversations
from agent.workspace.data.databases import Databases
from agent.workspace.inputs import check_values
from agent.workspace.replay.analysis import Analysis
from agent.workspace.replay.matching import TableShape, fit_tables, kept_options, new_names, pair_tables
from agent.workspace.runs.actions import Runs
from agent.workspace.runs.starting import RunStarter
from agent.workspace.types import Conversation, File, Upload


@dataclass(frozen=True)
class NewData:
    files: Sequence[File]  # none means a fresh snapshot
    values: Mapping[str, object] = field(default_factory=dict)  # for params
    renamed: Mapping[str, str] = field(default_factory=dict)  # a column's new name, by its old one
    progress: Progress | None = None
    may_reuse: bool = True  # a report's last edition stands in for the files that are not given


class Replayer:
    def __init__(
        self, starter: RunStarter, runs: Runs, conversations: Conversations, databases: Databases
    ) -> None:
        self._starter, self._conversations = starter, conversations
        self._runs, self._databases = runs, databases

    @contextmanager
    def reading(self, analyses: Sequence[Analysis], data: NewData, name: str) -> Iterator[Conversation]:
        """A new conversation, named after what is replayed and the files. A refusal leaves none behind."""
        check_values(data.values, [code for analysis in analyses for code in analysis.scripts])
        shapes = list({(t.name, t.file): t for analysis in analyses for t in analysis.tables}.values())
        selections = list({each.model_dump_json(): each for a in analyses for each in a.selections}.values())
        with self._databases.again([] if data.files else selections, data.progress) as snapshots:
            conversation = self._read_as_before(shapes, data.files or snapshots, data.progress)
        try:
            conversation = self._with_old_names(conversation, analyses, data)
            self._conversations.rename(
                conversation.id, clipped(f"{name} – {', '.join(conversation.files)}", 180)
            )
            yield self._conversations.get(conversation.id)
        except AbacistError:
            self._conversations.delete(conversation.id)
            raise

    def add_not_given(self, conversation_id: str, analyses: Sequence[Analysis], earlier_id: str) -> list[str]:
        """Takes from an earlier conversation the files whose tables have no new one. Returns their names."""
        new, old = (self._conversations.get(each).dataset.tables for each in (conversation_id, earlier_id))
        names = set()
        for analysis in analyses:
            paired, before = pair_tables(analysis.tables, new), pair_tables(analysis.tables, old)
            names |= {table.file for name, table in before.items() if name not in paired and not table.recipe}
        with self._conversations.own_files(earlier_id, names - {table.file for table in new}) as files:
            if files:
                self._conversations.add_files(conversation_id, files)
            return [file.name for file in files]

    def start(
        self,
        analysis: Analysis,
        conversation_id: str,
        data: NewData,
        name: str,
        beside: Sequence[Analysis] = (),
        reused: Sequence[str] = (),
    ) -> str:
        """The kept tables that it needs are first made again, each by a run of its own.

        `beside` are the other analyses of its report. Returns the last run, or the one that failed.
        """
        values = check_values(data.values, [code for each in (analysis, *beside) for code in each.scripts])
        replayed = Replayed(name=name, values=values, met=analysis.met, reused=list(reused))
        for place, shape in enumerate(analysis.tables):
            there = {
                t.name: t.recipe.code
                for t in self._conversations.get(conversation_id).dataset.tables
                if t.recipe
            }
            if shape.recipe and there.get(shape.name) != with_values(shape.recipe.code, values):
                making = Analysis(
                    question=shape.recipe.question,
                    code=shape.recipe.code,
                    tables=analysis.tables[:place],
                    functions_version=shape.recipe.functions_version,
                    language_code=analysis.language_code,
                )
                made = self._runs.wait(self._start(making, conversation_id, replayed, beside))
                if not made.code:
                    return made.id
                self._runs.keep(made.id, shape.name)
        return self._start(analysis, conversation_id, replayed, beside)

    def _start(
        self, analysis: Analysis, conversation_id: str, replayed: Replayed, beside: Sequence[Analysis]
    ) -> str:
        from agent.workflow.explain.syntax import Program
        from agent.workspace.replay.fixed_dates import fixed_dates
        from agent.workspace.replay.recipes import values_not_met

        dataset, code = (
            self._conversations.get(conversation_id).dataset,
            with_values(analysis.code, replayed.values),
        )
        of_others = {
            table.name for each in beside for table in pair_tables(each.tables, dataset.tables).values()
        }
        fit = fit_tables(analysis.tables, dataset, code, of_others)
        if analysis.tables[0].name not in (table.name for table in fit.dataset.tables):
            raise InputError(" ".join(["These files do not fit the analysis.", *map(str, fit.changes)]))
        warnings: list[Text] = [*values_not_met(analysis.met, fit.dataset), *fit.doubts]
        used = Program(code, fit.dataset).tables
        warnings += [Message("replay.reused", name=t.file) for t in used if t.file in replayed.reused]
        if dates := fixed_dates(code, replayed.values):
            warnings.append(Message("replay.fixed_dates", dates=", ".join(dates)))
        nothing = Redactable.public("")
        task = Task(
            question=analysis.question,
            dataset=fit.dataset,
            stand_ins=fit.stand_ins,
            history=[Turn(question=earlier, code=nothing, result=nothing) for earlier in analysis.earlier],
            definitions=analysis.definitions,
            language_code=analysis.language_code,
        )
        privacy = self._starter.privacy
        options = Options(checks=analysis.checks, uses_model=False, privacy=privacy, unattended=True)
        told = {"guidance": analysis.guidance, "warnings": warnings, "changes": fit.changes}
        told["functions_were"] = analysis.functions_version
        request = RunRequest(
            kind="replay",
            task=task,
            state=analysis.investigation.state(code, options, was_disputed=analysis.disputed, **told),
            replayed=replayed.model_copy(update={"missing": fit.missing}),
            chart_forms=analysis.chart_forms,
        )
        return self._starter.start(conversation_id, request, fit.changes)

    def _with_old_names(
        self, conversation: Conversation, analyses: Sequence[Analysis], data: NewData
    ) -> Conversation:
        by_file: dict[str, dict[str, str]] = {}
        for analysis in analyses:
            paired = pair_tables(analysis.tables, conversation.dataset.tables)
            for was in (was for was in analysis.tables if was.name in paired):
                names = new_names(was, paired[was.name], {**analysis.renamed, **data.renamed})
                by_file.setdefault(paired[was.name].file, {}).update(names)
        for old, new in data.renamed.items():
            if not any(names.get(old) == new for names in by_file.values()):
                raise InputError(f"No table here lacks a column {old!r} and has a new one named {new!r}.")
        for place, source in enumerate(conversation.sources):
            if names := by_file.get(source.name, {}):
                shapes = [shape for analysis in analyses for shape in analysis.tables]
                types = {
                    name: shape.decisions.column_types[name]
                    for shape in shapes
                    for name in split(shape.decisions)[0].column_types.keys() & names.keys()
                }
                changes = {
                    "renamed": source.options.renamed | names,
                    "column_types": source.options.column_types | types,
                }
                options = source.options.model_copy(update=changes)
                conversation = self._conversations.set_options(conversation.id, place, options, data.progress)
        return conversation

    def _read_as_before(
        self, shapes: list[TableShape], files: Sequence[File], progress: Progress | None
    ) -> Conversation:
        """Files are first taken to stand for the old ones by name or place. Their columns then tell."""
        old_files = list(dict.fromkeys(table.file for table in shapes if not (table.stacked or table.recipe)))
        guesses = [
            file.name if file.name in old_files else old_files[min(place, len(old_files) - 1)]
            for place, file in enumerate(files)
        ]
        # The user's column types wait until the columns are known: a missing one is named, not refused.
        guessed = [
            _with_options(file, kept_options(shapes, old_file, file.options, columns=()))
            for file, old_file in zip(files, guesses, strict=True)
        ]
        conversation = self._conversations.create(guessed, progress)
        paired = pair_tables(shapes, conversation.dataset.tables)
        for place, file in enumerate(files):
            pairs = [(was, now) for was in shapes if (now := paired.get(was.name))]
            pairs = [(was, now) for was, now in pairs if now.file == file.name and not was.stacked]
            if not pairs:
                continue
            columns = [column.name for _, now in pairs for column in now.columns]
            options = kept_options(shapes, pairs[0][0].file, file.options, columns)
            if options != guessed[place].options:
                conversation = self._conversations.set_options(conversation.id, place, options, progress)
        return conversation


def _with_options(file: File, options: ReadOptions) -> File:
    if isinstance(file, Upload):
        return replace(file, options=options)
    return file.model_copy(update={"options": options})
