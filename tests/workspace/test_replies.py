"""Replies other than code that answers: words, looks and questions back."""

import pytest

from agent import InputError
from tests.workspace.script import QUESTION, RIGHT, fenced, sent

LOOK = fenced("# look\nprint('products')\nresult = df['product'].value_counts()")


def test_words_are_an_answer_in_one_call(analyst, model, orders, tmp_path):
    model.reply("This file has no costs: it holds 6 orders. ![x](http://example.invalid/x.png)")
    answer = analyst.ask("What were our costs?", orders, report=False)
    assert (answer.status, answer.result, answer.code, answer.usage.model_calls) == ("answered", None, "", 1)
    assert answer.report == "This file has no costs: it holds 6 orders. x"
    with pytest.raises(InputError, match="answered in words"):
        analyst.save(answer.id, "costs")


def test_a_figure_in_words_must_come_from_the_profile_or_an_earlier_result(analyst, model, orders):
    model.reply("The total is 790.", fenced(RIGHT))
    first = analyst.ask(QUESTION, orders, report=False)
    assert first.result == 815 and "790" in first.attempts[0].findings[0].message

    model.reply("The 815 is the sum of all amounts.")
    second = analyst.ask("How was that defined?", follows=first.id)
    assert (second.status, second.report) == ("answered", "The 815 is the sum of all amounts.")

    model.reply("You are welcome.")
    third = analyst.ask("Thanks", follows=second.id)
    assert RIGHT in sent(model.requests[-1]) and second.report in sent(model.requests[-1])
    assert third.assumptions == [f"This follows on from “{QUESTION}” → “How was that defined?”."]


def test_the_assumptions_shown_are_those_that_the_code_states(analyst, model, orders):
    model.reply(fenced(f"# 金额含税\n{RIGHT}"))
    assert analyst.ask("总金额是多少？", orders, report=False).assumptions == ["金额含税"]


def test_a_strong_model_may_look_twice_and_looks_are_not_attempts(analyst, model, orders):
    model.reply(LOOK, LOOK, LOOK, fenced(RIGHT))
    answer = analyst.ask(QUESTION, orders, report=False)
    assert (answer.result, len(answer.attempts)) == (815, 2)
    assert "gave: products\n" in sent(model.requests[1]) and "no looks left" not in sent(model.requests[1])
    assert "no looks left" in sent(model.requests[2])
    assert sent(model.requests[3]).count("A look at the data") == 2


def test_no_look_runs_ahead_of_a_review(workspace, conversation, model):
    model.reply(LOOK, fenced(RIGHT))
    answer = workspace.runs.wait(workspace.runs.ask(conversation, QUESTION, review=True))
    assert answer.pending.text == RIGHT
    assert not {"look", "execute"} & {step.step for step in workspace.runs.trace(answer.id)}


def test_a_strong_model_may_ask_back(analyst, model, orders):
    model.reply("ASK: With or without kettles?", fenced(RIGHT))
    asked = analyst.ask(QUESTION, orders, report=False)
    assert (asked.pending.kind, asked.pending.text) == ("question", "With or without kettles?")
    assert analyst.resume(asked.id, reply="With them").result == 815
    assert "You asked: With or without kettles? The user replied: With them" in sent(model.requests[1])
