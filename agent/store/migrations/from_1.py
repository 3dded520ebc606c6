"""Migrates format 1 to 2.

Format 2 renames a step, two channels and a column, keeps a look and a question back apart from the plan,
and sends a part the whole state.
"""

from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.types import Send
from sqlalchemy import Engine, inspect, select, text, update

from agent.store.checkpoints import Checkpoints
from agent.store.schema import events, runs

_OLD, _NEW = "understand", "ground"
_NAMES = {_OLD: _NEW, f"branch:to:{_OLD}": f"branch:to:{_NEW}", "trials": "attempts", "given": "user_code"}
_SENDS = "__pregel_tasks"


def migrate(engine: Engine, checkpoints: Checkpoints) -> None:
    with engine.begin() as connection:
        if any(column["name"] == "standing" for column in inspect(connection).get_columns("runs")):
            connection.execute(text("ALTER TABLE runs RENAME COLUMN standing TO outcome"))
        run_ids = connection.scalars(select(runs.c.id)).all()
    for run_id in run_ids:
        for saved in list(checkpoints.saver.list({"configurable": {"thread_id": run_id}})):
            _rewrite_checkpoint(checkpoints.saver, saved)
        _rewrite_records(engine, run_id)
    for old, new in _NAMES.items():
        checkpoints.rename_pending_writes(old, new)


def _rewrite_records(engine: Engine, run_id: str) -> None:
    with engine.begin() as connection:
        request = connection.execute(select(runs.c.request).filter_by(id=run_id)).scalar_one()
        request["state"] = _renamed(request["state"])
        if step := request.get("after_step"):
            state = request["state"] | _lifted(request["state"], met=step != "plan")
            request |= {"after_step": _NAMES.get(step, step), "state": state}
        connection.execute(update(runs).filter_by(id=run_id).values(request=request))
        for number, event in connection.execute(
            select(events.c.number, events.c.event).filter_by(run=run_id)
        ).all():
            if event.get("step") == _OLD:
                renamed = event | {"step": _NEW}
                connection.execute(update(events).filter_by(run=run_id, number=number).values(event=renamed))


def _rewrite_checkpoint(saver: BaseCheckpointSaver[str], saved: CheckpointTuple) -> None:
    checkpoint: Any = saved.checkpoint
    values, versions = _renamed(checkpoint["channel_values"]), _renamed(checkpoint["channel_versions"])
    changes = _lifted(values, met="branch:to:plan" in values)
    if any("whole" in send.arg for send in values.get(_SENDS, [])):
        changes[_SENDS] = [_part(**send.arg) for send in values[_SENDS]]
    for name in changes:  # PostgreSQL keeps one value for each version
        versions[name] = saver.get_next_version(versions.get(name), None)
    checkpoint |= {
        "channel_values": values | changes,
        "channel_versions": versions,
        "versions_seen": {
            node: _renamed(seen) for node, seen in _renamed(checkpoint["versions_seen"]).items()
        },
    }
    if updated := checkpoint.get("updated_channels"):
        checkpoint["updated_channels"] = [_NAMES.get(name, name) for name in updated]
    thread = {"thread_id": saved.config["configurable"]["thread_id"], "checkpoint_ns": ""}
    saver.put(saved.parent_config or {"configurable": thread}, checkpoint, saved.metadata, versions)


def _renamed(named: dict[str, Any]) -> dict[str, Any]:
    return {_NAMES.get(name, name): value for name, value in named.items()}


def _lifted(state: dict[str, Any], met: bool) -> dict[str, Any]:
    """A plan that waited on a question or a look was made again afterwards."""
    plan = state.get("plan") or {}
    wish = next((name for name in ("question_back", "look") if plan.get(name)), None)
    if wish is None:
        return {}
    # Once the wish was met, the old plan stayed in the state until the next was made.
    return {"plan": None} | ({} if met else {wish: plan[wish]})


def _part(question: str, whole: dict[str, Any]) -> Send:
    return Send("part", _renamed(whole) | {"plan": whole["plan"] | {"parts": [question]}})
