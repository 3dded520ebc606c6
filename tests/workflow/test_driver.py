"""What the driver has stored, and when."""

from sqlalchemy.exc import OperationalError

from agent.store.runs import RunStore
from agent.workbench import services
from agent.workbench.journal import JournalledModel
from tests.workflow.script import BROKEN, QUESTION, RIGHT, fenced


def test_a_failed_attempt_is_stored_before_the_model_is_asked_again(desk, conversation, model):
    seen = []

    def respond(_):
        seen.extend(desk.runs.get(desk.runs.summaries()[0].id).answer.attempts)
        return fenced(RIGHT)

    model.reply(fenced(BROKEN)).respond = respond
    desk.runs.wait(desk.runs.ask(conversation, QUESTION, report=False))

    assert [(attempt.code, attempt.error[:8]) for attempt in seen] == [(BROKEN, "KeyError")]


def test_a_run_ends_although_the_store_was_away_at_that_moment(analyst, model, orders, monkeypatch):
    write, outages = RunStore.write, [OperationalError("UPDATE", {}, OSError("the database is restarting"))]

    def write_unless_away(self, run_id, holder, event=None, **values):
        if event and event.kind == "end" and outages:
            raise outages.pop()
        write(self, run_id, holder, event, **values)

    monkeypatch.setattr(RunStore, "write", write_unless_away)
    monkeypatch.setattr(services, "HEARTBEAT_S", 0.1)
    model.reply(fenced(RIGHT))

    answer = analyst.ask(QUESTION, orders, report=False)

    assert (answer.status, answer.result, outages) == ("answered", 815, [])


def test_the_model_is_known_from_its_stored_replies(analyst, workbench, model, orders):
    model.reply(fenced(RIGHT))
    replies = workbench._services.runs.replies(analyst.ask(QUESTION, orders, report=False).id)

    resumed = JournalledModel(connect=None, replies=replies, keep=None, emit=None, seconds=None)

    assert resumed.used == "scripted"
