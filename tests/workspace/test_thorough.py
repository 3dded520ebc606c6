import threading
from functools import partial

import pytest

from agent import InputError
from agent.workflow.gateway import Budget
from agent.workspace.runs import driver
from tests.scripted_model import Hang
from tests.workspace.script import BROKEN, QUESTION, RIGHT, fenced, grade, plan, sent


@pytest.fixture
def ask(analyst, orders):
    return partial(analyst.ask, files=orders, effort="thorough", report=False)


def test_an_invalid_plan_is_asked_for_again_and_its_assumptions_are_told(ask, model):
    valid = plan(assumptions=["Every order counts."], parts=None)
    model.reply('{"goal": ""}', f"Here it is:\n```json\n{valid}\n```", fenced(RIGHT), grade(5))

    answer = ask(QUESTION)

    assert (answer.status, answer.result) == ("answered", 815)
    assert "Every order counts." in answer.assumptions
    assert "goal" in model.requests[1]["messages"][-1]["content"]
    assert "Add up the amounts." in sent(model.requests[2])


def test_a_model_that_writes_no_json_still_answers(ask, model):
    model.reply("Sure.", "Sure!", fenced(RIGHT), "Fine.", "Fine!")

    assert ask(QUESTION).result == 815


def test_a_question_back_waits_for_a_reply(ask, analyst, model):
    back = "This file has no cost column. Shall I add up the amount?"
    model.reply(plan(question_back=back), plan(), fenced(RIGHT), grade(5))

    paused = ask("What is the total?")
    assert (paused.status, paused.pending.kind, paused.pending.text) == ("needs_input", "question", back)
    with pytest.raises(InputError, match="waits for a reply"):
        analyst.resume(paused.id, approve=True)

    assert analyst.resume(paused.id, reply="Yes, use amount").result == 815
    assert "Yes, use amount" in sent(model.requests[1])


def test_looks_at_the_data_are_bounded(ask, model):
    model.reply(*[plan(look="df['amount'].max() * 7")] * 3, fenced(RIGHT), grade(5))

    assert ask(QUESTION).result == 815
    assert [sent(request).count("170") for request in model.requests[:3]] == [0, 1, 2]


def test_under_review_no_look_or_part_runs(ask, model):
    model.reply(plan(look="len(df)", parts=["a?", "b?"]), fenced(RIGHT))
    events = []

    assert ask(QUESTION, review=True, on_event=events.append).pending.text == RIGHT
    assert not {"look", "part", "execute"} & {event.step for event in events}


def test_parts_run_side_by_side_and_survive_a_failed_one(ask, analyst, model, orders):
    scripts = {
        "What is the highest amount?": "df.drop(df.index[:3], inplace=True)\nprint(df['amount'].max())",
        QUESTION: RIGHT,
        "What is the lowest amount?": BROKEN,
    }
    all_asked = threading.Barrier(3, timeout=60)

    def respond(messages):
        if messages[0]["content"].startswith("You review"):
            return grade(5)
        if len(model.requests) <= 4:
            all_asked.wait()
        return next(fenced(code) for part, code in scripts.items() if part in messages[-1]["content"])

    model.reply(plan(parts=list(scripts)))
    model.respond = respond

    answer = ask("Describe the amounts")

    assert answer.status == "doubtful"
    assert answer.result == {"What is the highest amount?": 310, QUESTION: 815}
    assert any("no answer: What is the lowest amount?" in doubt for doubt in answer.doubts)
    assert analyst.replay(answer.id, orders).result == answer.result


def test_the_reviewers_feedback_brings_another_attempt(ask, model):
    halved = "result = df['amount'].sum() / 2"
    model.reply(plan(), fenced(halved), grade(2, "Give the whole sum."), fenced(RIGHT), grade(5))

    answer = ask(QUESTION)

    assert (answer.status, answer.result) == ("answered", 815)
    assert "reviewer" in [finding.check for finding in answer.attempts[0].findings]
    assert "Give the whole sum." in sent(model.requests[3])


@pytest.mark.parametrize(
    ("budget", "named"), [(Budget(calls=2), "2 model calls"), (Budget(tokens=1), "1 tokens")]
)
def test_one_budget_bounds_the_run(ask, model, monkeypatch, budget, named):
    monkeypatch.setattr(driver, "Budget", lambda: budget)
    model.reply(plan(), fenced(BROKEN), fenced(RIGHT))

    answer = ask(QUESTION)

    assert answer.status == "failed"
    assert named in answer.error
    assert len(model.requests) <= 2


def test_the_time_budget_ends_a_call_in_flight(ask, model, monkeypatch):
    monkeypatch.setattr(driver, "Budget", lambda: Budget(seconds=1))
    model.reply(Hang())

    assert "1 seconds" in ask(QUESTION).error
