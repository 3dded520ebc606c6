"""`Analyst` with DataFrames, and its answers in a notebook."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

from agent import Answer, InputError
from tests.workspace.script import fenced

SALES = pd.DataFrame({"region": ["North", "South", "North"], "amount": [1, 20, 300]})


def displayed(answer):
    return DisplayFormatter().format(answer)[0]["text/markdown"]


def test_a_frame_goes_in_and_the_whole_result_comes_out(analyst):
    frame = pd.DataFrame(
        {
            "code": [f"{n:05}" for n in range(300)],
            "day": pd.date_range("2024-01-01", periods=300),
            "share": np.arange(300) / 7,
            "paid": np.arange(300) % 2 == 0,
            "count": np.arange(300),
        }
    )
    answer = analyst.execute("result = df", frame)
    assert (answer.status, answer.truncated) == ("answered", True)
    pd.testing.assert_frame_equal(answer.to_frame(), frame, check_exact=True)


def test_a_frame_can_be_inspected(analyst):
    assert [(table.name, table.rows) for table in analyst.inspect(SALES).tables] == [("data", 3)]


def test_frames_by_name_are_asked_about_and_replayed(analyst, model):
    model.reply(fenced("result = df.merge(tables['staff'], on='region').groupby('head').amount.sum()"))
    staff = pd.DataFrame({"region": ["North", "South"], "head": ["Ann", "Bo"]})
    answer = analyst.ask("Total by head?", {"sales": SALES, "staff": staff}, report=False)
    assert answer.to_frame().values.tolist() == [["Ann", 301], ["Bo", 20]]
    later = analyst.replay(answer.id, {"sales": SALES.assign(amount=1), "staff": staff})
    assert later.to_frame().values.tolist() == [["Ann", 2], ["Bo", 1]]


@pytest.mark.parametrize(
    ("frame", "rows"),
    [
        (SALES[SALES.amount > 20], [{"region": "North", "amount": 300}]),
        (SALES.groupby("region").sum().head(1), [{"region": "North", "amount": 301}]),
        (SALES.groupby("region").agg(["min"]).head(1), [{"region": "North", "amount min": 1}]),
        (pd.DataFrame({2024: [5]}, index=["a"]), [{"index": "a", "2024": 5}]),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [{"a": 1, "a_2": 2}]),
        (pd.DataFrame({"a": [1, "one", None], "b": 0}), [{"a": a, "b": 0} for a in ("1", "one", None)]),
    ],
)
def test_no_label_or_value_of_a_frame_is_lost(analyst, frame, rows):
    assert analyst.execute("result = df", frame).result == rows


@pytest.mark.parametrize(
    ("code", "rows"),
    [
        ("df.amount.sum()", [{"result": 321}]),
        ("[{'id': 2**53 + 1}, {'id': None}]", [{"id": 2**53 + 1}, {"id": None}]),
        (
            "{'top': df.tail(1), 'names': df[['region']].head(1)}",
            [
                {"part": "top", "region": "North", "amount": 300},
                {"part": "names", "region": "North", "amount": None},
            ],
        ),
    ],
)
def test_any_result_is_a_frame(analyst, code, rows):
    assert analyst.execute(f"result = {code}", SALES).to_frame().to_dict("records") == rows


@pytest.mark.parametrize("data", [SALES.amount, {"sales": [1, 2]}, 5])
def test_what_is_not_a_frame_is_named(analyst, data):
    with pytest.raises(InputError, match="pandas DataFrame or a dict of them, not a"):
        analyst.execute("result = 1", data)


def test_an_answer_shows_itself_and_the_datas_text_stays_text(analyst):
    frame = SALES.assign(region=["<b>x</b>", "$1 and $2", "![](http://127.0.0.1/a)"])
    answer = analyst.execute("df.amount.plot()\nresult = df", frame)
    shown = displayed(answer)
    assert "| 300 |" in shown and "(data:image/png;base64," in shown and "result = df" in shown
    assert not any(cell in shown for cell in frame.region)
    assert (
        answer == Answer.model_validate_json(answer.model_dump_json()) == pickle.loads(pickle.dumps(answer))
    )


def test_a_failed_answer_shows_why_and_has_no_frame(analyst):
    answer = analyst.execute("result = df['cost']", SALES)
    assert "failed" in displayed(answer) and "cost" in displayed(answer)
    with pytest.raises(InputError, match="no result"):
        answer.to_frame()


def test_categories_keep_their_order_and_mixed_moments_their_times(analyst):
    frame = pd.DataFrame(
        {
            "rank": pd.Categorical(
                ["low", "high", "medium"], ["none", "low", "medium", "high"], ordered=True
            ),
            "size": pd.cut([20, 5, 9], [0, 8, 10, 100]),
            "month": pd.Categorical(pd.period_range("2024-01", periods=3, freq="M")),
            "at": [datetime.date(2024, 1, 1), datetime.datetime(2024, 1, 2, 13, 30), None],
        }
    )
    code = "[int((df['rank'] >= 'medium').sum()), df['size'].max(), df.month[0], str(df['at'][1])[11:16]]"
    assert analyst.execute(code, frame).result == [2, "(10, 100]", "2024-01", "13:30"]
