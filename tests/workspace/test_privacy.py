from contextlib import closing

import pytest

from agent import Analyst, InputError, ReadOptions, Settings
from agent.backend import Backend
from tests.workspace.script import fenced, grade, plan, sent

MARKERS = ["Zyxquorp", "Wuvblarg", "Qomtesh", "73519", "86243", "159762", "1987", "Jibfrond"]
MARKED = """\
Report for Jibfrond
day,client,amount
1987-03-01,Zyxquorp,73519
1987-06-30,Wuvblarg,86243
1987-06-12,Wuvblarg,Qomtesh
""" + "".join(f"1987-05-{day:02},Zyxquorp,0\n" for day in range(1, 29))

LEAKY = [
    "raise ValueError(df['client'].tolist())",
    "result = df[df['client'][0]]",
    "raise type(df['client'][0], (Exception,), {})()",
    "result = df[df['client'] == 'zyxquor']['amount'].sum()",
    "result = df.groupby('client')['amount'].sum().to_dict()",
]


@pytest.fixture
def marked(tmp_path):
    path = tmp_path / "clients.csv"
    path.write_text(MARKED)
    return path


def strict():
    return Analyst(Settings.load().model_copy(update={"privacy": "strict"}))


def leaked(requests):
    return [marker for marker in MARKERS if any(marker in sent(request) for request in requests)]


def test_strict_sends_no_value_in_any_request(model, marked):
    pivot = "result = df.pivot_table(columns='client', values='amount', aggfunc='sum')"
    with strict() as analyst:
        model.reply(*map(fenced, LEAKY))
        model.respond = lambda messages: fenced(pivot)
        first = analyst.ask("What is the total amount of each client?", marked, max_attempts=6)
        assert first.result["Zyxquorp"] == 73519
        analyst.ask("only zyxquor, last quarter", follows=first.id)
        model.reply(plan(look="df"), fenced(pivot), grade(5))
        analyst.ask("Total amount by client", marked, effort="thorough")
        with pytest.raises(InputError, match="strict"):
            analyst.resume(first.id, reply="shorter")

    assert len(model.requests) >= 9
    assert "client" in sent(model.requests[0])
    assert leaked(model.requests) == []


def test_what_the_default_level_saw_stays_out_of_a_strict_follow_up(analyst, model, marked):
    model.reply(fenced("result = df[df['client'] == 'Zyxquorp']['amount'].sum()"), "The total is 73,519.")
    first = analyst.ask("What is the total amount of zyxquorp?", marked)
    assert "Zyxquorp" in leaked(model.requests)
    model.requests.clear()

    model.respond = lambda messages: fenced("result = df['amount'].mean()")
    with strict() as careful:
        careful.ask("and the average?", follows=first.id)

    assert model.requests
    assert leaked(model.requests) == []


@pytest.mark.parametrize("parts", [[], ["Zyxquorp's total?", "Wuvblarg's total?"]])
def test_what_the_model_wrote_under_the_default_level_is_not_resent_under_strict(
    analyst, model, marked, parts
):
    model.reply(
        plan(question_back="Zyxquorp or Wuvblarg?"),
        plan(goal="Zyxquorp's amounts", assumptions=["Wuvblarg is left out"], parts=parts),
        fenced("result = df[df['client'] == 'Zyxquorp']['amont'].sum()"),
    )
    model.respond = lambda messages: fenced("result = df[df['client'] != 'Wuvblarg']['amount'].sum()")
    asked = analyst.ask("What did they pay?", marked, effort="thorough", report=False)
    analyst.resume(asked.id, reply="The first")
    model.requests.clear()

    model.respond = lambda messages: fenced("result = df['amount'].sum()")
    with closing(Backend(Settings.load().model_copy(update={"privacy": "strict"}))) as careful:
        runs = careful.workspace().runs
        for point in runs.branch_points(asked.id):
            runs.wait(runs.branch(asked.id, point.number))

    assert model.requests
    assert leaked(model.requests) == []


def test_strict_as_chosen_in_the_app_holds_for_python_too(analyst, workspace, model, marked):
    workspace.preferences.put("app", {"strict": True})
    model.reply(fenced("result = df['amount'].sum()"))
    assert analyst.ask("What is the total?", marked).result == 159762
    assert leaked(model.requests) == []


def test_strict_sends_no_name_that_may_be_data_until_it_is_confirmed(model, tmp_path):
    file = tmp_path / "people.csv"
    file.write_text("Zyxquorp,Wuvblarg\nQomtesh,Jibfrond\nAnn,Oslo\n")
    model.reply(fenced("result = len(df)"))
    with strict() as analyst:
        with pytest.raises(InputError, match="may be data"):
            analyst.ask("How many are there?", file)
        assert analyst.ask("How many are there?", file, read=ReadOptions(header_row=0)).result == 3
    assert leaked(model.requests) == []
