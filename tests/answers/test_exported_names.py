"""Questions on a table whose columns are named as in real exports: terse, numbered, with units."""

import random

import pandas as pd
import pytest

from agent.workflow.task import Task
from agent.workflow.understanding import understand
from tests.answers.test_understanding import hinted_code, value_of


@pytest.fixture(scope="module")
def repairs():
    pick = random.Random(7)
    rows = [
        {
            "Job #": 5000 + number,
            "fitter_name": f"Fitter {number:03}",
            "booked_dt": pd.Timestamp("2021-01-01") + pd.Timedelta(days=7 * number),
            "nbhd": pick.choice(["Millside", "Old Town", "Quayside"]),
            "bike_type": pick.choice(["Road", "Cargo", "Folding"]),
            "labour_min": pick.randint(10, 300) + number / 1000,
            "wait_hrs": pick.randint(1, 90),
            "mass_g": 8000 + pick.randint(0, 9000),
            "list_price": pick.randint(20, 900) + number / 1000,
            "tip": pick.randint(0, 9),
            "promo_code": pick.choice(["SPRING", "TENOFF", None]),
            "cancelled": pick.choice([0, 0, 1]),
        }
        for number in range(200)
    ]
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def ask(read, repairs):
    dataset = read(repairs=repairs)
    return lambda question: Task(question=question, dataset=dataset)


def ranked(series, ascending=False, count=1):
    return [
        [key, pytest.approx(value)] for key, value in series.sort_values(ascending=ascending)[:count].items()
    ]


ANSWERS = {
    "How many jobs were in Quayside?": lambda d: (d.nbhd == "Quayside").sum(),
    "What percentage of jobs were cancelled?": lambda d: 100 * d.cancelled.mean(),
    "How many jobs were in Quayside, including cancelled ones?": lambda d: (d.nbhd == "Quayside").sum(),
    "Leaving out cancellations, what do the tips add up to?": lambda d: d[d.cancelled == 0].tip.sum(),
    "How many jobs were in Quayside, cancelled or not?": lambda d: (d.nbhd == "Quayside").sum(),
    "How many were booked in 2022?": lambda d: (d.booked_dt.dt.year == 2022).sum(),
    "How many jobs used a promo code?": lambda d: d.promo_code.notna().sum(),
    "For how many jobs is the promo code left blank?": lambda d: d.promo_code.isna().sum(),
    "What is the median labour for cargo bikes?": lambda d: d[d.bike_type == "Cargo"].labour_min.median(),
    "How many jobs had labour over two hours?": lambda d: (d.labour_min > 120).sum(),
    "How many jobs were under $100?": lambda d: (d.list_price < 100).sum(),
    "How many of the bikes are in Millside?": lambda d: (d.nbhd == "Millside").sum(),
    "How many jobs were there from 2021 through 2022?": lambda d: (d.booked_dt.dt.year <= 2022).sum(),
    "How much does the most expensive bike weigh?": lambda d: d.mass_g[d.list_price.idxmax()],
    "Total tips are what percentage of the list price?": lambda d: 100 * d.tip.sum() / d.list_price.sum(),
    "Which neighborhood has the worst average wait?": lambda d: ranked(d.groupby("nbhd").wait_hrs.mean()),
    "Which neighborhood has the fastest median wait?": lambda d: ranked(
        d.groupby("nbhd").wait_hrs.median(), ascending=True
    ),
    "List the two neighborhoods with the most tips, highest first": lambda d: ranked(
        d.groupby("nbhd").tip.sum(), count=2
    ),
    "Which neighborhood is the job with the highest list price in?": lambda d: d.nbhd[d.list_price.idxmax()],
}


@pytest.mark.parametrize("question", ANSWERS)
def test_the_hinted_code_gives_the_answer(question, ask, run, repairs):
    task, expected = ask(question), ANSWERS[question](repairs)
    value = value_of(run(hinted_code(task), task.dataset))
    assert value == (expected if isinstance(expected, list | str) else pytest.approx(expected))


@pytest.mark.parametrize(
    "question", ["How many zip codes are there?", "What is the total of tips beyond 5 hours of waiting?"]
)
def test_no_calculation_is_spelt_out_for_what_is_half_understood(question, ask):
    assert understand(ask(question)).requests == []


@pytest.mark.parametrize(
    ("question", "words"),
    [("How many helpers were in Quayside?", "helpers"), ("童车的平均价格是多少？", "童车")],
)
def test_a_word_that_is_taken_for_the_rows_is_told(question, words, ask):
    assert any(f"“{words}”" in line for line in understand(ask(question)).assumptions)


def test_a_ledger_has_one_amount_to_speak_of(read, run):
    ledger = pd.DataFrame({"category": ["Rent", "Food", "Food", "Rent"], "amount": [700, 12, 30, 710]})
    task = Task(question="How much went on food?", dataset=read(ledger=ledger))
    assert value_of(run(hinted_code(task), task.dataset)) == 42


def test_a_trend_is_hinted_as_a_whole_program_with_its_chart(ask):
    (hint,) = understand(ask("Show the trend of tips")).hints
    assert ".plot.line(" in hint.text
    assert hint.text.endswith("\nresult = trend")
