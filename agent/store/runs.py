"""Runs with their events and model replies. Only the process that holds a run can write to it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Row, bindparam, func, insert, select, update
from sqlalchemy.exc import IntegrityError, OperationalError

from agent.errors import BusyError, LimitError, NotFoundError
from agent.store.disk import DiskFullError
from agent.store.files import FileStore
from agent.store.liveness import SILENCE_S, is_alive, this_process
from agent.store.run_record import RunCommand, RunOutcome, RunRecord, with_paths
from agent.store.schema import events, replies, runs, users
from agent.types import Event, RunSummary, Status

_QUEUED = Event(kind="progress", text="Waiting for a worker")

# Built once: these run many times in each run, and building one costs more than running it.
_THIS = runs.c.id == bindparam("run_id")
_HELD = _THIS & (runs.c.holder == bindparam("held_by")) & (runs.c.status == "running")
_CHANGE_HELD, _CANCEL_FLAG = update(runs).where(_HELD), select(runs.c.cancel).where(_HELD)
_STATUS = select(*runs.c["status", "holder", "heartbeat"]).where(_THIS)
_LAST_EVENT = select(func.max(events.c.number)).where(events.c.run == bindparam("run_id"))
_ADD_EVENT = insert(events)
_LATER = (events.c.run == runs.c.id) & (events.c.number > bindparam("after"))
_NEWS = (
    select(*runs.c["status", "holder", "heartbeat"], *events.c["number", "event"])
    .select_from(runs.outerjoin(events, _LATER))
    .where(_THIS, runs.c.owner == bindparam("owner"))
    .order_by(events.c.number)
)


class LostRun(Exception):
    """The run was deleted, or another process has taken it over."""


@dataclass(frozen=True)
class RunStore:
    engine: Engine
    files: FileStore
    has_workers: bool = False  # then a run outlives its process: another worker takes it up
    # A full disk cannot even take the news that a run has failed, so this process tells it from memory.
    _unstored_ends: dict[str, dict[str, Any]] = field(default_factory=dict)
    _ending: threading.Lock = field(default_factory=threading.Lock)

    def create(self, run: RunRecord, at_once: int | None = None) -> None:
        row = run.model_dump(include=set(runs.c.keys())) | {
            "question": run.task.question,
            "created": run.created.timestamp(),
            "heartbeat": time.time(),
            "request": self._request_of(run),
            **_outcome_column(run),
        }
        with self._turn_in(run, at_once) as connection:
            connection.execute(insert(runs).values(row))
            if run.holder is None:
                _append(connection, run.id, _QUEUED)

    def store_task(self, run: RunRecord, holder: str, outcome: RunOutcome | None = None) -> None:
        """After the run has added a table to its own data, or detected its language."""
        self._write(run.id, holder, None, {"request": self._request_of(run), **_outcome_column(outcome)})

    def store_request(self, seen: RunRecord) -> None:
        """After the user has changed how a run that has ended is shown."""
        if seen.status == "running" or not self._change_unheld(seen, request=self._request_of(seen)):
            raise BusyError(f"Run {seen.id} is still running.")

    def _request_of(self, run: RunRecord) -> dict[str, Any]:
        task = run.task.model_copy(update={"dataset": with_paths(run.task.dataset, self.files.relative)})
        return run.request(task=task).model_dump(mode="json")

    def get(self, run_id: str, owner: str | None = None) -> RunRecord:
        end = self._unstored_ends.get(run_id, {})  # it may be stored and dropped while the row is read
        with self.engine.connect() as connection:
            row = connection.execute(select(runs).filter_by(id=run_id)).first()
        if row is None or owner not in (None, row.owner):
            raise NotFoundError(f"There is no run {run_id!r}.")
        return self._record(row, end)

    def records(self, **match: str) -> list[RunRecord]:
        """Oldest first."""
        with self.engine.connect() as connection:
            rows = connection.execute(select(runs).filter_by(**match).order_by(runs.c.created)).all()
        return [self._record(row, {}) for row in rows]

    def _columns(self, row: Row[Any]) -> dict[str, Any]:
        return row._asdict() | {"status": self._true_status(row.id, row.status, row.holder, row.heartbeat)}

    def _record(self, row: Row[Any], end: dict[str, Any]) -> RunRecord:
        """The one place where a run is parsed. Its paths come out absolute."""
        columns = self._columns(row) | self._unstored_ends.get(row.id, end)
        run = RunRecord.model_validate(columns["request"] | columns["outcome"] | columns)
        run.task.dataset = with_paths(run.task.dataset, self.files.home.joinpath)
        answer, folder = run.answer, self.files.run_folder(run.conversation, run.id)
        answer.status, answer.charts = run.status, [str(folder / name) for name in answer.charts]
        if run.status != "needs_input":
            answer.pending = None
        if run.status != "failed":
            answer.error = None
        return run

    def status(self, run_id: str) -> Status:
        with self.engine.connect() as connection:
            row = connection.execute(_STATUS, {"run_id": run_id}).first()
        if row is None:
            raise NotFoundError(f"There is no run {run_id!r}.")
        return self._true_status(run_id, *row)

    def news(self, run_id: str, owner: str, after: int) -> tuple[list[Event], Status]:
        """The events past number `after` and the status, as they stood at one moment."""
        with self.engine.connect() as connection:
            rows = connection.execute(_NEWS, {"run_id": run_id, "owner": owner, "after": after}).all()
        if not rows:
            raise NotFoundError(f"There is no run {run_id!r}.")
        found = [Event(number=row.number, **row.event) for row in rows if row.number]
        return found, self._true_status(run_id, *rows[0][:3])

    def summaries(self, **match: str) -> list[RunSummary]:
        """Oldest first."""
        light = ("id", "conversation", "question", "status", "created", "holder", "heartbeat")
        query = select(*runs.c[light]).filter_by(**match).order_by(runs.c.created)
        with self.engine.connect() as connection:
            rows = connection.execute(query).all()
        return [RunSummary(**self._columns(row)) for row in rows]

    def reopen(
        self,
        seen: RunRecord,
        at_once: int | None,
        *,
        holder: str | None,
        command: RunCommand | None,
        strict: bool,
    ) -> None:
        """Set a run going again, unless someone else has done so since `seen` was read."""
        change = update(runs).filter_by(id=seen.id, holder=seen.holder, heartbeat=seen.heartbeat)
        change = change.values(status="running", cancel=False, takeovers=0, heartbeat=time.time())
        change = change.values(holder=holder, command=command and command.model_dump(), strict=strict)
        with self._turn_in(seen, at_once) as connection:
            if not connection.execute(change).rowcount:
                raise BusyError("This run has just been taken up elsewhere.")
            if holder is None:
                _append(connection, seen.id, _QUEUED)

    def claim(self, run_id: str, holder: str) -> bool:
        """Take a run that waits for a worker."""
        waiting = update(runs).filter_by(id=run_id, status="running", holder=None)
        with self.engine.begin() as connection:
            return bool(connection.execute(waiting.values(holder=holder, heartbeat=time.time())).rowcount)

    def neglected(self, patience_s: float) -> list[RunRecord]:
        """Runs whose worker is gone, and those that no worker has taken in this time. Oldest first."""
        query = select(*runs.c["id", "holder", "heartbeat"]).filter_by(status="running")
        with self.engine.connect() as connection:
            overdue = {
                run_id: heartbeat
                for run_id, holder, heartbeat in connection.execute(query)
                if (self._is_gone(holder, heartbeat) if holder else time.time() - heartbeat > patience_s)
            }
            whole = select(runs).where(runs.c.id.in_(overdue)).order_by(runs.c.created)
            rows = connection.execute(whole).all() if overdue else ()
            return [self._record(row, {}) for row in rows if row.heartbeat == overdue[row.id]]

    def release(self, seen: RunRecord, takeovers: int, event: Event | None = None) -> bool:
        """Let another worker claim it."""
        return self._change_unheld(seen, event, holder=None, takeovers=takeovers)

    def give_up(self, seen: RunRecord, problem: str) -> bool:
        """End a run that nobody is driving. It can be resumed."""
        seen.answer.error, seen.setup_failed = problem, True
        ended = Event(kind="end", text="failed")
        return self._change_unheld(seen, ended, status="failed", **_outcome_column(seen))

    def _change_unheld(self, seen: RunRecord, event: Event | None = None, **values: Any) -> bool:
        """Change a run that nobody is driving. False if someone has touched it since `seen` was read."""
        unchanged = update(runs).filter_by(id=seen.id, holder=seen.holder, heartbeat=seen.heartbeat)
        with self.engine.begin() as connection:
            changed = connection.execute(unchanged.values(heartbeat=time.time(), **values)).rowcount
            if changed and event:
                _append(connection, seen.id, event)
        return bool(changed)

    def cancel(self, seen: RunRecord) -> None:
        """Flag the run for its holder, or end it here if nobody is running it."""
        with self.engine.begin() as connection:
            connection.execute(update(runs).filter_by(id=seen.id, status="running").values(cancel=True))
        unheld = seen.holder is None or self._is_gone(seen.holder, seen.heartbeat)
        if seen.status in ("needs_input", "interrupted") or (seen.status == "running" and unheld):
            self._change_unheld(seen, Event(kind="end", text="cancelled"), status="cancelled")

    def should_stop(self, run_id: str, holder: str) -> bool:
        with self.engine.connect() as connection:
            return connection.scalar(_CANCEL_FLAG, {"run_id": run_id, "held_by": holder}) is not False

    def check_held(self, run_id: str) -> None:
        """Raises LostRun unless this process is running it."""
        with self.engine.connect() as connection:
            if connection.scalar(_CANCEL_FLAG, {"run_id": run_id, "held_by": this_process()}) is None:
                raise LostRun

    def write(
        self, run_id: str, holder: str, event: Event | None = None, outcome: RunOutcome | None = None
    ) -> None:
        """Update the heartbeat, change the run and add an event, in one transaction."""
        self._write(run_id, holder, event, _outcome_column(outcome))

    def _write(self, run_id: str, holder: str, event: Event | None, values: dict[str, Any]) -> None:
        with self._holding(run_id, holder, values) as connection:
            if event:
                _append(connection, run_id, event)

    def end(self, run_id: str, status: Status, outcome: RunOutcome | None = None) -> None:
        """End or pause a run of this process. If that raises, `store_ends` tries again."""
        values = {"status": status, **_outcome_column(outcome)}
        try:
            self._write_end(run_id, values)
        except (OperationalError, DiskFullError):
            self._unstored_ends[run_id] = values
            raise

    def store_ends(self) -> None:
        with self._ending:
            for run_id, values in list(self._unstored_ends.items()):
                with suppress(LostRun, NotFoundError):
                    # Without a beat, so that whoever has seen this end can still reopen the run.
                    self._write_end(run_id, values | {"heartbeat": self.get(run_id).heartbeat})
                del self._unstored_ends[run_id]

    def _write_end(self, run_id: str, values: dict[str, Any]) -> None:
        self._write(run_id, this_process(), Event(kind="end", text=values["status"]), values)

    def keep_reply(self, run_id: str, holder: str, call: str, reply: dict[str, Any]) -> None:
        with self._holding(run_id, holder, {}) as connection:
            connection.execute(insert(replies), {"run": run_id, "call": call, "reply": reply})

    def replies(self, run_id: str) -> dict[str, dict[str, Any]]:
        with self.engine.connect() as connection:
            rows = connection.execute(select(replies.c.call, replies.c.reply).filter_by(run=run_id))
            return dict(rows.all())

    def events(self, run_id: str, after: int = 0) -> list[Event]:
        query = select(events.c.number, events.c.event).filter_by(run=run_id).where(events.c.number > after)
        with self.engine.connect() as connection:
            rows = connection.execute(query.order_by(events.c.number))
            return [Event(number=number, **event) for number, event in rows]

    @contextmanager
    def _holding(self, run_id: str, holder: str, values: dict[str, Any]) -> Iterator[Connection]:
        change = {"run_id": run_id, "held_by": holder, "heartbeat": time.time(), **values}
        with self.engine.begin() as connection:
            if not connection.execute(_CHANGE_HELD, change).rowcount:
                raise LostRun
            yield connection

    def _is_gone(self, holder: str, heartbeat: float) -> bool:
        # A worker that has fallen silent is frozen or cut off, and of no more use than a dead one.
        return not is_alive(holder, heartbeat) or (self.has_workers and time.time() - heartbeat > SILENCE_S)

    def _true_status(self, run_id: str, status: Status, holder: str | None, heartbeat: float) -> Status:
        if end := self._unstored_ends.get(run_id):
            return end["status"]
        if status == "running" and holder and not self.has_workers and self._is_gone(holder, heartbeat):
            return "interrupted"
        return status

    @contextmanager
    def _turn_in(self, run: RunRecord, at_once: int | None) -> Iterator[Connection]:
        """A transaction in which a run may start: the index lets one run at a time in a conversation."""
        going_on = select(*runs.c["id", "holder", "heartbeat"]).filter_by(owner=run.owner, status="running")
        self.store_ends()
        try:
            with self.engine.begin() as connection:
                # Writing to the user's row makes their concurrent starts take turns, so the count is exact.
                connection.execute(update(users).filter_by(name=run.owner).values(name=run.owner))
                for other, holder, heartbeat in connection.execute(going_on).all():
                    if self._true_status(other, "running", holder, heartbeat) == "interrupted":
                        dead = update(runs).filter_by(id=other, heartbeat=heartbeat)
                        connection.execute(dead.values(status="interrupted"))
                yield connection
                if at_once and len(connection.execute(going_on).all()) > at_once:
                    raise LimitError(f"The limit on runs at once is {at_once}. Wait for one, or stop it.", 2)
        except IntegrityError:
            raise BusyError(
                "This conversation is still answering a question. Wait for it, or stop it."
            ) from None


def _outcome_column(outcome: RunOutcome | None) -> dict[str, Any]:
    if outcome is None:
        return {}
    stored = outcome.model_dump(mode="json", include=set(RunOutcome.model_fields))
    stored["answer"]["charts"] = [Path(chart).name for chart in outcome.answer.charts]
    return {"outcome": stored}


def _append(connection: Connection, run_id: str, event: Event) -> None:
    last = connection.scalar(_LAST_EVENT, {"run_id": run_id}) or 0
    record = event.model_dump(mode="json", exclude={"number"}, exclude_defaults=True)
    connection.execute(_ADD_EVENT, {"run": run_id, "number": last + 1, "event": record})
