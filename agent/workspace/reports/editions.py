"""Replays a whole report on new files, as an edition that says what has moved."""

from dataclasses import replace

from agent.errors import InputError
from agent.messages import Language
from agent.report.results import Section
from agent.tables.types import Dataset
from agent.workflow.params import mentions
from agent.workspace.replay.analysis import Analysis, latest_months
from agent.workspace.replay.replaying import NewData, Replayer
from agent.workspace.reports.records import Entry, Report, ReportStore
from agent.workspace.runs.actions import Runs
from agent.workspace.runs.titles import holds_for

_MOST_ROWS_COMPARED = 20_000


class Editions:
    def __init__(self, store: ReportStore, runs: Runs, replayer: Replayer) -> None:
        self._store, self._runs, self._replayer = store, runs, replayer

    def make(self, name: str, data: NewData) -> str:
        """Waits for every answer. Returns the edition's name, or the id of the run that gave none.

        Notes, edited texts and the summary stay behind: they are about the old figures.
        """
        report = self._store.get(name)
        series = report.edition_of or report.name
        answers = [(entry, entry.analysis) for entry in report.entries if entry.analysis]
        analyses = [analysis for _, analysis in answers if not analysis.labelled]
        if not analyses:
            raise InputError(f"The report {name!r} has no answer that can be replayed without a model.")
        earlier = [each for each in self._store.all() if series in (each.name, each.edition_of)]
        with self._replayer.reading(analyses, data, series) as conversation:
            if data.renamed:
                for analysis in analyses:
                    analysis.renamed |= data.renamed
                self._store.put(report)
            living = self._store.living_runs()
            last = next((run for each in earlier for run in each.runs if run in living), None)
            reused = (
                self._replayer.add_not_given(conversation.id, analyses, self._runs.get(last).conversation)
                if last and data.may_reuse
                else []
            )
            over = _months_over(analyses, conversation.dataset)
            edition = Report(name="", title=report.title, appendix=report.appendix, edition_of=series)
            for number, (entry, analysis) in enumerate(answers):
                if analysis.labelled:
                    edition.doubts.append(
                        Language.of(analysis.language_code).say("report.left_out", title=entry.title)
                    )
                    continue
                if data.progress:
                    data.progress(entry.title, number / len(answers))
                answer = self._runs.wait(
                    self._replayer.start(analysis, conversation.id, data, report.name, analyses, reused)
                )
                if answer.status not in ("answered", "doubtful"):
                    return answer.id
                edition.entries.append(self._entry(entry, answer.id, earlier, over))
            runs = [self._runs.get(run_id) for run_id in edition.runs]
            old, language = [*over, *(value for run in runs for value in run.replaced)], runs[0].task.language
            titles = (each for each in (report.title, series) if not mentions(each, old, language))
            edition.title = next(titles, language.say("heading.report"))
            edition.name = self._store.free_name(conversation.title)
            self._store.put(edition)
        return edition.name

    def _entry(self, old: Entry, run_id: str, earlier: list[Report], over: list[str]) -> Entry:
        from agent.report.statements import what_moved

        run, living = self._runs.get(run_id), self._store.living_runs()
        entry = self._store.entry_of(run_id)
        entry.key, entry.title = old.key, old.title if holds_for(old.title, run, over) else entry.title
        same = (each.run for report in earlier for each in report.entries if each.key == old.key)
        last = next((each for each in same if each in living), None)
        if last and (before := self._sections(last)) and (after := self._sections(run_id)):
            entry.moved = what_moved(
                before, after, run.task.language, run.result.styles if run.result else []
            )
        return entry

    def _sections(self, run_id: str) -> list[Section] | None:
        run = self._runs.get(run_id)
        parts = self._runs.contents(run_id).as_sections(_MOST_ROWS_COMPARED) if run.result else None
        questions = {part.title: part.question for part in run.parts}
        return parts and [replace(part, title=questions.get(part.title, part.title)) for part in parts]


def _months_over(analyses: list[Analysis], dataset: Dataset) -> list[str]:
    """Those that were the latest in the data, and no longer are. A title that names one is out of date."""
    now = latest_months(dataset.tables)
    return [month for analysis in analyses for month in analysis.latest_months if month not in now]
