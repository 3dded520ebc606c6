import json
from pathlib import Path

import pytest

from agent import Analyst, InputError, SetupError
from agent.errors import BusyError
from tests.scripted_model import Error, Hang, Say
from tests.workspace.script import BROKEN, LOSSY, PROSE, QUESTION, RIGHT, fenced, sent


def test_the_result_comes_first_then_checked_prose(analyst, model, orders):
    model.reply(fenced(RIGHT), PROSE)
    events = []

    answer = analyst.ask(QUESTION, orders, on_event=events.append)

    assert (answer.status, answer.result, answer.code) == ("answered", 815, RIGHT)
    assert answer.report.startswith(PROSE)
    assert answer.usage.model_calls == 2
    steps = [event.step for event in events if event.kind == "step"]
    assert steps == ["ground", "generate", "execute", "validate", "settle", "report"]
    kinds = [event.kind for event in events]
    assert kinds.index("result") < kinds.index("sentence") < kinds.index("end")
    assert [event.number for event in events] == list(range(1, len(events) + 1))
    requests = [event.data["messages"] for event in events if event.kind == "request"]
    assert requests == [request["messages"] for request in model.requests]


def test_a_failure_goes_back_with_its_line_and_cure(analyst, model, orders):
    model.reply(fenced(BROKEN), fenced(RIGHT))

    answer = analyst.ask(QUESTION, orders, report=False)

    assert (answer.status, answer.result, answer.report) == ("answered", 815, "")
    assert "KeyError" in answer.attempts[0].error
    assert answer.attempts[1].error is None
    retry = model.requests[1]["messages"][-1]["content"]
    assert "df['amnt'].sum()" in retry
    assert "'amount'" in retry


def test_the_word_error_in_a_result_is_no_failure(analyst, orders):
    answer = analyst.execute("print('Error: none')\nresult = 'Traceback Error'", orders)

    assert (answer.status, answer.result) == ("answered", "Traceback Error")


def test_at_the_cap_the_user_gets_an_account_and_no_answer(analyst, model, orders):
    model.reply("It is 4,321.", fenced(BROKEN), fenced(BROKEN), fenced(RIGHT))

    answer = analyst.ask(QUESTION, orders)

    assert (answer.status, answer.result, answer.code) == ("failed", None, "")
    assert len(answer.attempts) == len(model.requests) == 3
    assert "3 attempts" in answer.report
    assert "amnt" in answer.error


def test_a_cut_off_reply_is_never_run(analyst, model, orders):
    model.reply(Say("```python\nresult = df['amount'].sum() * 1", finish="length"), fenced(RIGHT))
    events = []

    answer = analyst.ask(QUESTION, orders, report=False, on_event=events.append)

    assert (answer.result, len(answer.attempts)) == (815, 2)
    assert [event.step for event in events if event.kind == "step"].count("execute") == 1


def test_a_doubt_that_stays_is_shown_beside_the_best_attempt(analyst, model, orders):
    model.reply(fenced(LOSSY), fenced(BROKEN), "The total amount is 815.")

    answer = analyst.ask(QUESTION, orders, max_attempts=2)

    assert (answer.status, answer.result, answer.code) == ("doubtful", 815, LOSSY)
    assert "region" in answer.doubts[0]
    assert "region" in answer.report


def test_a_chart_is_kept_as_an_image(analyst, model, orders):
    model.reply(fenced("result = df.groupby('region')['amount'].sum()\nresult.plot.bar()"))

    answer = analyst.ask("Chart the total amount by region", orders, report=False)

    assert answer.result[0] == {"region": "North", "amount": 475}
    assert Path(answer.charts[0]).read_bytes().startswith(b"\x89PNG")


def test_a_refused_key_is_a_setup_error_and_the_run_can_go_on(analyst, model, orders, tmp_path):
    model.reply(Error(401, "Incorrect API key provided: sk-test-key-0123456789"), fenced(RIGHT))

    with pytest.raises(SetupError, match="key"):
        analyst.ask(QUESTION, orders, report=False)

    assert analyst.resume(analyst.list()[0].id).result == 815
    log = (tmp_path / "home" / "abacist.log").read_text()
    assert {json.loads(line)["event"] for line in log.splitlines()} == {"step", "run_ended"}
    stored = b"".join(path.read_bytes() for path in (tmp_path / "home").glob("*") if path.is_file())
    assert b"sk-test-key-0123456789" not in stored


@pytest.mark.own_sandboxes
def test_without_a_sandbox_no_model_is_asked(model, orders, monkeypatch, tmp_path):
    monkeypatch.setenv("ABACIST_SANDBOX", "docker")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")

    with Analyst() as analyst, pytest.raises(SetupError, match="Docker"):
        analyst.ask(QUESTION, orders)

    assert model.requests == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"question": "  "}, "question is empty"),
        ({"question": "a\0b"}, "not text"),
        ({"max_attempts": 0}, "from 1 to"),
        ({"effort": "extreme"}, "quick or thorough"),
        ({"files": []}, "at least one file"),
        ({"files": ["absent.csv"]}, "absent.csv"),
        ({"follows": "nothing"}, "no run"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(analyst, workspace, orders, arguments, cause):
    with pytest.raises(InputError, match=cause):
        analyst.ask(**{"question": QUESTION, "files": orders} | arguments)

    assert workspace.conversations.search() == []


def test_inspecting_needs_a_file(analyst):
    with pytest.raises(InputError, match="at least one file"):
        analyst.inspect([])


def test_one_run_at_a_time_and_stop_ends_it(workspace, model, conversation):
    model.reply(Hang(), fenced(RIGHT))
    run = workspace.runs.ask(conversation, QUESTION, report=False)
    assert model.hanging.wait(60)

    with pytest.raises(BusyError):
        workspace.runs.ask(conversation, QUESTION)
    with pytest.raises(BusyError):
        workspace.runs.resume(run)
    workspace.runs.cancel(run)

    assert workspace.runs.wait(run).status == "cancelled"
    assert workspace.runs.wait(workspace.runs.resume(run)).result == 815


def test_stop_ends_running_code(workspace, conversation):
    run = workspace.runs.execute(conversation, "while True: pass")
    next(event for event in workspace.runs.follow(run) if event.step == "execute")

    workspace.runs.cancel(run)

    assert workspace.runs.wait(run).status == "cancelled"


def test_stopping_the_prose_keeps_the_result(workspace, model, conversation):
    model.reply(fenced(RIGHT), Hang())
    run = workspace.runs.ask(conversation, QUESTION)
    assert model.hanging.wait(60)
    assert workspace.runs.get(run).answer.result == 815

    workspace.runs.cancel(run)

    answer = workspace.runs.wait(run)
    assert answer.status == "answered"
    assert "815" in answer.report


@pytest.mark.own_sandboxes
def test_a_follow_up_sees_the_earlier_code_and_new_files(analyst, model, orders, tmp_path):
    prices = tmp_path / "prices.csv"
    prices.write_text("product,price\nKettle,20\nToaster,15\nBlender,31\n")
    march = "result = df[df['day'].dt.month == 3]['amount'].sum()"
    model.reply(fenced(RIGHT), fenced(march))
    first = analyst.ask(QUESTION, orders, report=False)

    second = analyst.ask("only March", prices, follows=first.id, report=False)

    assert (second.status, second.result, second.conversation) == ("answered", 370, first.conversation)
    assert RIGHT in sent(model.requests[1])
    assert "prices" in sent(model.requests[1])


def test_the_trace_and_the_rows_behind_an_answer(workspace, model, conversation):
    model.reply(fenced("result = df[df['region'] == 'North']['amount'].sum()"))
    run = workspace.runs.ask(conversation, "What is the total amount in the North region?", report=False)
    answer = workspace.runs.wait(run)

    [step] = [line.step for line in answer.method if line.step is not None]
    assert [row["amount"] for row in workspace.runs.rows_after(run, step).value] == [120, 45, 310]
    assert {step.step: step.usage for step in workspace.runs.trace(run)}["generate"] == answer.usage
    assert [(run.status, len(run.answer.attempts)) for run in workspace.runs.finished_questions()] == [
        ("answered", 1)
    ]
    assert set(workspace.runs.get(run).versions) == {"model", "prompts", "sandbox"}
