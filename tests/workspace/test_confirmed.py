"""Confirmed answers serve as examples, and as the questions of an evaluation."""

import json

import pytest

from agent import InputError
from agent.cli.main import main
from agent.types import Redactable
from agent.workflow.grounding.confirmed import most_alike
from agent.workflow.task import Example
from tests.workspace.script import ORDERS, QUESTION, RIGHT, fenced, sent

KEY = "result = len(df[df['amount'] > 123])"
KEY_TOTAL = "result = df[df['amount'] > 123]['amount'].sum()"
LATER = "What do our key orders add up to?"


@pytest.fixture
def ask(analyst, model, orders):
    def asked(question, code, file=orders, **options):
        model.reply(fenced(code))
        return analyst.ask(question, file, report=False, **options)

    return asked


@pytest.fixture
def confirmed(analyst, ask):
    answer = ask("How many key orders are there?", KEY)
    analyst.confirm(answer.id)
    return answer


def test_nothing_is_remembered_unasked(analyst, model, ask):
    ask("How many key orders are there?", KEY)
    ask(LATER, KEY_TOTAL)
    assert analyst.remembered() == [] and KEY not in sent(model.requests[-1])


def test_it_serves_like_questions_on_like_tables_and_outlives_its_conversation(
    analyst, model, ask, confirmed, tmp_path, capsys
):
    assert main(["delete", confirmed.id]) == 0
    assert "question and code of its confirmed answer" in capsys.readouterr().err
    (tmp_path / "may.csv").write_text(ORDERS)
    answer = ask(LATER, KEY_TOTAL, tmp_path / "may.csv")
    assert KEY in sent(model.requests[-1])
    assert answer.assumptions == ["This drew on your confirmed answer to “How many key orders are there?”."]
    assert ask("List the key regions", "result = df['region'].unique()").assumptions == []

    (tmp_path / "other.csv").write_text("amount,shop\n1,a\n200,b\n")
    for question, file in (("Which region is biggest?", "may.csv"), (LATER, "other.csv")):
        ask(question, RIGHT, tmp_path / file)
        assert KEY not in sent(model.requests[-1])
    assert main(["remembered", "--forget", confirmed.id]) == 0 and analyst.remembered() == []


def test_it_is_its_owners_alone_and_obeys_strict_privacy(backend, model, confirmed, orders, monkeypatch):
    assert backend.workspace("bob").remembered() == []
    monkeypatch.setenv("ABACIST_PRIVACY", "strict")
    model.reply(fenced(KEY_TOTAL))
    assert main(["ask", LATER, str(orders), "--no-report"]) == 0
    assert "123" not in sent(model.requests[-1])


@pytest.mark.parametrize(
    ("question", "chosen"),
    [
        ("What is the number of active customers in May?", 0),
        ("净收入按地区分", 2),
        ("Show net revenue per shop", 1),
    ],
)
def test_the_firms_own_term_decides_what_is_alike(question, chosen):
    known = [
        "How many active customers do we have?",
        "What is the net revenue in May?",
        "上个月的净收入是多少",
        "What is the number of orders?",
    ]
    examples = [Example(question=each, code=Redactable.public("")) for each in known]
    assert examples[chosen] in most_alike(question, examples)


def test_a_correction_is_kept_as_a_definition_and_can_be_removed(analyst, workspace, model, ask):
    corrected = ask("revenue excludes the North", RIGHT, (), follows=ask(QUESTION, RIGHT).id)
    workspace.runs.keep_as_definition(corrected.id)
    assert "revenue excludes the North" in ask(QUESTION, RIGHT).assumptions
    [kept] = analyst.remembered()
    assert (kept.kind, kept.tables) == ("definition", ["orders"])
    analyst.forget(kept.id)
    assert ask(QUESTION, RIGHT).assumptions == []


def test_evaluate_asks_each_without_its_own_example_and_leaves_nothing(
    analyst, model, ask, confirmed, capsys
):
    analyst.confirm(ask(LATER, KEY_TOTAL).id)
    runs = analyst.list()
    model.reply(fenced("result = {'key orders': int((df['amount'] >= 124).sum())}"), fenced(RIGHT))
    assert main(["evaluate"]) == 1
    first, second = map(sent, model.requests[-2:])
    assert (KEY in first, KEY_TOTAL in first, KEY in second, KEY_TOTAL in second) == (
        False,
        True,
        True,
        False,
    )
    printed = " ".join(capsys.readouterr().out.split())
    assert "right 1 of 2 (50%)" in printed and "wrong without a warning 1 of 2" in printed
    assert analyst.list() == runs
    assert ask("And again?", KEY, (), follows=confirmed.id).result == confirmed.result


def test_two_models_and_two_folders_of_prompts_side_by_side(model, confirmed, tmp_path, capsys):
    (tmp_path / "code.jinja").write_text(
        "{% block system %}Be brief.{% endblock %}{% block user %}{{ question }}{% endblock %}"
    )
    model.respond = lambda messages: fenced(RIGHT if messages[0]["content"] == "Be brief." else KEY)
    assert main(["evaluate", "--model", "big", "--model", "cheap", "--json"]) == 0
    assert [score["versions"]["model"].split()[0] for score in json.loads(capsys.readouterr().out)] == [
        "big",
        "cheap",
    ]
    assert main(["evaluate", "--prompts", "default", "--prompts", str(tmp_path), "--json"]) == 1
    ours, theirs = json.loads(capsys.readouterr().out)
    assert [score["outcomes"][0]["right"] for score in (ours, theirs)] == [True, False]
    assert ours["versions"]["prompts"] != theirs["versions"]["prompts"]


def test_with_its_data_deleted_there_is_nothing_to_evaluate(analyst, workspace, confirmed):
    workspace.conversations.delete(confirmed.conversation)
    with pytest.raises(InputError, match="was deleted"):
        analyst.evaluate()


def test_a_figure_that_matches_by_chance_is_not_right(analyst, model, confirmed):
    model.reply(fenced(f"{KEY}\nresult = {{'key orders': len(df), 'shops': result}}"))
    assert not analyst.evaluate().outcomes[0].right
