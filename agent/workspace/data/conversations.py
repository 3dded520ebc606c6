"""One user's conversations and their files."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from agent.errors import BusyError, InputError
from agent.samples import samples
from agent.store.conversations import ConversationRow
from agent.store.disk import DiskFullError, naming_full_disk
from agent.store.run_record import with_paths
from agent.tables.options import split
from agent.tables.types import Dataset, ReadOptions, Recipe, Source
from agent.types import Progress
from agent.workspace.data.databases import Snapshot
from agent.workspace.data.originals import Originals
from agent.workspace.inputs import check_text
from agent.workspace.quota import Quota
from agent.workspace.services import Services
from agent.workspace.types import Conversation, ConversationSummary, File, Upload


class Conversations:
    def __init__(self, services: Services, owner: str, quota: Quota | None) -> None:
        self._services, self._owner, self._quota = services, owner, quota
        self._store, self._files = services.conversations, services.files
        self.after_delete: list[Callable[[], object]] = []  # of whatever quotes a conversation's answers

    def create(
        self, files: Sequence[File], progress: Progress | None = None, *, keep_good: bool = False
    ) -> Conversation:
        conversation_id = self._store.create(self._owner)
        try:
            return self.add_files(conversation_id, files, progress, keep_good=keep_good)
        except BaseException:
            with suppress(DiskFullError):  # it holds nothing, and is not listed
                self._store.delete(conversation_id)
            raise

    def copy(self, conversation_id: str, title: str) -> str:
        """A new one with the same files and tables, and no runs."""
        row, new = self._store.get(self._owner, conversation_id), self._store.create(self._owner)
        held = [
            *(each["path"] for each in row.sources),
            *(Path(each["path"]).parent.as_posix() for each in row.dataset["tables"]),
        ]
        held = [path for path in held if not Path(path).is_absolute()]  # format 1 read large files in place
        self._store.set_files(
            replace(self._store.get(self._owner, new), opened_from=row.opened_from),
            row.sources,
            row.dataset,
            held,
        )
        self._store.touch(new, title)
        return new

    def get(self, conversation_id: str) -> Conversation:
        row = self._store.get(self._owner, conversation_id)
        return Conversation(
            **_summary(row.id, row.title, row.updated, row.sources).model_dump(),
            sources=self._sources(row),
            dataset=self._dataset(row),
        )

    def search(self, text: str = "") -> list[ConversationSummary]:
        """Those whose title, files and questions hold every word of the text, the latest first."""
        words, asked = text.casefold().split(), defaultdict(list)
        for run in self._services.runs.summaries(owner=self._owner) if words else []:
            asked[run.conversation].append(run.question)
        return [
            found
            for found in (_summary(*row) for row in self._store.of(self._owner))
            if all(
                word in " ".join([found.title, *found.files, *asked[found.id]]).casefold() for word in words
            )
        ]

    def add_files(
        self,
        conversation_id: str,
        files: Sequence[File],
        progress: Progress | None = None,
        *,
        keep_good: bool = False,
    ) -> Conversation:
        """A file with the name of an earlier one takes its place and the user's overrules for it.

        Earlier answers keep the data they had. With `keep_good`, bad files are an error only if all are bad.
        """
        _require_some(files)
        with self._changing(conversation_id) as (row, originals):
            sources, origins = self._sources(row), list(row.opened_from)
            places = {source.name: place for place, source in enumerate(sources)}
            replaced, refused = [], []
            for file in files:
                place = places.get(file.name)
                try:
                    self._admit(file)
                    with naming_full_disk(self._files.home):  # which is no fault of this file
                        earlier = None if place is None else sources[place]
                        source = self._read_alone(originals.keep(file), earlier, progress)
                except InputError as error:
                    if not keep_good:
                        raise
                    refused.append(str(error))
                    continue
                origins.append(_origin(file))
                if place is None:
                    sources.append(source)
                else:
                    sources[places.pop(file.name)] = source
                    replaced.append(file.name)
            if len(refused) == len(files):
                raise InputError(" ".join(refused))
            row = replace(row, opened_from=list(dict.fromkeys(origins)))
            conversation = self._read(row, sources, originals, progress)
        return conversation.model_copy(update={"replaced": replaced, "refused": refused})

    def add_made(self, conversation_id: str, file: Upload, recipe: Recipe) -> Conversation:
        """A table that was made from the others. It takes the place of a made one of the same name."""
        with self._changing(conversation_id) as (row, originals), naming_full_disk(self._files.home):
            made = originals.keep(file).model_copy(update={"recipe": recipe})
            sources = [source for source in self._sources(row) if source.name != file.name]
            return self._read(row, [*sources, made], originals, None)

    def remove_file(self, conversation_id: str, file: int, progress: Progress | None = None) -> Conversation:
        """Take out one of `sources`. Earlier answers keep the data they had."""
        with self._changing(conversation_id) as (row, originals):
            sources = self._sources(row)
            removed = sources.pop(_place(file, sources))
            if not sources:
                raise InputError(
                    f"{removed.name} is this conversation's only file. "
                    "Add another first, or delete the conversation."
                )
            return self._read(row, sources, originals, progress)

    def set_options(
        self, conversation_id: str, file: int, options: ReadOptions, progress: Progress | None = None
    ) -> Conversation:
        """Read one of `sources` again with these options."""
        with self._changing(conversation_id) as (row, originals):
            sources = self._sources(row)
            sources[_place(file, sources)].options = options
            sources[file] = originals.keep(sources[file])
            return self._read(row, sources, originals, progress)

    def opened_from(self, conversation_id: str) -> list[Path | None]:
        """Where each file that it has ever had lay, with links resolved; None for an upload or a snapshot."""
        paths = self._store.get(self._owner, conversation_id).opened_from
        return [Path(path) if path else None for path in paths]

    @contextmanager
    def own_files(self, conversation_id: str, names: Collection[str] | None = None) -> Iterator[list[Upload]]:
        """The user's files, or those of them that are named, to be read into another conversation."""
        sources = [each for each in self.get(conversation_id).sources if not each.recipe]
        with ExitStack() as opened:
            yield [
                Upload(each.name, opened.enter_context(each.path.open("rb")), each.options)
                for each in sources
                if names is None or each.name in names
            ]

    def inspect(self, files: Sequence[File], progress: Progress | None = None) -> Dataset:
        """Reads files without keeping them, so the tables' paths no longer exist afterwards."""
        _require_some(files)
        with self._services.sweeper.reading() as scratch:
            originals = Originals(self._files, scratch)
            sources = [originals.keep(f) if isinstance(f, Upload) else originals.whole(f) for f in files]
            return self._tables_of(sources, progress)

    def rename(self, conversation_id: str, title: str) -> None:
        self._store.touch(self._store.get(self._owner, conversation_id).id, check_text(title, "title", 200))

    def delete(self, conversation_id: str) -> None:
        """With its runs, checkpoints and charts, and the uploads that no other conversation holds."""
        row = self._store.get(self._owner, conversation_id)
        self._services.stop_runs_in(row.id)
        self._services.sandboxes.release(row.id)
        self._services.sweeper.delete(row.id)
        for forget in self.after_delete:
            forget()

    @contextmanager
    def _changing(self, conversation_id: str) -> Iterator[tuple[ConversationRow, Originals]]:
        with self._services.sweeper.reading() as scratch:
            row = self._store.get(self._owner, conversation_id)
            if self._quota:
                self._quota.spend_request()
            yield row, Originals(self._files, scratch)

    def _admit(self, file: File) -> None:
        if self._quota is None:
            return
        if isinstance(file, Upload):
            self._quota.check_size(file.name, file.content.seek(0, os.SEEK_END))
            file.content.seek(0)
        elif not (isinstance(file, Snapshot) or any(file.path in sample.paths for sample in samples())):
            raise InputError("A shared server opens no file by its path. Upload the file.")

    def _read_alone(self, source: Source, earlier: Source | None, progress: Progress | None) -> Source:
        """So that an error is this file's own. It comes back with those of `earlier`'s overrules that fit."""

        def columns(options: ReadOptions) -> set[str]:
            dataset = self._tables_of([source.model_copy(update={"options": options})], progress)
            return {column.name for table in dataset.tables for column in table.columns}

        overrules = split(earlier.options)[0] if earlier else ReadOptions()
        try:
            columns(_inherit(source.options, overrules))
        except InputError:
            if not (types := overrules.column_types):
                raise
            overrules.column_types = {}
            present = columns(_inherit(source.options, overrules))
            overrules.column_types = {name: kind for name, kind in types.items() if name in present}
            columns(_inherit(source.options, overrules))
        return source.model_copy(update={"options": _inherit(source.options, overrules)})

    def _tables_of(self, sources: Sequence[Source], progress: Progress | None) -> Dataset:
        from agent.tables.reader import read_dataset

        return read_dataset(sources, self._files.tables, progress)

    def _read(
        self, row: ConversationRow, sources: list[Source], originals: Originals, progress: Progress | None
    ) -> Conversation:
        before = self._dataset(row)
        sources = [kept for source in sources for kept in originals.as_read(source, before)]
        dataset = self._tables_of(sources, progress)
        needed = [*(source.path for source in sources), *(table.path.parent for table in dataset.tables)]
        stored = [
            source.model_dump(mode="json") | {"path": self._files.relative(source.path).as_posix()}
            for source in sources
        ]
        tables = with_paths(dataset, self._files.relative).model_dump(mode="json")
        held = [path.relative_to(self._files.home).as_posix() for path in needed]
        if not self._store.set_files(row, stored, tables, held):
            raise BusyError("These files were changed elsewhere just now. Please try again.")
        return self.get(row.id)

    def _dataset(self, row: ConversationRow) -> Dataset:
        return with_paths(Dataset.model_validate(row.dataset), self._files.home.joinpath)

    def _sources(self, row: ConversationRow) -> list[Source]:
        return [
            (Snapshot if "selection" in source else Source)(
                **source | {"path": self._files.home / source["path"]}
            )
            for source in row.sources
        ]


def _inherit(options: ReadOptions, overrules: ReadOptions) -> ReadOptions:
    """The options given for this file come first, then those of the file that it replaces."""
    if overrules == ReadOptions():
        return options
    earlier, now = (each.model_dump(exclude_none=True) for each in (overrules, split(options)[0]))
    both = {key: earlier[key] | now[key] for key in ("column_types", "sheets", "renamed")}
    return ReadOptions(**earlier | now | both)


def _place(file: int, sources: list[Source]) -> int:
    if not 0 <= file < len(sources):
        raise InputError("That file is no longer in this conversation.")
    return file


def _origin(file: File) -> str | None:
    return None if isinstance(file, Upload | Snapshot) else os.path.realpath(file.path.expanduser())


def _summary(id: str, title: str, updated: float, sources: list[dict[str, str]]) -> ConversationSummary:
    files = [source["name"] for source in sources]
    when = datetime.fromtimestamp(updated, UTC)
    return ConversationSummary(id=id, title=title or ", ".join(files), updated=when, files=files)


def _require_some(files: Sequence[File]) -> None:
    if not files:
        raise InputError("Give at least one file.")
