import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scripted_model import Error, Hang
from tests.workspace.script import BROKEN, ORDERS, PROSE, QUESTION, RIGHT, fenced, sent

KEYS = {"id", "status", "result", "truncated", "report", "code", "attempts", "charts", "notes", "usage"}
COMMAND = [sys.executable, "-c", "import sys; from agent.cli.main import main; sys.exit(main())"]


def script(code):
    Path("script.py").write_text(code, encoding="utf-8-sig")
    return "script.py"


def test_a_week_of_work(abacist, model):
    model.reply(fenced(BROKEN), fenced(RIGHT), PROSE)
    asked = abacist("ask", QUESTION, "--json", "orders.csv")
    answer, run = asked.json, asked.json["id"]
    assert (asked.status, answer["status"], answer["result"], answer["code"]) == (0, "answered", 815, RIGHT)
    assert set(answer) >= KEYS and answer["report"].startswith(PROSE)
    assert [bool(attempt["error"]) for attempt in answer["attempts"]] == [True, False]
    assert answer["usage"]["model_calls"] == 3 and "Writing code" in asked.err

    shown = abacist("show", run, "--sent", "--trace").out
    assert all(part in shown for part in ("815", PROSE, f"+{RIGHT}", "Request 3, user", "tokens read"))
    sent_to_model = abacist("show", run, "--sent", "--json").json["sent"]
    assert sent_to_model == [request["messages"] for request in model.requests]

    model.reply("The amounts add up to 815.")
    revised = abacist("resume", run, "--reply", "for the board")
    assert "The amounts add up to 815." in revised.out and PROSE not in revised.out

    assert abacist("export", run, "report.md").status == 0
    assert "815" in Path("report.md").read_text(encoding="utf-8")
    assert abacist("export", run, "report.pptx").status == 2

    abacist("save", run, "weekly total")
    assert [saved["name"] for saved in abacist("list", "--saved", "--json").json] == ["weekly total"]
    Path("next week.csv").write_text(ORDERS + "2025-04-01,West,Kettle,185\n")
    replayed = abacist("replay", "weekly total", "next week.csv", "--json").json
    assert (replayed["result"], replayed["usage"]["model_calls"]) == (1000, 0)

    listed = abacist("list", "--json").json
    assert [(one["id"], one["question"]) for one in listed] == [(replayed["id"], QUESTION), (run, QUESTION)]
    abacist("rename", run, "Board pack")
    found = abacist("list", "--search", "board").out
    assert run in found and replayed["id"] not in found
    abacist("delete", run)
    abacist("delete", "--saved", "weekly total")
    assert [one["id"] for one in abacist("list", "--json").json] == [replayed["id"]]
    assert abacist("list", "--saved", "--json").json == []


def test_the_result_comes_first_then_the_prose_once(abacist, model):
    prose = "North has the highest total amount, at 475. South has 140."
    model.reply(fenced("result = df.groupby('region')['amount'].sum()"), prose)
    ran = abacist("ask", "What is the total amount by region?", "orders.csv")
    assert ran.out.startswith(f"region  amount\nNorth      475\nSouth      140\nWest       200\n\n{prose}\n")
    assert ran.out.count("475") == 2 and "groupby" in ran.out


def test_review_follow_up_and_branch(abacist, model):
    model.reply(fenced(BROKEN), fenced(RIGHT))
    paused = abacist("ask", QUESTION, "orders.csv", "--review", "--no-report", "--json")
    run = paused.json["id"]
    assert (paused.status, paused.json["status"], paused.json["attempts"][-1]["error"]) == (
        3,
        "needs_input",
        None,
    )
    again = abacist("resume", run, "--reply", "use the amount column")
    assert again.status == 3 and RIGHT in again.out and "--approve" in again.err
    approved = abacist("resume", run, "--approve", "--json").json
    assert (approved["result"], approved["report"]) == (815, "")

    edited = abacist("resume", run, "--code", script("result = df['amount'].sum() + 0"), "--json").json
    assert edited["id"] != run and edited["result"] == 815

    model.reply(fenced("result = df.loc[df['region'] == 'North', 'amount'].sum()"))
    assert abacist("ask", "Only North", "--continue", run, "--no-report", "--json").json["result"] == 475
    assert RIGHT in sent(model.requests[-1])

    assert abacist("branch", run, "--json").json[0] == {"number": 1, "after": "ground"}
    model.reply(fenced(RIGHT))
    assert abacist("branch", run, "1", "--review", "--json").json["pending"]["text"] == RIGHT

    assert "--yes" in abacist("delete", run).err
    assert abacist("delete", run, "--yes").status == 0 and abacist("list", "--json").json == []


def test_at_the_cap_there_is_an_account_and_no_answer(abacist, model):
    model.respond = lambda messages: fenced(BROKEN)
    ran = abacist("ask", QUESTION, "orders.csv", "--max-attempts", "2", "--json")
    assert (ran.status, ran.json["status"], ran.json["result"]) == (1, "failed", None)
    assert len(ran.json["attempts"]) == 2 and "amnt" in ran.err


def test_a_wrong_key_is_a_set_up_error_and_the_run_can_go_on(abacist, model):
    model.reply(Error(401, os.environ["OPENAI_API_KEY"]), fenced(RIGHT))
    ran = abacist("ask", QUESTION, "orders.csv", "--no-report", "--json")
    assert ran.status == 2 and "OPENAI_API_KEY" in ran.json["error"]
    assert os.environ["OPENAI_API_KEY"] not in ran.out + ran.err
    assert abacist("resume", ran.json["id"], "--json").json["result"] == 815


def test_exec_gives_json_and_charts_with_no_model(abacist, model):
    code = "df.plot(x='day', y='amount')\nresult = df.set_index('day')[['amount']].head(1)"
    answer = abacist("exec", script(code), "orders.csv", "--json", "--type", "amount=text").json
    assert answer["status"] == "failed"  # text cannot be plotted
    answer = abacist("exec", "script.py", "orders.csv", "--json").json
    assert answer["result"][0]["day"].startswith("2025-01-10") and answer["result"][0]["amount"] == 120
    assert Path(answer["charts"][0]).read_bytes().startswith(b"\x89PNG")
    assert model.requests == []


def test_a_long_result_says_that_it_is_cut(abacist):
    ran = abacist("exec", script("result = pd.DataFrame({'n': range(5000)})"), "orders.csv")
    assert "The first 40 of 5,000 rows" in ran.out


@pytest.mark.parametrize("code", ["result = df", "raise ValueError(df.iloc[0, 0])"])
def test_data_cannot_steer_the_terminal(abacist, code):
    Path("odd.csv").write_text('"na\x1b[2Jme",n\n"a\x1b]0;title\x07\x9b1m\u202e\rb",1\n', encoding="utf-8")
    ran, profile = abacist("exec", script(code), "odd.csv"), abacist("inspect", "odd.csv")
    printed = ran.out + ran.err + profile.out + abacist("inspect", "odd.csv", "--json").out
    assert "title" in ran.out + ran.err
    assert not set(printed) & set("\x1b\x07\x9b\u202e\r")


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_cancels_the_run(abacist, model):
    model.reply(Hang())
    with subprocess.Popen(
        [*COMMAND, "ask", QUESTION, "orders.csv", "--json"],
        stdout=subprocess.PIPE,
        # Tests that run in a shell's background inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not model.hanging.wait(0.1):
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        answer = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, answer["status"]) == (1, "cancelled")
    assert abacist("list", "--json").json[0]["status"] == "cancelled"


def test_a_step_that_is_taken_twice_is_told_twice(abacist):
    code = "a = df['amount'].sum()\nb = df.head(1)['amount'].sum()\nresult = a - b"
    run = abacist("exec", script(code), "orders.csv", "--json").json["id"]
    abacist("export", run, "report.md")
    for told in (abacist("show", run).out, Path("report.md").read_text(encoding="utf-8")):
        assert told.count("Took the total of amount") == 2
