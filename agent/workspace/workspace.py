"""One user's conversations, runs, saved analyses and reports."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from agent.errors import InputError, NotFoundError
from agent.store.documents import DocumentStore
from agent.workspace.data.confirmed import ConfirmedAnswers
from agent.workspace.data.conversations import Conversations
from agent.workspace.data.databases import Databases
from agent.workspace.data.definitions import Glossary
from agent.workspace.data.made_tables import MadeTables
from agent.workspace.evaluation import Evaluator
from agent.workspace.replay.analyses import Analyses
from agent.workspace.replay.replaying import NewData, Replayer
from agent.workspace.reports.editions import Editions
from agent.workspace.reports.records import ReportStore
from agent.workspace.reports.reports import Reports
from agent.workspace.runs.actions import Runs
from agent.workspace.runs.preparing import prepare_model
from agent.workspace.runs.starting import RunStarter
from agent.workspace.services import table_files
from agent.workspace.types import Conversation, Remembered

if TYPE_CHECKING:
    from agent.report.export.contents import Document


class Workspace:
    """All that one user owns. What belongs to someone else is not found."""

    def __init__(self, starter: RunStarter) -> None:
        engine, owner = starter.services.engine, starter.owner
        self._starter, self.quota = starter, starter.quota
        self.conversations = Conversations(starter.services, owner, self.quota)
        self.made_tables = MadeTables(self.conversations)
        self.databases = Databases(starter.services, self.quota)
        self.glossary = Glossary(DocumentStore(engine, owner, "definitions"))
        self.preferences = DocumentStore(engine, owner, "preferences")
        self.confirmed = ConfirmedAnswers(DocumentStore(engine, owner, "confirmed"))
        self.runs = Runs(starter, self.conversations, self.glossary, self.confirmed)
        self.evaluator = Evaluator(starter, self.conversations, self.glossary, self.confirmed)
        replayer = Replayer(starter, self.runs, self.conversations, self.databases)
        self.analyses = Analyses(starter, self.runs, self.conversations, replayer)
        reports = ReportStore(starter.services, owner)
        self.reports, self._editions = Reports(reports, self.runs), Editions(reports, self.runs, replayer)
        self.conversations.after_delete.append(reports.forget_deleted)

    def remembered(self) -> list[Remembered]:
        answers = [
            Remembered(
                id=each.run, kind="confirmed", text=each.question, tables=list(each.tables), code=each.code
            )
            for each in self.confirmed.all()
        ]
        return [*answers, *self.glossary.all()]

    def forget(self, id: str) -> None:
        if not (self.confirmed.forget(id) or self.glossary.forget(id)):
            raise NotFoundError(f"Nothing is remembered as {id!r}.")

    def what_stays(self, conversation_id: str) -> str:
        """After a conversation is deleted, in a sentence or two."""
        runs = {run.id for run in self.runs.summaries(conversation_id)}
        count = sum(each.run in runs for each in self.confirmed.all())
        answers = "its confirmed answer" if count == 1 else f"its {count} confirmed answers"
        examples = f" So do the question and code of {answers}, as examples." * bool(count)
        return f"Definitions, saved analyses, and the code, titles and notes of reports stay.{examples}"

    def replay(self, id_or_name: str, data: NewData) -> str:
        """The id of a run to follow or, once a whole report has been replayed, its edition's name."""
        if self.reports.find(id_or_name):
            return self._editions.make(id_or_name, data)
        return self.analyses.replay(id_or_name, data)

    def write_afresh(self, id_or_name: str) -> None:
        """Has the model write the prose of what `replay` made, and waits for it."""
        if self.reports.find(id_or_name):
            self.reports.write(id_or_name)
        elif self.runs.wait(id_or_name).result is not None:
            self.runs.write_afresh(id_or_name)
            self.runs.wait(id_or_name)

    def opened_from(self, id_or_name: str) -> list[Path | None]:
        """Where the files lay on which a run, a saved analysis or a report was made. None is no path."""
        if report := self.reports.find(id_or_name):
            return [path for entry in report.entries if entry.analysis for path in entry.analysis.opened_from]
        return self.analyses.opened_from(id_or_name)

    def document(self, id_or_name: str) -> "Document":
        """Of a report, or of a run. A run that drafted a report stands for it."""
        name = id_or_name if self.reports.find(id_or_name) else self.runs.get(id_or_name).report
        return self.reports.document(name) if name else self.runs.document(id_or_name)

    def export(self, id_or_name: str, out: Path) -> None:
        from agent.report.export import export

        document = self.document(id_or_name)
        conversations = {contents.answer.conversation for _, contents in document.answers}
        inputs = [path for each in conversations for path in self.conversations.opened_from(each) if path]
        if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
            raise InputError(f"{out} is a file that this conversation reads. Export under another name.")
        export(document, out)

    def warm(self, conversation: Conversation) -> None:
        """Gets its sandbox and the embedded model ready while the user types."""
        self._starter.executor.warm(conversation.id, table_files(conversation.dataset))
        if all(run.status != "running" for run in self.runs.summaries(conversation.id)):
            prepare_model(self._starter, conversation)

    def download(self, id_or_name: str, out: Path) -> Path:
        """An export as one file, zipped if charts or tables come with it. `out` is in an empty folder."""
        folder = out.parent / "export"
        folder.mkdir()
        self.export(id_or_name, folder / out.name)
        if len(list(folder.iterdir())) == 1:
            return folder / out.name
        return Path(shutil.make_archive(str(out.with_suffix("")), "zip", folder))
