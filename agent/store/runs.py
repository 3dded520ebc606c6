"""Runs with their events and model replies. Only the process that holds a run can write to it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import Connection, Engine, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from agent.errors import BusyError, NotFoundError
from agent.records import Event, Status
from agent.store.liveness import is_alive
from agent.store.schema import events, replies, runs


class LostRun(Exception):
    """The run was deleted, or another process has taken it over."""


@dataclass(frozen=True)
class RunRow:
    id: str
    conversation: str
    owner: str
    question: str
    status: Status
    created: float
    request: dict[str, Any]
    standing: dict[str, Any]
    command: dict[str, Any] | None = None
    holder: str | None = None
    heartbeat: float = 0
    cancel: bool = False


@dataclass(frozen=True)
class RunEntry:
    """A run without its request and answer, for lists."""

    id: str
    conversation: str
    question: str
    status: Status
    created: float


def _true_status(status: Status, holder: str | None, heartbeat: float) -> Status:
    abandoned = status == "running" and holder is not None and not is_alive(holder, heartbeat)
    return "interrupted" if abandoned else status


@dataclass(frozen=True)
class RunStore:
    engine: Engine

    def create(self, row: RunRow) -> None:
        with self._turn_in(row.conversation) as connection:
            connection.execute(insert(runs).values(asdict(row) | {"heartbeat": time.time()}))

    def get(self, run_id: str, owner: str | None = None) -> RunRow:
        with self.engine.connect() as connection:
            row = connection.execute(select(runs).filter_by(id=run_id)).first()
        if row is None or owner not in (None, row.owner):
            raise NotFoundError(f"There is no run {run_id!r}.")
        return replace(RunRow(*row), status=_true_status(row.status, row.holder, row.heartbeat))

    def status(self, run_id: str) -> Status:
        query = select(runs.c.status, runs.c.holder, runs.c.heartbeat).filter_by(id=run_id)
        with self.engine.connect() as connection:
            row = connection.execute(query).first()
        if row is None:
            raise NotFoundError(f"There is no run {run_id!r}.")
        return _true_status(*row)

    def entries(self, **match: str) -> list[RunEntry]:
        """Oldest first."""
        light = ("id", "conversation", "question", "status", "created", "holder", "heartbeat")
        query = select(*runs.c[light]).filter_by(**match).order_by(runs.c.created)
        with self.engine.connect() as connection:
            rows = connection.execute(query).all()
        return [
            RunEntry(id, conversation, question, _true_status(status, holder, heartbeat), created)
            for id, conversation, question, status, created, holder, heartbeat in rows
        ]

    def standings(self, owner: str) -> dict[str, dict[str, Any]]:
        with self.engine.connect() as connection:
            rows = connection.execute(select(runs.c.id, runs.c.standing).filter_by(owner=owner))
            return dict(rows.all())

    def reopen(self, seen: RunRow, holder: str | None, command: dict[str, Any] | None) -> None:
        """Set a run going again, unless someone else has done so since `seen` was read."""
        change = update(runs).filter_by(id=seen.id, holder=seen.holder, heartbeat=seen.heartbeat)
        values = {"status": "running", "holder": holder, "command": command, "cancel": False}
        with self._turn_in(seen.conversation) as connection:
            if not connection.execute(change.values(heartbeat=time.time(), **values)).rowcount:
                raise BusyError("This run has just been taken up elsewhere.")

    def claim(self, seen: RunRow, holder: str) -> bool:
        """Take a run that waits for a worker, or whose process has died."""
        if seen.status != "interrupted" and (seen.status, seen.holder) != ("running", None):
            return False
        change = update(runs).filter_by(
            id=seen.id, status="running", holder=seen.holder, heartbeat=seen.heartbeat
        )
        with self.engine.begin() as connection:
            return bool(connection.execute(change.values(holder=holder, heartbeat=time.time())).rowcount)

    def cancel(self, seen: RunRow) -> None:
        """Flag the run for its holder, or end it here if nobody is running it."""
        this_run = update(runs).filter_by(id=seen.id)
        with self.engine.begin() as connection:
            connection.execute(this_run.filter_by(status="running").values(cancel=True))
            if seen.status in ("needs_input", "interrupted") or (seen.status, seen.holder) == (
                "running",
                None,
            ):
                unchanged = this_run.filter_by(holder=seen.holder, heartbeat=seen.heartbeat)
                if connection.execute(unchanged.values(status="cancelled", heartbeat=time.time())).rowcount:
                    _append(connection, seen.id, Event(kind="end", text="cancelled"))

    def should_stop(self, run_id: str, holder: str) -> bool:
        query = select(runs.c.cancel).filter_by(id=run_id, holder=holder, status="running")
        with self.engine.connect() as connection:
            return connection.scalar(query) is not False

    def write(self, run_id: str, holder: str, event: Event | None = None, **values: Any) -> None:
        """Beat, change the run and add an event, all or nothing."""
        with self._holding(run_id, holder, values) as connection:
            if event:
                _append(connection, run_id, event)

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
        held = update(runs).filter_by(id=run_id, holder=holder, status="running")
        with self.engine.begin() as connection:
            if not connection.execute(held.values(heartbeat=time.time(), **values)).rowcount:
                raise LostRun
            yield connection

    @contextmanager
    def _turn_in(self, conversation: str) -> Iterator[Connection]:
        """A transaction in which a run may start: the index lets one run at a time in a conversation."""
        entries = self.entries(conversation=conversation, status="running")
        try:
            with self.engine.begin() as connection:
                for entry in entries:
                    if entry.status == "interrupted":
                        connection.execute(update(runs).filter_by(id=entry.id).values(status="interrupted"))
                yield connection
        except IntegrityError:
            raise BusyError(
                "This conversation is still answering a question. Wait for it, or stop it."
            ) from None


def _append(connection: Connection, run_id: str, event: Event) -> None:
    last = connection.scalar(select(func.max(events.c.number)).filter_by(run=run_id)) or 0
    record = event.model_dump(mode="json", exclude={"number"}, exclude_defaults=True)
    connection.execute(insert(events), {"run": run_id, "number": last + 1, "event": record})
