"""Analyses saved by name."""

from pathlib import Path

from agent.errors import InputError, NotFoundError
from agent.store.documents import DocumentStore
from agent.workspace.data.conversations import Conversations
from agent.workspace.inputs import check_text
from agent.workspace.replay.analysis import Analysis
from agent.workspace.replay.replaying import NewData, Replayer
from agent.workspace.runs.actions import Runs
from agent.workspace.runs.starting import RunStarter
from agent.workspace.runs.titles import own_title
from agent.workspace.types import SavedAnalysis


class Analyses:
    def __init__(
        self, starter: RunStarter, runs: Runs, conversations: Conversations, replayer: Replayer
    ) -> None:
        self._starter, self._conversations, self._runs, self._replayer = (
            starter,
            conversations,
            runs,
            replayer,
        )
        self._store = DocumentStore(starter.services.engine, starter.owner, "analysis")
        self._reports = DocumentStore(starter.services.engine, starter.owner, "report")

    def save(self, run_id: str, name: str) -> None:
        """Takes the place of an analysis with the same name."""
        if self._reports.get(name := check_text(name, "name", 200)):
            raise InputError(f"A report is named {name!r}. Choose another name.")
        self._store.put(name, self._of_run(run_id).model_dump(mode="json"))

    def all(self) -> list[SavedAnalysis]:
        return [Analysis(**saved).listed(name) for name, saved in self._store.all().items()]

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

    def replay(self, id_or_name: str, data: NewData) -> str:
        """Starts a run in a new conversation, and returns its id. A saved analysis remembers new names."""
        saved, name = self._saved(id_or_name), id_or_name.strip()
        try:
            analysis = saved or self._of_run(id_or_name)
        except NotFoundError:
            raise NotFoundError(f"There is no run or saved analysis {id_or_name!r}.") from None
        title = name if saved else own_title(self._runs.get(id_or_name))
        with self._replayer.reading([analysis], data, title) as conversation:
            if saved and data.renamed:
                saved.renamed |= data.renamed
                self._store.put(name, saved.model_dump(mode="json"))
            return self._replayer.start(analysis, conversation.id, data, name)

    def _saved(self, name: str) -> Analysis | None:
        saved = self._store.get(name.strip())
        return Analysis(**saved) if saved else None

    def _of_run(self, run_id: str) -> Analysis:
        run = self._runs.answered(run_id)
        analysis = Analysis.of(run, self._conversations.opened_from(run.conversation))
        if analysis.labelled:
            raise InputError(
                f"This answer rests on {analysis.labelled[0]}, which a model labelled, and a replay calls no "
                "model. Ask it anew on the new file."
            )
        return analysis
