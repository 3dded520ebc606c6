"""Stores a new run, or reopens an old one, and hands it to the executor."""

import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from agent.messages import Text
from agent.models.types import ChatModel
from agent.settings import Settings
from agent.store.disk import DiskFullError, naming_full_disk
from agent.store.documents import DocumentStore
from agent.store.run_record import RunCommand, RunRecord, RunRequest, Selection
from agent.types import Answer, Privacy
from agent.workspace.data.versions import describe_files
from agent.workspace.quota import Quota
from agent.workspace.runs.executor import Executor
from agent.workspace.services import Services


@dataclass(frozen=True)
class RunStarter:
    services: Services
    executor: Executor
    owner: str
    settings: Settings
    model: ChatModel | None = None
    quota: Quota | None = None

    @property
    def privacy(self) -> Privacy:
        """What the user chose in the app holds for their other ways in, too."""
        chosen = DocumentStore(self.services.engine, self.owner, "preferences").all().get("app", {})
        return "strict" if chosen.get("strict") else self.settings.privacy

    def start(self, conversation_id: str, request: RunRequest, notes: Sequence[Text] = ()) -> str:
        at_once = self._admit()
        services, task, run_id = self.services, request.task, secrets.token_hex(6)
        task.memory_mb = services.settings.memory_mb
        answer = Answer(id=run_id, conversation=conversation_id, question=task.question, status="running")
        request.notes = list(notes)
        if task.language_code or request.kind != "ask":  # else the driver detects it, while the model writes
            task.detect_language()
            answer.notes = request.worded_notes()
        conversation = services.conversations.get(self.owner, conversation_id)
        if request.kind not in ("edit", "branch"):  # those keep the data of the run that they come from
            task.files = describe_files(conversation.sources)
            if all("selection" in source for source in conversation.sources):
                request.selections = [Selection(**source["selection"]) for source in conversation.sources]
        run = RunRecord(
            **dict(request),
            id=run_id,
            conversation=conversation_id,
            owner=self.owner,
            answer=answer,
            holder=self.executor.holder(),
            strict=self.privacy == "strict",
        )
        if request.after_step and request.origin:
            kept = services.files.run_folder(conversation_id, request.origin)
            with suppress(FileNotFoundError), naming_full_disk(services.files.home):
                shutil.copytree(kept, kept.with_name(run_id))
        services.runs.create(run, at_once)
        with suppress(DiskFullError):  # the run exists, so it must be driven to an end
            services.conversations.touch(conversation_id, conversation.title or task.question[:200])
        self.executor.submit(run_id, self.settings, self.model)
        return run_id

    def reopen(self, run: RunRecord, command: RunCommand | None) -> None:
        holder, strict = self.executor.holder(), self.privacy == "strict"
        self.services.runs.reopen(run, self._admit(), holder=holder, command=command, strict=strict)
        self.executor.submit(run.id, self.settings, self.model)

    def _admit(self) -> int | None:
        """Refuses before anything has changed. Returns how many runs the user may have at once."""
        self.executor.check()
        if self.quota is None:
            return None
        self.quota.spend_request()
        return self.services.settings.runs_per_user
