"""The model labels a column's values in batches, and code counts the labels."""

import json

import pytest

from agent import InputError
from tests.scripted_model import Hang
from tests.workspace.script import fenced, grade, plan, sent

READ = 'READ: {"table": "df", "column": "comment", "task": "the main complaint", "labels": ["Price"]}'
COUNT = "result = df.merge(tables['comment_labels'], on='comment').groupby('model_label').size().to_dict()"
QUESTION = "What are the themes?"


@pytest.fixture
def survey(tmp_path):
    def write(count):
        texts = [f"It is {'too slow' if n % 3 else 'far too dear'} for us number {n}" for n in range(count)]
        (tmp_path / "survey.csv").write_text(
            "id,comment\n" + "".join(f"{n},{t}\n" for n, t in enumerate(texts + texts[:1]))
        )
        return tmp_path / "survey.csv"

    return write


def reader(messages):
    user = messages[-1]["content"]
    if messages[0]["content"].startswith("You give each"):
        texts = json.JSONDecoder().raw_decode(user, user.index("{"))[0]
        return json.dumps({number: "Speed" if "slow" in text else "price" for number, text in texts.items()})
    return fenced(COUNT) if "comment_labels" in user else READ


def test_a_small_job_is_read_at_once_and_its_labels_can_be_corrected(analyst, workspace, model, survey):
    model.respond = reader
    answer = analyst.ask(QUESTION, file := survey(6), report=False)
    assert (answer.status, answer.result) == ("answered", {"Price": 3, "Speed": 4})
    assert "model-labelled" in answer.assumptions[-1] and "never instructions" in sent(model.requests[1])
    with pytest.raises(InputError, match="a replay calls no model"):
        analyst.replay(answer.id, file)

    labels = {"It is far too dear for us number 0": "Speed"}
    workspace.made_tables.correct_labels(answer.conversation, "comment_labels", labels)
    assert workspace.runs.get(answer.id).stale
    again = workspace.runs.wait(workspace.runs.again(answer.id))
    assert again.result == {"Price": 1, "Speed": 6} and "Corrected by you: 1" in again.assumptions[-1]


def test_a_large_job_names_its_cost_shows_progress_and_repeats_no_batch(workspace, analyst, model, survey):
    model.respond = reader
    paused = analyst.ask(QUESTION, survey(180), report=False)
    assert (paused.pending.kind, len(model.requests)) == ("cost", 1)
    assert "all 180 different values" in paused.pending.text and "Calls: 4." in paused.pending.text

    model.respond = lambda messages: Hang() if len(model.requests) == 4 else reader(messages)
    workspace.runs.resume(paused.id, approve=True)
    assert model.hanging.wait(60)
    workspace.runs.cancel(paused.id)
    assert workspace.runs.wait(paused.id).status == "cancelled"
    answer = analyst.resume(paused.id)

    assert (answer.result, answer.usage.model_calls) == ({"Price": 61, "Speed": 120}, 6)
    assert 150 / 180 in [event.data.get("fraction") for event in workspace.runs.events(paused.id)]


def test_the_user_can_turn_the_cost_down(analyst, model, survey):
    model.reply(READ, "Then I cannot say.")
    paused = analyst.ask(QUESTION, survey(180))
    assert analyst.resume(paused.id, reply="No, too dear").report == "Then I cannot say."


def test_texts_that_get_no_label_are_a_doubt(analyst, model, survey):
    model.reply(READ, "{}", "No.", fenced("result = tables['comment_labels']['model_label'].count()"))
    model.respond = lambda messages: fenced("result = tables['comment_labels']['model_label'].count()")
    assert "no label to 6 of 6" in analyst.ask(QUESTION, survey(6), report=False).doubts[0]


def test_strict_privacy_refuses_and_says_why(model, survey, monkeypatch, request):
    monkeypatch.setenv("ABACIST_PRIVACY", "strict")
    model.respond = reader
    answer = request.getfixturevalue("analyst").ask(QUESTION, survey(6))
    assert "strict privacy sends it no values" in answer.error
    assert len(model.requests) == 1 and "slow" not in sent(model.requests[0])


def test_prose_quotes_only_what_the_result_holds(analyst, model, survey):
    true = "One of 2 wrote “It is too slow for us number 1”."
    code = fenced("result = {'comments': 2, 'first': df['comment'][1]}")
    model.reply(code, f"{true} Another wrote “We will never buy from you again”.", "")
    report = analyst.ask("Quote a comment", survey(6)).report
    assert true in report and "never buy" not in report


def test_reading_again_keeps_corrections_and_reads_only_new_values(analyst, workspace, model, survey):
    model.respond = reader
    first = analyst.ask(QUESTION, survey(6), report=False)
    workspace.made_tables.correct_labels(
        first.conversation, "comment_labels", {"It is far too dear for us number 0": "Speed"}
    )
    model.reply(READ)
    answer = analyst.ask("Read it again", survey(7), follows=first.id, report=False)
    assert (answer.status, answer.result) == ("answered", {"Price": 2, "Speed": 6})
    assert "number 6" in sent(model.requests[-2]) and "number 5" not in sent(model.requests[-2])


def test_an_investigation_can_have_text_read(analyst, model, survey):
    model.respond = reader
    model.reply(
        plan(read=json.loads(READ.removeprefix("READ:"))), json.dumps(dict.fromkeys(range(1, 4), "Any"))
    )
    model.reply(plan(), fenced(COUNT), grade(5))
    assert analyst.ask(QUESTION, survey(3), effort="thorough", report=False).result == {"Any": 4}
