"""What a user does to reports: make, edit and show them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from agent.errors import InputError
from agent.messages import Language
from agent.report.text import escape
from agent.types import Answer, Progress, Usage
from agent.workspace.inputs import check_text
from agent.workspace.reports.records import Entry, Report, ReportStore
from agent.workspace.runs.actions import Runs
from agent.workspace.runs.titles import with_values_set

if TYPE_CHECKING:
    from agent.report.export.contents import Document

_SHOWN_ROWS = 20


class Reports:
    def __init__(self, store: ReportStore, runs: Runs) -> None:
        self._store, self._runs = store, runs
        self.find, self.get, self.delete = store.find, store.get, store.delete

    def all(self) -> list[Report]:
        return self._store.all()

    def save(
        self, name: str, run_ids: Sequence[str], title: str | None = None, appendix: bool | None = None
    ) -> None:
        """Takes the place of a report with the same name, but keeps what the user wrote on these answers."""
        if not run_ids:
            raise InputError("Name at least one answer for the report.")
        before = self._store.find(name)
        edited = {entry.run: entry for entry in before.entries} if before else {}
        entries = [edited.get(run_id) or self._store.entry_of(run_id) for run_id in dict.fromkeys(run_ids)]
        report = before or Report(name=name, title=name)
        if not (set(report.runs) <= set(run_ids) or report.is_summary_edited):
            report.summary = ""
        for place, note in enumerate(report.entries):
            entries[place:place] = [] if note.run else [note]
        report.title, report.entries, report.made = title or report.title, entries, datetime.now(UTC)
        report.appendix = report.appendix if appendix is None else appendix
        self._store.put(report)

    def of_runs(self, title: str, run_ids: Sequence[str]) -> str:
        """A new report of those that have a result. Returns its name."""
        name = self._store.free_name(title)
        self.save(name, [run_id for run_id in run_ids if self._runs.get(run_id).has_result], title)
        return name

    def add(self, name: str, run_id: str) -> None:
        report = self._store.find(name) or Report(name=name, title=name)
        if run_id not in report.runs:
            report.entries.append(self._store.entry_of(run_id))
            report.made = datetime.now(UTC)
            self._store.put(report)

    def edit(
        self, name: str, *, title: str | None = None, summary: str | None = None, appendix: bool | None = None
    ) -> None:
        with self._changing(name) as report:
            report.title = report.title if title is None else title
            if summary is not None:
                report.summary, report.is_summary_edited = _as_markdown(summary), True
            report.appendix = report.appendix if appendix is None else appendix

    def add_note(self, name: str) -> None:
        with self._changing(name) as report:
            report.entries.append(Entry())

    def edit_entry(self, name: str, key: str, *, title: str | None = None, text: str | None = None) -> None:
        """The texts are plain. An answer whose text is emptied gets its own back."""
        with self._changing(name) as report:
            entry = _entry(report, key)
            if title is not None:
                entry.title = check_text(title, "title", 200) if title.strip() or entry.run else ""
            entry.text = entry.text if text is None else _as_markdown(text)

    def move(self, name: str, key: str, places: int) -> None:
        with self._changing(name) as report:
            place = report.entries.index(_entry(report, key))
            report.entries.insert(max(place + places, 0), report.entries.pop(place))

    def remove(self, name: str, key: str) -> None:
        with self._changing(name) as report:
            report.entries.remove(entry := _entry(report, key))
            if entry.run and not report.is_summary_edited:  # it may quote that answer
                report.summary = ""

    def write(self, name: str, progress: Progress | None = None) -> None:
        """Has the model write the summary, and the prose of the answers that were made without it."""
        report = self._whole(name)
        runs = [run for run in map(self._runs.get, report.runs) if run.has_result]
        if not runs:
            raise InputError("This report has no result to write about.")
        for number, run in enumerate(runs):
            if run.result and not run.answer.usage.model_calls:
                if progress:
                    progress("The model is writing", number / (len(runs) + 1))
                self._runs.write_afresh(run.id)
                self._runs.wait(run.id)
        if progress:
            progress("The model is writing the summary", len(runs) / (len(runs) + 1))
        self._runs.wait(self._runs.summarise(runs[-1].id, report.name, report.title))

    def document(self, name: str) -> "Document":
        from agent.report.export.contents import Document, Item

        report, items, languages = self._whole(name), [], []
        for entry in report.entries:
            contents = self._runs.contents(entry.run) if entry.run else None
            languages += [contents.language] if contents else []
            text = entry.text or (contents.lead if contents else "")
            title = with_values_set(entry.title, self._runs.get(entry.run)) if entry.run else entry.title
            items.append(Item(title, text, contents if entry.analysis else None, entry.moved))
        language = max(languages, key=languages.count, default=Language.EN)
        doubted = [item.title for item in items if item.contents and item.contents.answer.doubts]
        # Some read the summary alone.
        warning = [language.say("report.see_doubts", titles=doubted)] * bool(doubted and report.summary)
        return Document(
            report.title,
            report.made.astimezone().date(),
            language,
            [item for item in items if item.title or item.text],
            is_report=True,
            summary=report.summary,
            doubts=[*report.doubts, *warning],
            appendix=report.appendix,
        )

    def answer(self, name: str) -> Answer:
        """The whole as one answer, whose id is the report's name."""
        from agent.report.export.blocks import blocks_of
        from agent.report.export.markdown import as_markdown, opening
        from agent.tables.names import unique

        document = self.document(name)
        titles = unique(item.title for item, _ in document.answers)
        answers = dict(zip(titles, (contents.answer for _, contents in document.answers), strict=True))
        doubts = [
            *self.get(name).doubts,
            *(f"{t}: {doubt}" for t, each in answers.items() for doubt in each.doubts),
        ]
        blocks = blocks_of(replace(document, appendix=False), _SHOWN_ROWS)
        return Answer(
            id=name,
            conversation=next((each.conversation for each in answers.values()), ""),
            question=document.title,
            status="doubtful" if doubts else "answered",
            result={title: each.result for title, each in answers.items()},
            truncated=any(each.truncated for each in answers.values()),
            report=f"{opening(document)}\n\n{as_markdown(b for b in blocks if b.kind != 'picture')}",
            charts=[chart for each in answers.values() for chart in each.charts],
            notes=list(dict.fromkeys(note for each in answers.values() for note in each.notes)),
            assumptions=list(dict.fromkeys(line for each in answers.values() for line in each.assumptions)),
            doubts=doubts,
            usage=sum((each.usage for each in answers.values()), Usage()),
        )

    def _whole(self, name: str) -> Report:
        report, living = self._store.get(name), self._store.living_runs()
        if gone := [entry.title for entry in report.entries if entry.run and entry.run not in living]:
            raise InputError(
                f"The answer “{gone[0]}” was deleted with its conversation. "
                "Take it out of the report, or replay the report on a file."
            )
        return report

    @contextmanager
    def _changing(self, name: str) -> Iterator[Report]:
        yield (report := self._store.get(name))
        self._store.put(report)


def _entry(report: Report, key: str) -> Entry:
    for entry in report.entries:
        if entry.key == key:
            return entry
    raise InputError("That part is no longer in the report.")


def _as_markdown(text: str) -> str:
    """Each line is a paragraph, and shows as it was typed."""
    lines = check_text(text, "text", 20_000).splitlines() if text.strip() else []
    return "\n\n".join(escape(line) for line in lines if line.strip())
