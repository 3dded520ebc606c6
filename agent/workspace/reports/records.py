"""A report as it is stored. Only its code, titles and notes outlive its conversations."""

import secrets
from collections.abc import Collection
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from agent.errors import InputError, NotFoundError
from agent.store.documents import DocumentStore
from agent.store.run_record import RunRecord
from agent.workspace.data.conversations import Conversations
from agent.workspace.inputs import check_text
from agent.workspace.replay.analysis import Analysis
from agent.workspace.runs.titles import own_title
from agent.workspace.services import Services
from agent.workspace.types import SavedAnalysis

MOST_ENTRIES = 60


class Entry(BaseModel):
    """An answer, or with no `run` a note."""

    key: str = Field(default_factory=lambda: secrets.token_hex(4))
    title: str = ""
    text: str = ""  # safe Markdown: a note's words, or the user's in place of the answer's own
    run: str = ""
    code: str = ""  # the run's, when the words about it were written
    analysis: Analysis | None = None  # none for an answer in words
    moved: list[str] = []  # since the last edition


class Report(BaseModel):
    """Part of the stored format."""

    name: str
    title: str
    entries: list[Entry] = []
    summary: str = ""  # safe Markdown
    is_summary_edited: bool = False
    appendix: bool = True
    made: datetime = Field(default_factory=lambda: datetime.now(UTC))
    edition_of: str = ""
    doubts: list[str] = []  # about the whole
    drafted_by: str = ""  # a run

    @property
    def runs(self) -> list[str]:
        return [entry.run for entry in self.entries if entry.run]

    def listed(self) -> SavedAnalysis:
        each = [entry.analysis.listed(self.name) for entry in self.entries if entry.analysis]
        files, params, databases = (
            list(dict.fromkeys(name for one in each for name in getattr(one, field)))
            for field in ("files", "params", "databases")
        )
        return SavedAnalysis(
            name=self.name, question=self.title, code="", files=files, params=params, databases=databases
        )


class ReportStore:
    def __init__(self, services: Services, owner: str) -> None:
        self._services, self._owner = services, owner
        self._documents = DocumentStore(services.engine, owner, "report")
        self._analyses = DocumentStore(services.engine, owner, "analysis")

    def find(self, name: str) -> Report | None:
        """Where a run has since got another result, the words about the old one are left out."""
        if (stored := self._documents.get(name.strip())) is None:
            return None
        report, living = Report(**stored), self.living_runs()
        for entry in (entry for entry in report.entries if entry.run in living):
            run = self._services.runs.get(entry.run)
            if run.answer.code != entry.code:
                entry.text, entry.moved, entry.code, report.summary = "", [], run.answer.code, ""
                entry.analysis = self.analysis_of(run)
            elif entry.analysis:
                entry.analysis.chart_forms = run.chart_forms
        return report

    def get(self, name: str) -> Report:
        if report := self.find(name):
            return report
        raise NotFoundError(f"There is no report {name!r}.")

    def all(self) -> list[Report]:
        """The latest first."""
        reports = (Report(**stored) for stored in self._documents.all().values())
        return sorted(reports, key=lambda report: report.made, reverse=True)

    def put(self, report: Report) -> None:
        report.name, report.title = (
            check_text(report.name, "name", 200),
            check_text(report.title, "title", 200),
        )
        if "/" in report.name:
            raise InputError("A report's name can have no slash. Its title can.")
        if self._analyses.get(report.name):
            raise InputError(f"A saved analysis is named {report.name!r}. Choose another name.")
        if len(report.entries) > MOST_ENTRIES:
            raise InputError(f"A report holds up to {MOST_ENTRIES} answers and notes.")
        self._documents.put(report.name, report.model_dump(mode="json"))

    def delete(self, name: str) -> None:
        self._documents.delete(self.get(name).name)

    def free_name(self, wanted: str) -> str:
        taken, wanted = (
            {*self._documents.all(), *self._analyses.all()},
            wanted.replace("/", "-")[:190].strip(),
        )
        names = [wanted, *(f"{wanted} ({number})" for number in range(2, len(taken) + 3))]
        return next(name for name in names if name not in taken)

    def entry_of(self, run_id: str) -> Entry:
        run = self._services.runs.get(run_id, self._owner)
        if not run.answered:
            raise InputError(f"Run {run_id} has no answer: its status is {run.status}.")
        return Entry(title=own_title(run), run=run.id, code=run.answer.code, analysis=self.analysis_of(run))

    def analysis_of(self, run: RunRecord) -> Analysis | None:
        opened_from = Conversations(self._services, self._owner, None).opened_from(run.conversation)
        return Analysis.of(run, opened_from) if run.has_result else None

    def living_runs(self) -> Collection[str]:
        return {run.id for run in self._services.runs.summaries(owner=self._owner)}

    def forget_deleted(self) -> None:
        """Takes out whatever quotes an answer that is gone, and the editions that are then empty."""
        reports, changed = self.all(), False
        living = self.living_runs() if reports else ()
        for report in reports:
            gone = [entry for entry in report.entries if entry.run and entry.run not in living]
            if gone and report.edition_of:
                self._documents.delete(report.name)
            elif gone and (report.summary or any(entry.text or entry.moved for entry in gone)):
                report.summary, changed = "", True
                for entry in gone:
                    entry.text, entry.moved = "", []
                self.put(report)
        if changed:
            self._documents.erase_replaced()
