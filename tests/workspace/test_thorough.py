import threading
from functools import partial

import pytest

from agent import InputError
from agent.tables.types import sources_at
from agent.workflow.gateway import Budget
from agent.workflow.nodes import thorough
from agent.workspace.runs import driver
from tests.scripted_model import Hang
from tests.workspace.script import BROKEN, CHART, QUESTION, RIGHT, fenced, grade, plan, sent

COUNT = "How many orders are there?"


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


def test_under_review_no_look_runs_and_each_step_waits(ask, analyst, model):
    model.reply(plan(look="len(df)", parts=[QUESTION, COUNT]), fenced(BROKEN))
    events = []
    paused = ask(QUESTION, review=True, on_event=events.append)
    assert paused.pending.text == BROKEN and "attempt" not in {event.kind for event in events}

    model.reply(plan(parts=[COUNT]), fenced("result = len(df)"))
    assert analyst.resume(paused.id, code=RIGHT).pending.text == "result = len(df)"
    assert "815" in sent(model.requests[2])
    model.reply(plan(findings=[1]))
    assert RIGHT in analyst.resume(paused.id, reply="No need to count").pending.text
    assert "No need to count" in sent(model.requests[-1])
    model.reply(grade(5))
    assert analyst.resume(paused.id, approve=True).result == {QUESTION: 815}


def investigator(model, scripts, *plans, grades=(5,)):
    """Answers each part by its script, and each call for a plan or a grade with the next."""
    plans, grades = list(plans), list(grades)

    def respond(messages):
        system, user = messages[0]["content"], messages[-1]["content"]
        if system.startswith("You plan"):
            return plans.pop(0)
        if system.startswith("You review"):
            return grade(grades.pop(0), "Count the orders too.")
        script = next(code for part, code in scripts.items() if f"Question: {part}" in user)
        return script() if callable(script) else fenced(script)

    model.respond = respond


def test_steps_run_side_by_side_and_the_model_goes_on_from_their_results(ask, analyst, model, orders):
    both_asked = threading.Barrier(2, timeout=60)

    def together(code):
        return lambda: (both_asked.wait(), fenced(code))[1]

    highest, lowest, chart = "What is the highest amount?", "What is the lowest amount?", "And by region?"
    scripts = {
        highest: together("df.drop(df.index[:3], inplace=True)\nprint(df['amount'].max())"),
        QUESTION: together(CHART),
        lowest: BROKEN,
        chart: "result = df.groupby('region')['amount'].max()\nresult.plot.bar()",
        COUNT: "result = len(df)",
    }
    rounds = plan(parts=[highest, QUESTION]), plan(parts=[lowest, chart, COUNT])
    investigator(model, scripts, *rounds, plan(findings=[3]), plan(findings=[4, 2], ruled_out=[1]))

    answer = ask("Describe the amounts")

    plans = [sent(each) for each in model.requests if sent(each).startswith("You plan")]
    assert "815" in plans[1] and "step 3 has no result" in plans[3]
    assert list(answer.result) == [chart, QUESTION, f"Ruled out: {highest}"]
    assert (answer.status, answer.result[QUESTION], len(answer.charts)) == ("answered", 815, 2)
    method = "\n".join(line.text for line in answer.method)
    assert f"not shown: {COUNT}" in method and f"no answer: {lowest}" in method
    assert list(analyst.replay(answer.id, orders).result.values()) == list(answer.result.values())


def test_the_loop_is_bounded(ask, model):
    questions = [f"What is amount number {n}?" for n in range(9)]
    investigator(model, dict.fromkeys(questions, RIGHT), *(plan(parts=[each]) for each in questions))
    assert list(ask(QUESTION).result) == questions[: thorough.MAX_ROUNDS]


def test_the_reviewer_sends_an_investigation_back_into_its_loop(ask, model):
    plans = plan(parts=[QUESTION]), plan(findings=[1]), plan(parts=[COUNT]), plan(findings=[1, 2])
    investigator(model, {QUESTION: RIGHT, COUNT: "result = len(df)"}, *plans, grades=(3, 5))
    answer = ask("Sum it up")
    assert (answer.status, answer.result) == ("answered", {QUESTION: 815, COUNT: 6})


def test_an_investigation_is_steered_while_it_runs_and_keeps_its_steps(workspace, model, orders):
    investigator(model, {QUESTION: RIGHT}, plan(parts=[QUESTION]), Hang(), plan(findings=[1]))
    conversation = workspace.conversations.create(sources_at(orders)).id
    first = workspace.runs.ask(conversation, "Sum it up", effort="thorough", report=False)
    assert model.hanging.wait(60)

    answer = workspace.runs.wait(workspace.runs.resume(first, reply="That is enough"))

    assert (workspace.runs.get(first).status, answer.result) == ("cancelled", {QUESTION: 815})
    assert answer.usage.model_calls == 2 and "That is enough" in sent(model.requests[-2])


def test_a_small_model_says_that_it_cannot_investigate(model, orders, monkeypatch, request):
    monkeypatch.setenv("ABACIST_MODEL_PROFILE", "small")
    model.reply(fenced(RIGHT))
    answer = request.getfixturevalue("analyst").ask(QUESTION, orders, effort="thorough", report=False)
    assert answer.result == 815 and "needs a stronger model" in answer.assumptions[-1]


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


def test_a_replay_keeps_the_findings_and_rules_nothing_out(ask, analyst, workspace, model, orders):
    model.reply(plan(parts=[QUESTION]), fenced(RIGHT), plan(parts=[COUNT]), fenced("result = len(df)"))
    model.reply(plan(findings=[1], ruled_out=[2], assumptions=["Every order counts."]), grade(5))
    answer = ask("Why?")
    replayed = analyst.replay(answer.id, orders)
    assert (list(answer.result), list(replayed.result)) == (
        [QUESTION, f"Ruled out: {COUNT}"],
        [QUESTION, COUNT],
    )
    assert [part.code for part in workspace.runs.get(replayed.id).parts] == [RIGHT, "result = len(df)"]
    assert "Every order counts." in replayed.assumptions
