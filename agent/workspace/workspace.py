"""One user's conversations, runs and saved analyses."""

import shutil
from pathlib import Path

from agent.store.documents import DocumentStore
from agent.workspace.data.conversations import Conversations
from agent.workspace.data.databases import Databases
from agent.workspace.data.definitions import Glossary
from agent.workspace.data.made_tables import MadeTables
from agent.workspace.replay.analyses import Analyses
from agent.workspace.runs.actions import Runs
from agent.workspace.runs.preparing import prepare_model
from agent.workspace.runs.starting import RunStarter
from agent.workspace.services import table_files
from agent.workspace.types import Conversation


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
        self.runs = Runs(starter, self.conversations, self.glossary)
        saved = DocumentStore(engine, owner, "analysis")
        self.analyses = Analyses(starter, self.runs, self.conversations, self.databases, saved)

    def warm(self, conversation: Conversation) -> None:
        """Gets its sandbox and the embedded model ready while the user types."""
        self._starter.executor.warm(conversation.id, table_files(conversation.dataset))
        if all(run.status != "running" for run in self.runs.summaries(conversation.id)):
            prepare_model(self._starter, conversation)

    def download(self, run_id: str, out: Path) -> Path:
        """An export as one file, zipped if charts or tables come with it. `out` is in an empty folder."""
        folder = out.parent / "export"
        folder.mkdir()
        self.runs.export(run_id, folder / out.name)
        if len(list(folder.iterdir())) == 1:
            return folder / out.name
        return Path(shutil.make_archive(str(out.with_suffix("")), "zip", folder))
