"""Sets runs going: on a thread of this process, or on a worker."""

import secrets
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agent.errors import NotFoundError, SetupError
from agent.models.types import ChatModel
from agent.records import Answer, Event, Privacy
from agent.settings import Settings
from agent.store.disk import DiskFullError, naming_full_disk
from agent.store.documents import DocumentStore
from agent.store.liveness import this_process
from agent.store.runs import LostRun, RunRow, RunStore
from agent.workbench.again import describe_files
from agent.workbench.quota import Quota
from agent.workbench.services import Services
from agent.workbench.stored import Request, Selection, Standing, table_files, with_paths


def give_up(runs: RunStore, seen: RunRow, problem: str) -> bool:
    """End a run that nobody is driving. It can be resumed."""
    standing = Standing(**seen.standing)
    standing.answer.error, standing.setup_failed = problem, True
    ended = Event(kind="end", text="failed")
    return runs.change_unheld(seen, ended, status="failed", standing=standing.model_dump(mode="json"))


@dataclass(frozen=True)
class Launcher:
    services: Services
    owner: str
    settings: Settings
    model: ChatModel | None = None
    quota: Quota | None = None

    @property
    def privacy(self) -> Privacy:
        """What the user chose in the app holds for their other ways in, too."""
        chosen = DocumentStore(self.services.engine, self.owner, "preferences").all().get("app", {})
        return "strict" if chosen.get("strict") else self.settings.privacy

    def start(self, conversation_id: str, request: Request, notes: Sequence[str] = ()) -> str:
        at_once = self._admit()
        services, task, run_id = self.services, request.task, secrets.token_hex(6)
        task.dataset = with_paths(task.dataset, services.files.relative)
        task.memory_mb = services.settings.memory_mb
        answer = Answer(id=run_id, conversation=conversation_id, question=task.question, status="running")
        answer.notes = [*task.dataset_notes(), *notes]
        conversation = services.conversations.get(self.owner, conversation_id)
        if request.kind not in ("edit", "branch"):  # those keep the data of the run that they come from
            task.files = describe_files(conversation.sources)
            if all("selection" in source for source in conversation.sources):
                request.selections = [Selection(**source["selection"]) for source in conversation.sources]
        row = RunRow(
            run_id,
            conversation_id,
            self.owner,
            task.question,
            "running",
            time.time(),
            request.model_dump(mode="json"),
            Standing(answer=answer).model_dump(mode="json"),
            holder=self._holder(),
            strict=self.privacy == "strict",
        )
        if request.after_step and request.origin:
            kept = services.files.run_folder(conversation_id, request.origin)
            with suppress(FileNotFoundError), naming_full_disk(services.files.home):
                shutil.copytree(kept, kept.with_name(run_id))
        services.runs.create(row, at_once)
        with suppress(DiskFullError):  # the run exists, so it must be driven to an end
            services.conversations.touch(conversation_id, conversation.title or task.question[:200])
        self._dispatch(run_id)
        return run_id

    def reopen(self, row: RunRow, command: dict[str, Any] | None) -> None:
        strict = self.privacy == "strict"
        self.services.runs.reopen(row, self._admit(), holder=self._holder(), command=command, strict=strict)
        self._dispatch(row.id)

    def drive(self, run_id: str) -> None:
        """Blocks until the run ends or pauses. This process must hold it."""
        services = self.services
        try:
            row = services.runs.get(run_id)
            dataset = with_paths(Request(**row.request).task.dataset, services.files.home.joinpath)
            if absent := [table.name for table in dataset.tables if not table.path.exists()]:
                cure = "Every worker needs the same folder." if services.queue else "Add its file again."
                give_up(services.runs, row, f"The table {absent[0]!r} is not in ABACIST_HOME. {cure}")
                return
            # The sandbox starts first, so that it overlaps the imports below and the model's first reply.
            services.sandboxes.warm(row.conversation, table_files(dataset))
            from agent.workbench.driver import Driver

            settings = self.settings.model_copy(update={"privacy": "strict"}) if row.strict else self.settings
            Driver(services, settings, row, self.model).run()
        except (LostRun, NotFoundError):
            services.sweeper.sweep()  # if it was deleted, it may have written since
        except Exception:
            # A run must never stay "running" in a live process that has given it up.
            services.log.exception("run_abandoned", {"run": run_id})
            with suppress(LostRun):
                services.end_run(run_id, "interrupted")

    def _admit(self) -> int | None:
        """Refuses before anything has changed. Returns how many runs the user may have at once."""
        if self.services.queue:
            self.services.queue.check()
        if self.quota is None:
            return None
        self.quota.spend_request()
        return self.services.settings.runs_per_user

    def _holder(self) -> str | None:
        return None if self.services.queue else this_process()

    def _dispatch(self, run_id: str) -> None:
        if self.services.queue:
            try:
                self.services.queue.send(run_id)
            except SetupError as error:
                row = self.services.runs.get(run_id)
                if row.holder is None and give_up(self.services.runs, row, str(error)):
                    raise
            return
        thread = threading.Thread(target=self.drive, args=(run_id,), daemon=True, name=f"run-{run_id}")
        thread.start()
        self.services.drivers[run_id] = thread
