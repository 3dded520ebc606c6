"""Questions on business records: several dates to a row, several rows to a customer, money with no name."""

import random

import pandas as pd
import pytest

from agent.workflow.explain.method import describe
from agent.workflow.task import Task
from agent.workflow.understanding import understand
from tests.answers.test_understanding import hinted_code, top, value_of
from tests.answers.test_unnamed import answer_and_findings, close_to


def permits(pick, number):
    lodged = pd.Timestamp("2022-06-01") + pd.Timedelta(days=pick.randint(0, 700))
    return {
        "Permit": 7000 + number,
        "Lodged Date": lodged,
        "Target Date": lodged + pd.Timedelta(days=60),
        "Approved Date": pick.choice([None, *[lodged + pd.Timedelta(days=pick.randint(10, 200))] * 3]),
        "Year Built": pick.randint(1990, 2023),
        "Ward": pick.choice(["Ash", "Birch", "Cedar"]),
        "Stage": pick.choice(["Open", "On Hold", "Declined", "Approved"]),
        "Building Type": pick.choice(["House", "Shop", "Barn"]),
        "planned_visits": pick.randint(1, 4),
        "actual_visits": pick.randint(0, 5),
        "term_months": pick.choice([12, 36]),
        "queue_min": pick.randint(5, 200),
        "test_score": pick.randint(40, 99),
    }


def pledges(pick, number):
    return {
        "pledge_id": f"P{number:04}",
        "backer_id": f"B{pick.randint(1, 70):03}",
        "appeal": pick.choice(["Roof", "Organ", "Bells"]),
        "cycle": pick.choice(["annual", "monthly"]),
        "amount": pick.randint(500, 40_000) / 100,
        "refunded": pick.choice([0, 0, 0, 1]),
        "age": pick.randint(20, 90),
        "day": pd.Timestamp("2023-01-01") + pd.Timedelta(days=3 * number),
    }


def grants(pick, number):
    asked = pick.randint(100, 900)
    return {
        "GrantID": f"G{number}",
        "Panel": pick.choice(["Arts", "Sport", "Youth"]),
        "Status": pick.choice(["Open", "Closed"]),
        "Grantor": pick.choice(["Ames Trust", "Brook Fund", "Cole Trust"]),
        "admin_fee": pick.randint(1, 60),
        "AmountGranted": asked,
        "units_made": pick.randint(1, 50),
        "units_lost": pick.randint(0, 5),
        "revenue": pick.randint(1, 5000),
    }


def postings(pick, number):
    amount = pick.randint(-500, 900)
    return {"payee": pick.choice(["Ames", "Brook", "Cole"]), "amount": amount, "memo": f"Line {number}"}


def crossings(pick, number):
    day = pd.Timestamp("2024-01-01") + pd.Timedelta(days=number // 3)
    port = pick.choice(["Oban", "Uig", "Tarbert"])
    return {"sailing_no": f"X{pick.randint(1, 40)}", "day": day, "port": port}


def waited(d):
    return (d["Approved Date"] - d["Lodged Date"]).dt.days


def per_unit(d):
    return d.groupby("Panel").revenue.sum() / d.groupby("Panel").units_made.sum()


ANSWERS = {
    permits: {
        "How many permits were approved after the target date?": lambda d: (
            d["Approved Date"] > d["Target Date"]
        ).sum(),
        "How many permits were approved more than 90 days after lodging?": lambda d: (waited(d) > 90).sum(),
        "How many permits were approved in 2023?": lambda d: (d["Approved Date"].dt.year == 2023).sum(),
        "How many permits were lodged in 2022 and approved in 2023?": lambda d: (
            (d["Lodged Date"].dt.year == 2022) & (d["Approved Date"].dt.year == 2023)
        ).sum(),
        "How many permits are in Ash?": lambda d: (d.Ward == "Ash").sum(),
        "What percentage of permits were approved in 2023?": lambda d: (
            100 * (d["Approved Date"].dt.year == 2023).mean()
        ),
        "Rank the wards by average test score in ascending order": lambda d: top(
            d.groupby("Ward").test_score.mean(), 3
        )[::-1],
        "How many permits are on hold?": lambda d: (d.Stage == "On Hold").sum(),
        "What percentage of permits were declined?": lambda d: 100 * (d.Stage == "Declined").mean(),
        "How many had at least 3 in both planned visits and actual visits?": lambda d: (
            (d.planned_visits >= 3) & (d.actual_visits >= 3)
        ).sum(),
        "What do planned visits and actual visits come to altogether?": lambda d: (
            d.planned_visits + d.actual_visits
        ).sum(),
        "How many hours did Ash queue in total?": lambda d: d[d.Ward == "Ash"].queue_min.sum() / 60,
        "How many 36-month permits are there?": lambda d: (d.term_months == 36).sum(),
        "How many permits needed more than planned?": lambda d: (d.actual_visits > d.planned_visits).sum(),
        "How many permits spent more than an hour in the queue?": lambda d: (d.queue_min > 60).sum(),
        "How many had at least 2 actual visits and scored above 80?": lambda d: (
            (d.actual_visits >= 2) & (d.test_score > 80)
        ).sum(),
        "Which ward has the most buildings?": lambda d: top(d.Ward.value_counts()),
        "Rank the wards by average test score, lowest first": lambda d: top(
            d.groupby("Ward").test_score.mean(), 3
        )[::-1],
    },
    pledges: {
        "What is the median pledge?": lambda d: d.amount.median(),
        "What was the biggest single pledge to Organ?": lambda d: d[d.appeal == "Organ"].amount.max(),
        "How many pledges over 100 were refunded?": lambda d: ((d.amount > 100) & (d.refunded == 1)).sum(),
        "How many backers made pledges over 300?": lambda d: d[d.amount > 300].backer_id.nunique(),
        "In total, how many backers have an age over 65?": lambda d: d[d.age > 65].backer_id.nunique(),
        "What is the average backer age?": lambda d: d.age.mean(),
        "Give me the appeal that occurs the most": lambda d: top(d.appeal.value_counts()),
        "How much did we raise in 2023?": lambda d: d[d.day.dt.year == 2023].amount.sum(),
        "Which backer has given the most in total?": lambda d: top(d.groupby("backer_id").amount.sum()),
        "How many backers were never refunded?": lambda d: (d.groupby("backer_id").refunded.max() == 0).sum(),
        "How many backers appear more than once?": lambda d: (d.backer_id.value_counts() > 1).sum(),
        "How many backers appear exactly once?": lambda d: (d.backer_id.value_counts() == 1).sum(),
        "What is the average total amount per backer?": lambda d: d.groupby("backer_id").amount.sum().mean(),
        "What percentage of pledges are billed annually?": lambda d: 100 * (d.cycle == "annual").mean(),
        "How many pledges were by backers aged 65 or older?": lambda d: (d.age >= 65).sum(),
        "How many pledges are for Roof, refunded ones included?": lambda d: (d.appeal == "Roof").sum(),
    },
    crossings: {
        "How many sailing numbers are there?": lambda d: d.sailing_no.nunique(),
        "How many ports did sailing X7 go to?": lambda d: d[d.sailing_no == "X7"].port.nunique(),
    },
    grants: {
        "What percentage of grants are closed?": lambda d: 100 * (d.Status == "Closed").mean(),
        "How many grants have Trust in the grantor name?": lambda d: d.Grantor.str.contains("Trust").sum(),
        "Top two panels by admin fees": lambda d: top(d.groupby("Panel").admin_fee.sum(), 2),
        "Compare admin fees for Arts and Sport": lambda d: [
            [k, pytest.approx(v)] for k, v in d[d.Panel != "Youth"].groupby("Panel").admin_fee.mean().items()
        ],
        "How many units did Arts make?": lambda d: d[d.Panel == "Arts"].units_made.sum(),
        "Which panel has the best revenue divided by units made?": lambda d: top(per_unit(d)),
    },
}
CASES = [(row, question) for row, questions in ANSWERS.items() for question in questions]


@pytest.fixture(scope="module")
def tables(read):
    pick = random.Random(7)
    frames = {row: pd.DataFrame([row(pick, n) for n in range(200)]) for row in (*ANSWERS, postings)}
    return {row: (frame, read(**{row.__name__: frame})) for row, frame in frames.items()}


@pytest.mark.parametrize(("row", "question"), CASES)
def test_the_hinted_code_gives_the_answer_and_draws_no_finding(row, question, tables, run):
    frame, dataset = tables[row]
    assert answer_and_findings(question, dataset, run) == (close_to(ANSWERS[row][question](frame)), [])


@pytest.mark.parametrize(("row", "question"), [*CASES[:2], CASES[-1]])
def test_sql_gives_the_same_answer(row, question, tables, run, monkeypatch):
    monkeypatch.setattr("agent.workflow.wording.fits_in_memory", lambda paths, memory_mb: [False])
    frame, dataset = tables[row]
    code = hinted_code(Task(question=question, dataset=dataset))
    assert code.startswith("result = sql(")
    assert value_of(run(code, dataset)) == close_to(ANSWERS[row][question](frame))


@pytest.mark.parametrize(
    ("row", "question"),
    [
        (pledges, "How many backers pledged in 2023 but not in 2024?"),
        (pledges, "What amount does the average backer bring?"),
        (pledges, "Of the Roof pledges, what percentage did we keep?"),
        (permits, "Which building has the highest test score?"),
        (permits, "What percent of the money went to Ash?"),
        (grants, "What is the success rate of revenue for Arts, as a percentage?"),
        (grants, "Among lost grants, what is the average of units lost?"),
        (permits, "How many permits were approved within 3 days after the target date?"),
        (permits, "How many permits approved in 2023 were from 2022?"),
        (permits, "What percentage had at least 3 in both planned visits and actual visits?"),
        (permits, "Rank the wards by average queue, best first"),
        (permits, "Rank the wards by average queue, fastest first"),
        (grants, "Which panel granted the most grants?"),
        (pledges, "How many backers are exactly 65?"),
        (crossings, "How many sailings went to Oban?"),
        (crossings, "Which port has the most sailings?"),
        (postings, "How much did we spend?"),
        (postings, "Which payee did we spend the most on?"),
    ],
)
def test_no_calculation_is_spelt_out_where_a_near_one_would_be_wrong(row, question, tables):
    assert understand(Task(question=question, dataset=tables[row][1])).requests == []


@pytest.mark.parametrize(
    ("question", "assumption"),
    [
        ("Which appeal had the highest amount?", "Rows with the same appeal are added up."),
        ("How many cycles did Roof have?", "Rows are counted, and not different values of cycle."),
    ],
)
def test_a_choice_between_two_readings_is_declared(question, assumption, tables):
    assert assumption in understand(Task(question=question, dataset=tables[pledges][1])).assumptions


def test_a_chinese_name_that_may_be_an_english_value_is_not_passed_over(tables):
    assert understand(Task(question="屋顶的平均金额是多少？", dataset=tables[pledges][1])).loose == [
        "屋",
        "顶",
    ]


@pytest.mark.parametrize(
    ("row", "question", "lines"),
    [
        (*CASES[0], ["Kept rows where Approved Date is after Target Date"]),
        (*CASES[-1], ["Divided the total of revenue by that of units_made"]),
        (
            pledges,
            "How many backers were never refunded?",
            ["percentage of each group's rows that pass", "Counted the groups where that = 100"],
        ),
    ],
)
def test_how_it_was_computed_leaves_no_step_out(row, question, lines, tables, run):
    task = Task(question=question, dataset=tables[row][1])
    told = "\n".join(line.text for line in describe(task, run(hinted_code(task), task.dataset)))
    assert [line for line in lines if line not in told] == [], told


@pytest.mark.parametrize(
    ("code", "untrue"),
    [
        ("result = df['revenue'].mul(df['units_made']).groupby(df['Panel']).mean()", "percentage"),
        ("result = (df.groupby('Panel')['revenue'].diff() > 0).sum()", "Counted the groups"),
    ],
)
def test_how_it_was_computed_does_not_mistake_code_that_looks_alike(code, untrue, tables, run):
    task = Task(question="What about revenue?", dataset=tables[grants][1])
    told = "\n".join(line.text for line in describe(task, run(code, task.dataset)))
    assert "Grouped 200 rows by Panel" in told
    assert untrue not in told


def test_rows_may_be_numbered_by_a_column_with_no_name(read):
    dataset = read(tickets=pd.DataFrame({"#": range(5001, 5041), "amount": 5, "desk": "Front"}))
    (request,) = understand(Task(question="What is the average ticket?", dataset=dataset)).requests
    assert request.columns == ["amount"]
