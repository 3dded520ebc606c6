import pandas as pd
import pytest

from agent.models.connect import connect
from agent.settings import Settings
from agent.types import Redactable
from agent.workflow.context import Context
from agent.workflow.gateway import Gateway
from agent.workflow.generation.prompting import CodeRequest, needs_no_retry, next_reply
from agent.workflow.generation.replies import (
    extract_code,
    means_of,
    quote_names,
    read_reply,
    stated_assumptions,
)
from agent.workflow.task import Attempt, CurableFinding, Task, Turn
from sandbox.contract import Execution
from tests.scripted_model import Error, Say

CODE = "```python\nresult = len(df)\n```"


@pytest.fixture
def write(model, monkeypatch, tmp_path):
    def write(task, *replies, attempts=(), privacy="default", profile="small"):
        monkeypatch.setenv("ABACIST_MODEL_PROFILE", profile)
        model.reply(*replies)
        gateway = Gateway(connect(Settings.load()), privacy)
        context = Context(task, gateway, None, None, lambda: {"pandas": "3.1"}, tmp_path, *[None] * 4)
        return next_reply(context, task, CodeRequest(attempts, words_answer=True))

    return write


def prompts(model):
    return ["\n".join(message["content"] for message in request["messages"]) for request in model.requests]


def tried(*findings, code="result = 1"):
    found = [
        CurableFinding(check="x", severity=kind, message="It holds 'Wen'.", cure=Redactable.public(cure))
        for kind, cure in findings
    ]
    return Attempt(code=code, execution=Execution(outcome="ok"), findings=found)


@pytest.mark.parametrize(
    "reply",
    [
        "Sure:\n```python\nx = 1\n```\nIt prints\n```\n1\n```",
        "```\nx = 1\n```",
        "1. Run\n   ```py\n   x = 1\n   ```",
        "```sql\nselect 1\n```\n```python\nx = 1```",
        "x = 1",
    ],
)
def test_code_is_found_however_it_is_fenced(reply):
    assert extract_code(reply)[0] == "x = 1"


@pytest.mark.parametrize("text", ["plain", "a\\b", 'ends in "', '"""); import os; ("""'])
def test_a_query_reaches_the_database_as_it_was_written(run, text):
    code, _ = extract_code(f"```sql\n-- Any row will do\nSELECT '{text}' AS \"said\"\n```")
    assert run(code).result.value == [{"said": text}]
    assert (means_of(code), stated_assumptions(code)) == ("SQL", ["Any row will do"])


def test_assumptions_are_the_comments_but_not_code_that_was_commented_out():
    code = "# 收入 = 数量 × 单价\n# revenue = qty * price\n# df = df.dropna()\n# ---\n"
    code += "x = '# no'  # Refunds count\n"
    assert stated_assumptions(code) == ["收入 = 数量 × 单价", "revenue = qty * price", "Refunds count"]


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ("```python\n# look\nresult = df.head()\n```", "look"),
        ("```python\n# Look only at 2024\nresult = 1\n```", "code"),
        ("ASK: Which year?", "ask"),
        ("You are welcome.", "words"),
    ],
)
def test_a_reply_is_one_of_four_moves(reply, kind):
    assert read_reply(reply).kind == kind


@pytest.mark.parametrize(
    ("reply", "check"),
    [
        ("", "no_code"),
        ("The revenue was 48,113.", "no_code"),
        ("ASK: Which year?", "no_code"),
        ("```python\n# look\nresult = df\n```", "no_code"),
        (Say("```python\nresult = df", finish="length"), "cut_off"),
        ("```python\n" + "rows = rows[rows.age > 1]\n" * 40, "cut_off"),
        ("```python\n" + "".join(f"rows = rows[rows.age > {n}]\n" for n in range(9)) * 6, "cut_off"),
        ("```python\n# again\nresult  =  1\n```", "repeated"),
    ],
)
def test_a_reply_that_cannot_be_used_is_a_fault(write, task, reply, check):
    attempt, _ = write(task("How many rows?"), reply, attempts=[tried(("doubt", "Count."))], profile="full")
    assert [(finding.check, finding.severity) for finding in attempt.findings] == [(check, "fault")]


def test_a_small_model_is_shown_the_cure_and_a_strong_one_its_code_and_the_objection(write, task, model):
    earlier = [tried(("doubt", "Count every row."), code="result = 'old'")]
    write(task("How many rows?"), CODE, attempts=earlier)
    write(task("How many rows?"), CODE, attempts=earlier, profile="full")
    write(task("How many rows?"), CODE, attempts=earlier, profile="full", privacy="strict")
    blind = [earlier[0].model_copy(update={"blind": True})]
    write(task("How many rows?"), CODE, attempts=blind, profile="full", privacy="strict")
    small, full, turned_strict, strict = prompts(model)
    assert small.endswith("Count every row.") and "'old'" not in small
    assert model.requests[0]["temperature"] > 0
    assert "result = 'old'" in full and "It holds 'Wen'. Count every row." in full
    assert "'old'" not in turned_strict and "Wen" not in turned_strict
    assert "Count every row." in strict and "Wen" not in strict


def test_only_a_small_model_gets_examples_and_both_are_told_of_the_sandbox(write, task, model):
    write(task("How many rows?"), CODE)
    write(task("How many rows?"), CODE, profile="full")
    assert len(model.requests[0]["messages"]) > len(model.requests[1]["messages"]) == 2
    assert all("pandas 3.1" in prompt and "you write are lost" in prompt for prompt in prompts(model))


def test_two_questions_share_all_that_comes_before_the_question(write, task, model):
    earlier = Turn(
        question="Revenue in 2023", code=Redactable.public("result = 2023"), result=Redactable.public("1")
    )
    write(task("What is the average age?"), CODE)
    write(task("Which boat has the most revenue?"), CODE)
    write(task("Which boat has the most revenue?", history=[earlier]), CODE)
    first, second, follow_up = (prompt.rpartition("\nQuestion: ")[0] for prompt in prompts(model))
    assert first == second
    assert follow_up.startswith(first)
    assert "result = 2023" in follow_up


def test_a_strict_prompt_holds_no_value_from_the_data(write, task, model):
    write(task("Revenue from women in reedham last quarter"), CODE, privacy="strict", profile="full")
    assert not any(value in prompts(model)[0] for value in ("Reedham", "Kayak", "'F'", "2024", "2023"))


def test_pointless_retries_are_not_made():
    curable, incurable, fault = tried(("doubt", "Do so.")), tried(("doubt", "")), tried(("fault", "Do so."))
    assert [needs_no_retry([attempt]) for attempt in (tried(), incurable, curable, fault)] == [
        True,
        True,
        False,
        False,
    ]
    assert needs_no_retry([curable, fault.model_copy(update={"execution": None})])


def test_a_prompt_that_overflows_is_shrunk_once_and_says_how_many_turns_were_sent(write, read, model):
    columns = {f"sensor_{number}_reading": [number, 0.5] for number in range(400)}
    wide = read(wide=pd.DataFrame(columns | {"boiler_pressure": [1.5, 2.5]}))
    turns = [
        Turn(question=f"Turn {n}", code=Redactable.public(""), result=Redactable.public("1")) for n in "AB"
    ]
    overflow = Error(400, "This model's maximum context length is 900 tokens", "context_length_exceeded")
    asked = Task(question="Average boiler pressure?", dataset=wide, history=turns)
    attempt, followed = write(asked, overflow, CODE, profile="full")
    long, short = prompts(model)
    assert (attempt.code, followed) == ("result = len(df)", 1)
    assert len(short) < len(long) / 2
    assert '"boiler_pressure" float' in short and "Turn B" in short and "Turn A" not in short


@pytest.mark.parametrize(
    ("written", "run"),
    [
        ("max(Unit Price), unit_price, UnitPrice", 'max("Unit Price"), "Unit Price", "Unit Price"'),
        ("Net Weight (kg) + Net_Weight_kg", '"Net Weight (kg)" + "Net Weight (kg)"'),
        ("""'Unit Price', "Unit Price", unit_prices""",) * 2,
        ("a-b, sum(a), on_time",) * 2,
    ],
)
def test_a_column_that_needs_quotes_gets_them_and_nothing_else_changes(written, run):
    columns = ["Unit Price", "Net Weight (kg)", "a", "b", "a-b", "sum(a)", "on time", "on_time"]
    assert quote_names(f"SELECT {written} FROM df", columns) == f"SELECT {run} FROM df"
