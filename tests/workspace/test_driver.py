"""What the driver has stored, and when."""

from sqlalchemy.exc import OperationalError

from agent.store.runs import RunStore
from agent.workspace import services
from agent.workspace.runs.reply_cache import ReplyCache
from tests.workspace.script import BROKEN, QUESTION, RIGHT, fenced


def test_a_failed_attempt_is_stored_before_the_model_is_asked_again(workspace, conversation, model):
    seen = []

    def respond(_):
        seen.extend(workspace.runs.get(workspace.runs.summaries()[0].id).answer.attempts)
        return fenced(RIGHT)

    model.reply(fenced(BROKEN)).respond = respond
    workspace.runs.wait(workspace.runs.ask(conversation, QUESTION, report=False))

    assert [(attempt.code, attempt.error[:8]) for attempt in seen] == [(BROKEN, "KeyError")]


def test_a_run_ends_although_the_store_was_away_at_that_moment(analyst, model, orders, monkeypatch):
    write, outages = RunStore._write, [OperationalError("UPDATE", {}, OSError("the database is restarting"))]

    def write_unless_away(self, run_id, holder, event, values):
        if event and event.kind == "end" and outages:
            raise outages.pop()
        write(self, run_id, holder, event, values)

    monkeypatch.setattr(RunStore, "_write", write_unless_away)
    monkeypatch.setattr(services, "HEARTBEAT_S", 0.1)
    model.reply(fenced(RIGHT))

    answer = analyst.ask(QUESTION, orders, report=False)

    assert (answer.status, answer.result, outages) == ("answered", 815, [])


def test_the_model_is_known_from_its_stored_replies(analyst, backend, model, orders):
    model.reply(fenced(RIGHT))
    replies = backend._services.runs.replies(analyst.ask(QUESTION, orders, report=False).id)

    resumed = ReplyCache(connect=None, replies=replies, keep=None, emit=None, seconds=None)

    assert resumed.used == "scripted"
