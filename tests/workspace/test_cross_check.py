import threading
from contextlib import closing

import pytest

from agent import Analyst, InputError, Settings
from agent.backend import Backend
from agent.tables.types import sources_at
from tests.scripted_model import Error, Hang
from tests.workspace.script import PROSE, QUESTION, RIGHT, fenced, grade, plan, sent

SAME = "```sql\nSELECT sum(amount) FROM df\n```"
KETTLES = "```sql\n-- Only kettles count\nSELECT sum(amount) AS total FROM df WHERE product = 'Kettle'\n```"
WRONG = "result = df['amount'].max()"
READINGS = "1: Every order counts.\n2: Only kettles count."
AHEAD_AFTER_S = "agent.workspace.runs.reply_cache.AHEAD_AFTER_S"


@pytest.fixture
def model(model, monkeypatch):
    monkeypatch.delenv("ABACIST_CROSS_CHECK")
    monkeypatch.setattr(AHEAD_AFTER_S, 600)  # so that replies are asked for in the order of their queue
    return model


@pytest.fixture
def small(model, monkeypatch):
    monkeypatch.setenv("ABACIST_MODEL_PROFILE", "small")


def test_two_ways_that_agree_are_an_answer_and_the_second_never_saw_the_first(analyst, model, orders):
    model.reply(fenced(RIGHT), SAME, PROSE)
    answer = analyst.ask(QUESTION, orders)
    assert (answer.status, answer.result, answer.cross_check) == ("answered", 815, "agreed")
    assert (answer.code, len(answer.attempts), answer.alternatives) == (RIGHT, 1, [])
    assert "same result" in answer.method[-1].text
    second = sent(model.requests[1])
    assert "in SQL" in second and RIGHT not in second and "815" not in second


@pytest.mark.parametrize(
    ("checks", "result", "prose", "calls"),
    [([SAME], 815, PROSE, 3), ([KETTLES, fenced(f"{RIGHT} * 0 + 1")], 1, "The total is 1.", 5)],
)
def test_the_prose_is_fetched_beside_the_check_and_used_only_for_its_own_result(
    analyst, model, orders, monkeypatch, checks, result, prose, calls
):
    monkeypatch.setattr(AHEAD_AFTER_S, 0)
    writing, checks = threading.Event(), iter(checks)

    def respond(messages):
        if messages[0]["content"].startswith("Answer the question from the result"):
            writing.set()
            return PROSE if "815" in messages[-1]["content"] else prose
        return next(checks) if writing.wait(30) else None

    model.reply(fenced(RIGHT)).respond = respond
    answer = analyst.ask(QUESTION, orders)
    assert (answer.result, answer.usage.model_calls, len(model.requests)) == (result, calls, calls)
    assert answer.report.startswith(prose)


def test_sql_is_checked_in_pandas(analyst, model, orders):
    model.reply(SAME, fenced(RIGHT))
    assert analyst.ask(QUESTION, orders, report=False).cross_check == "agreed"
    assert "in pandas" in sent(model.requests[1])


def test_the_result_shows_before_the_check_and_stop_keeps_it(workspace, conversation, model):
    model.reply(fenced(RIGHT), Hang())
    run_id = workspace.runs.ask(conversation, QUESTION)
    assert model.hanging.wait(60)
    run = workspace.runs.get(run_id)
    assert (run.answer.status, run.answer.result, run.checking) == ("running", 815, True)
    workspace.runs.cancel(run_id)
    answer = workspace.runs.wait(run_id)
    assert (answer.status, answer.result, answer.cross_check) == ("answered", 815, "none")


def test_two_readings_are_both_shown_and_the_user_chooses(analyst, model, orders):
    model.reply(fenced(RIGHT), KETTLES, READINGS, PROSE)
    answer = analyst.ask(QUESTION, orders)
    assert (answer.status, answer.result, answer.cross_check) == ("doubtful", 815, "differed")
    assert [(each.reading, each.result) for each in answer.alternatives] == [
        ("Every order counts.", 815),
        ("Only kettles count.", [{"total": 380}]),
    ]
    assert all(text in sent(model.requests[2]) for text in (RIGHT, "815", "'Kettle'", "380"))
    assert "The other is 380 (Only kettles count)" in answer.report

    with pytest.raises(InputError, match="readings 1 to 2"):
        analyst.resume(answer.id, choose=3)
    model.reply("The total is 380.")
    chosen = analyst.resume(answer.id, choose=2)
    assert (chosen.id, chosen.status, chosen.result) == (answer.id, "answered", [{"total": 380}])
    assert chosen.report.startswith("The total is 380.") and "you chose" in chosen.report
    assert analyst.replay(chosen.id, orders).result == [{"total": 380}]
    model.reply(PROSE)
    assert analyst.resume(answer.id, choose=1).result == 815


def test_a_strong_model_mends_the_mistaken_one(analyst, model, orders):
    events = []
    model.reply(fenced(WRONG), SAME, fenced(RIGHT))
    answer = analyst.ask(QUESTION, orders, report=False, on_event=events.append)
    assert (answer.status, answer.result, answer.cross_check, answer.code) == (
        "answered",
        815,
        "agreed",
        RIGHT,
    )
    assert [event.kind for event in events].count("result") == 2
    assert "first differed" in answer.assumptions[-1]


def test_sending_one_of_the_two_again_is_no_agreement(analyst, model, orders):
    model.reply(fenced(WRONG), SAME, SAME)
    answer = analyst.ask(QUESTION, orders, report=False)
    assert (answer.status, answer.cross_check) == ("doubtful", "differed")
    assert [each.result for each in answer.alternatives] == [[{"sum(amount)": 815}], 310]


def test_a_second_calculation_that_fails_a_check_is_retried(analyst, model, orders):
    model.reply(fenced(RIGHT), "```sql\nSELECT sum(amnt) FROM df\n```", SAME)
    assert analyst.ask(QUESTION, orders, report=False).cross_check == "agreed"
    assert "amnt" in sent(model.requests[2])


def test_a_second_calculation_that_finds_nothing_is_retried_and_is_no_reading(analyst, model, orders):
    nothing = "```sql\nSELECT sum(amount) FROM df WHERE amount > 9999\n```"
    model.reply(fenced(RIGHT), nothing, SAME, fenced(RIGHT), nothing, nothing)
    assert [analyst.ask(QUESTION, orders, report=False).cross_check for _ in "12"] == ["agreed", "none"]


def test_a_check_of_only_a_part_of_the_result_is_none(analyst, model, orders):
    model.reply(fenced("result = {'total': df['amount'].sum(), 'mean': df['amount'].max()}"), SAME)
    assert analyst.ask(QUESTION, orders, report=False).cross_check == "none"


def test_a_difference_that_nobody_settled_reaches_follow_ups_and_replays(analyst, model, orders):
    model.reply(fenced(RIGHT), KETTLES, READINGS, "No: it has two readings.")
    answer = analyst.ask(QUESTION, orders, report=False)
    analyst.ask("Are you sure?", follows=answer.id)
    assert "Only kettles count" in sent(model.requests[-1])
    assert analyst.replay(answer.id, orders).status == "doubtful"


def test_a_shutdown_during_the_check_leaves_the_run_to_be_resumed(model, orders):
    model.reply(fenced(RIGHT), Hang(), SAME)
    with closing(Backend(Settings.load())) as opened:
        workspace = opened.workspace()
        run_id = workspace.runs.ask(
            workspace.conversations.create(sources_at(orders)).id, QUESTION, report=False
        )
        assert model.hanging.wait(60)
    with Analyst() as analyst:
        assert analyst.resume(run_id).cross_check == "agreed"


@pytest.mark.parametrize("second", [fenced(f"{RIGHT} + 0"), "It cannot be done twice.", Error(401)])
@pytest.mark.parametrize(("profile", "status"), [("full", "answered"), ("small", "doubtful")])
def test_with_nothing_to_compare_it_says_so(model, orders, monkeypatch, request, second, profile, status):
    monkeypatch.setenv("ABACIST_MODEL_PROFILE", profile)
    model.reply(fenced(RIGHT), second)
    answer = request.getfixturevalue("analyst").ask(QUESTION, orders, report=False)
    assert (answer.status, answer.result, answer.cross_check) == (status, 815, "none")
    assert "Not cross-checked" in answer.method[-1].text


def test_a_small_models_two_results_are_told_apart_by_what_their_code_did(small, analyst, model, orders):
    model.reply(fenced(RIGHT), KETTLES)
    answer = analyst.ask(QUESTION, orders, report=False)
    first, second = (each.reading for each in answer.alternatives)
    assert (answer.status, answer.cross_check) == ("doubtful", "differed")
    assert "amount" in first and "Kettle" not in first and "Kettle" in second


def test_rows_past_those_shown_are_compared_too(analyst, model, tmp_path):
    file = tmp_path / "many.csv"
    file.write_text("key,n\n" + "".join(f"k{n},{n}\n" for n in range(500)))
    for query, outcome in (("n", "agreed"), ("least(n, 498)", "differed")):
        model.reply(fenced("result = df"), f"```sql\nSELECT key, {query} FROM df\n```")
        assert analyst.ask("List them", file, report=False).cross_check == outcome


def test_under_review_the_second_calculation_waits_for_approval_or_is_skipped(workspace, conversation, model):
    for finish, outcome in (
        (lambda run: workspace.runs.resume(run, approve=True), "agreed"),
        (workspace.runs.cancel, "none"),
    ):
        model.reply(fenced(RIGHT), SAME)
        run_id = workspace.runs.wait(workspace.runs.ask(conversation, QUESTION, review=True, report=False)).id
        paused = workspace.runs.wait(workspace.runs.resume(run_id, approve=True))
        assert (paused.status, paused.result) == ("needs_input", 815) and "SELECT" in paused.pending.text
        assert [step.step for step in workspace.runs.trace(run_id)].count("execute") == 1
        finish(run_id)
        answer = workspace.runs.wait(run_id)
        assert (answer.status, answer.result, answer.cross_check) == ("answered", 815, outcome)


def test_a_comment_on_the_second_calculation_starts_the_answer_again(analyst, model, orders):
    model.reply(fenced(RIGHT), SAME, KETTLES)
    run_id = analyst.ask(QUESTION, orders, review=True, report=False).id
    analyst.resume(run_id, approve=True)
    answer = analyst.resume(run_id, reply="Kettles only")
    assert (answer.result, answer.code) == (None, "") and "Kettle" in answer.pending.text


def test_replays_and_edits_call_no_model_to_check(analyst, model, orders):
    model.reply(fenced(RIGHT), SAME)
    answer = analyst.ask(QUESTION, orders, report=False)
    replayed, edited = analyst.replay(answer.id, orders), analyst.resume(answer.id, code=WRONG)
    assert [(each.status, each.cross_check) for each in (replayed, edited)] == [("answered", "none")] * 2
    assert len(model.requests) == 2


def test_parts_are_checked_together(analyst, model, orders):
    parts = {"Total amount?": RIGHT, "How many orders?": "result = len(df)"}
    second = "result = {'Total amount?': sql('SELECT sum(amount) FROM df'), 'How many orders?': df.shape[0]}"

    def respond(messages):
        text = messages[-1]["content"]
        if "```python" in text:
            return grade(5)
        return fenced(next((code for part, code in parts.items() if f"Question: {part}" in text), second))

    model.reply(plan(parts=list(parts))).respond = respond
    answer = analyst.ask("Sum it up", orders, effort="thorough", report=False)
    assert (answer.result, answer.cross_check) == ({"Total amount?": 815, "How many orders?": 6}, "agreed")


def test_under_strict_privacy_neither_result_reaches_the_model(model, orders, monkeypatch, request):
    monkeypatch.setenv("ABACIST_PRIVACY", "strict")
    model.reply(fenced(WRONG), SAME, READINGS)
    assert request.getfixturevalue("analyst").ask(QUESTION, orders).cross_check == "differed"
    assert not any(value in sent(each) for each in model.requests for value in ("815", "310", "North"))


def test_under_strict_privacy_the_keys_of_a_result_stay_here(model, tmp_path, monkeypatch, request):
    monkeypatch.setenv("ABACIST_PRIVACY", "strict")
    (tmp_path / "marks.csv").write_text("grade,n\ne,1\ne,2\nd,3\n")
    model.reply(fenced("result = df['grade'].value_counts().to_dict()"), "It cannot be done twice.")
    request.getfixturevalue("analyst").ask("Count each grade", tmp_path / "marks.csv")
    assert len(model.requests) == 2 and "'e'" not in sent(model.requests[1])


def test_a_small_model_turns_to_sql_when_its_pandas_fails_and_checks_with_the_cure(
    small, analyst, model, orders
):
    model.reply(fenced("result = df['amnt'].sum()"), SAME, fenced(RIGHT))
    assert analyst.ask(QUESTION, orders, report=False).cross_check == "agreed"
    _, retry, check = (request["messages"][-1]["content"] for request in model.requests)
    assert retry.endswith("Use SQL.") and "amnt" not in retry
    assert check.endswith("Use pandas.") and "amnt" in check


def test_of_a_small_models_many_rows_and_single_value_the_value_comes_first(small, analyst, model, orders):
    model.reply(fenced("result = df['amount']"), SAME)
    answer = analyst.ask(QUESTION, orders, report=False)
    assert (answer.status, answer.result) == ("doubtful", [{"sum(amount)": 815}])
