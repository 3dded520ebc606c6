import random

import pandas as pd
import pytest

from agent.records import Worded
from agent.workflow.task import Task, Turn
from agent.workflow.understanding import Understanding, understand


def hinted_code(task, privacy="default"):
    """What a model that only copies would write."""
    (hint,) = understand(task).hints
    assert hint.render(privacy).splitlines()[-1].startswith(("Compute ", "result = "))
    return hint.render(privacy).replace("Compute ", "result = ")


def top(series, count=1):
    return [[label, pytest.approx(value)] for label, value in series.nlargest(count).items()]


def value_of(trial):
    assert trial.execution.failure is None
    value = trial.execution.result.value
    return [list(row.values()) for row in value] if isinstance(value, list) else value


def in_year(d, year):
    return d[d.day.dt.year == year]


NUMBERS = {
    "What is the average revenue for kayaks?": lambda d: d[d.boat == "Kayak"].revenue.mean(),
    "Total sales at old mill in March 2024": lambda d: d[
        (d.harbour == "Old Mill") & d.day.between("2024-03-01", "2024-03-31")
    ].revenue.sum(),
    "What was the revenue in Reedhem?": lambda d: d[d.harbour == "Reedham"].revenue.sum(),
    "How many women over 60 were not insured?": lambda d: (
        (d.gender == "F") & (d.age > 60) & (d.insured == "No")
    ).sum(),
    "How many uninsured men are 30 or younger?": lambda d: (
        (d.gender == "M") & (d.age <= 30) & (d.insured == "No")
    ).sum(),
    "How many rentals have no guide recorded?": lambda d: d.guide.isna().sum(),
    "How many different guides are there?": lambda d: d.guide.nunique(),
    "What percentage of men are insured?": lambda d: 100 * (d[d.gender == "M"].insured == "Yes").mean(),
    "What share of revenue came from canoes in 2023?": lambda d: (
        100 * in_year(d, 2023).query("boat == 'Canoe'").revenue.sum() / in_year(d, 2023).revenue.sum()
    ),
    "How much did revenue change from 2023 to 2024?": lambda d: (
        in_year(d, 2024).revenue.sum() - in_year(d, 2023).revenue.sum()
    ),
    "What is the median quantity on Sundays?": lambda d: d[d.day.dt.day_name() == "Sunday"].qty.median(),
    "What is the highest daily revenue?": lambda d: d.groupby("day").revenue.sum().max(),
    "What was the revenue last quarter?": lambda d: d[
        d.day.between("2024-07-01", "2024-09-30")
    ].revenue.sum(),
    "Total revenue excluding Reedham, ages 20 to 29": lambda d: d[
        (d.harbour != "Reedham") & d.age.between(20, 29)
    ].revenue.sum(),
    "Is age correlated with revenue?": lambda d: d.age.corr(d.revenue),
    "What is the 90th percentile of age?": lambda d: d.age.quantile(0.9),
    "How many boats had revenue above 5000?": lambda d: (d.groupby("boat").revenue.sum() > 5000).sum(),
    "2023年女性的平均年龄是多少？": lambda d: in_year(d, 2023).query("gender == 'F'").age.mean(),
    "年龄大于50的有多少人？": lambda d: (d.age > 50).sum(),
    "How many are aged over 30 and under 50?": lambda d: d.age.between(31, 49).sum(),
    "What is the highest revenue per qty?": lambda d: (d.revenue / d.qty).max(),
    "What is the average ratio of revenue to age?": lambda d: (d.revenue / d.age).mean(),
    "What is the total of age and qty combined?": lambda d: (d.age + d.qty).sum(),
    "How many rows have revenue minus age above 20?": lambda d: (d.revenue - d.age > 20).sum(),
    "How many rows have a higher revenue than age?": lambda d: (d.revenue > d.age).sum(),
    "How many rentals have a higher revenue than R0007?": lambda d: (d.revenue > d.revenue[7]).sum(),
    "How many boats sold more than 600 units?": lambda d: (d.groupby("boat").qty.sum() > 600).sum(),
    "What is the interquartile range of age?": lambda d: d.age.quantile(0.75) - d.age.quantile(0.25),
    "What is the average age of the 10 largest rentals by revenue?": lambda d: d.nlargest(
        10, "revenue"
    ).age.mean(),
    "What share of revenue comes from the top two boats?": lambda d: (
        100 * d.groupby("boat").revenue.sum().nlargest(2).sum() / d.revenue.sum()
    ),
    "What was the revenue on the last day of March 2023?": lambda d: d[d.day == "2023-03-31"].revenue.sum(),
    "How much did revenue change from the first day to the last?": lambda d: (
        d.revenue[-2:].sum() - d.revenue[:2].sum()
    ),
    "What was the biggest one-day drop in revenue?": lambda d: -d.groupby("day").revenue.sum().diff().min(),
    "On how many days did revenue rise from the previous day?": lambda d: (
        d.groupby("day").revenue.sum().diff() > 0
    ).sum(),
    "What is the revenue of harbours starting with 'ree'?": lambda d: d[d.harbour == "Reedham"].revenue.sum(),
    "How many rows have at least one missing value?": lambda d: d.guide.isna().sum(),
    "How many kids under 16 were insured?": lambda d: ((d.age < 16) & (d.insured == "Yes")).sum(),
    "How many are seniors (age of 65 or more)?": lambda d: (d.age >= 65).sum(),
    "How many times higher is revenue for kayaks than for canoes?": lambda d: (
        d[d.boat == "Kayak"].revenue.sum() / d[d.boat == "Canoe"].revenue.sum()
    ),
    "How many columns are there?": lambda d: len(d.columns),
}
RANKINGS = {
    "Which harbour has the highest average age?": lambda d: top(d.groupby("harbour").age.mean()),
    "Top two boats by qty in Q2 2023": lambda d: top(
        d[d.day.between("2023-04-01", "2023-06-30")].groupby("boat").qty.sum(), 2
    ),
    "What is the most common boat?": lambda d: top(d.boat.value_counts()),
    "Which guide sold the most units?": lambda d: top(d.groupby("guide").qty.sum()),
    "Which harbour's revenue grew fastest from March 2023 to March 2024?": lambda d: top(
        100
        * (lambda m: m[2024] / m[2023] - 1)(
            d[d.day.dt.month == 3].pivot_table("revenue", "harbour", d.day.dt.year, "sum")
        )
    ),
    "Which harbour is most likely to be insured?": lambda d: top(
        100 * (d.insured == "Yes").groupby(d.harbour).mean()
    ),
    "Which column has the most missing values?": lambda d: top(d.isna().sum()),
    "Which power has the most revenue?": lambda d: [
        ["paddle", pytest.approx(d[d.boat.isin(["Canoe", "Kayak"])].revenue.sum())]
    ],
}


@pytest.mark.parametrize("question", NUMBERS)
def test_hints_lead_to_the_right_number(question, task, run, rentals):
    assert value_of(run(hinted_code(task(question)))) == pytest.approx(NUMBERS[question](rentals))


@pytest.mark.parametrize("question", RANKINGS)
def test_hints_lead_to_the_right_ranking(question, task, run, rentals):
    assert value_of(run(hinted_code(task(question)))) == RANKINGS[question](rentals)


@pytest.mark.parametrize("question", [*list(NUMBERS)[:9], *list(RANKINGS)[:4]])
def test_a_table_too_large_for_pandas_gets_the_same_answer_in_sql(question, task, run, rentals, monkeypatch):
    monkeypatch.setattr(
        "agent.workflow.wording.fits_in_memory", lambda paths, memory_mb: [False] * len(paths)
    )
    code = hinted_code(task(question))
    assert code.startswith("result = sql(")
    expected = (
        pytest.approx(NUMBERS[question](rentals)) if question in NUMBERS else RANKINGS[question](rentals)
    )
    assert value_of(run(code)) == expected


def test_two_requests_share_a_period_and_a_trend_is_drawn(task, run):
    asked = task("Show last quarter's revenue trend and the three best-selling boats")
    execution = run(hinted_code(asked)).execution
    assert [len(part) for part in execution.result.value.values()] == [3, 3]
    assert [chart.blank for chart in execution.charts] == [False]
    assert any("2024-07-01 to 2024-09-30" in line for line in understand(asked).assumptions)


def test_last_year_follows_the_users_fiscal_year(task):
    (period,) = understand(task("Revenue last year", definitions=["Our year starts in April"])).conditions
    assert period.values == ["2023-04-01", "2024-03-31"]


def test_a_loose_link_is_told_in_the_questions_language(task):
    assert understand(task("What are total sales?")).assumptions == [
        "“sales” is taken to mean the column revenue."
    ]
    assert understand(task("平均年龄是多少？")).assumptions == ["“年龄”对应 age 列。"]
    assert understand(task("What is the total revenue?")).assumptions == []


@pytest.mark.parametrize(
    "question",
    [
        "How many rentals were cancelled?",
        "What is the average revenue of loyal customers?",
        "What is the total profit?",
        "Revenue in Atlantis",
        "What is the longest streak of days with revenue above 100?",
        "How many are insured or over 60?",
        "Forecast revenue for next month",
    ],
)
def test_no_calculation_is_hinted_for_a_question_that_is_only_partly_understood(question, task):
    assert understand(task(question)).requests == []


def test_a_definition_or_a_reply_withdraws_the_calculation(task):
    question = "What is the total revenue?"
    assert understand(task(question, definitions=["Guides are paid weekly"])).requests
    assert not understand(task(question, definitions=["Revenue excludes rafts"])).requests
    assert not understand(task(question, guidance=["Use the median"])).requests


def after(task, *questions):
    history = []
    for question in questions[:-1]:
        code = Worded.public(hinted_code(task(question, history=list(history))))
        history.append(Turn(question=question, code=code, result=Worded.public("")))
    return task(questions[-1], history=history)


def test_follow_ups_amend_the_earlier_request(task, run, rentals):
    trial = run(hinted_code(after(task, "Total revenue by harbour in 2023", "only March", "now as a chart")))
    march = rentals[rentals.day.between("2023-03-01", "2023-03-31")]
    assert dict(value_of(trial)) == pytest.approx(march.groupby("harbour").revenue.sum().to_dict())
    assert len(trial.execution.charts) == 1


def test_a_new_question_does_not_inherit_a_filter(task):
    understanding = understand(after(task, "Total revenue in 2023", "What is the average age?"))
    assert not understanding.follows
    assert understanding.requests[0].conditions == []


@pytest.mark.parametrize("question", [list(NUMBERS)[1], list(NUMBERS)[12], "How many were insured?"])
def test_strict_hints_reach_the_same_answer_without_values_from_the_data(question, task, run):
    code = hinted_code(task(question), "strict")
    assert not any(value in code for value in ("Old Mill", "Yes", "2024-07"))
    assert value_of(run(code)) == pytest.approx(value_of(run(hinted_code(task(question)))))


def test_an_english_question_meets_a_chinese_table(read):
    table = pd.DataFrame({"城市": ["成都", "杭州", "成都"], "销售额": [1, 2, 3]})
    asked = Task(question="Which city has the highest sales?", dataset=read(tea=table))
    assert understand(asked).requests[0].columns == ["销售额", "城市"]


@pytest.mark.parametrize(
    ("question", "hint"),
    [
        ("How many homes have no pets?", "df['pets'] == '0'"),
        ("How many homes have 2 or more pets?", "df['pets'].isin(['2', '3+'])"),
        (
            "How many homes in Oregon have a price above 1.5 million?",
            "== 'OR') & (df['price_in_thousands'] > 1500)",
        ),
        ("What is the average rise in rent from 2020 to 2024?", "(df['rent_2024'] - df['rent_2020']).mean()"),
        ("Which town has the highest rent in 2024?", "df.set_index('town_name')['rent_2024'].nlargest(1"),
        ("What percentage were vacant in Utah?", "rows['vacant_percent']"),
    ],
)
def test_the_form_of_a_column_decides_how_it_is_asked(question, hint, read):
    homes = {
        "town_name": ["Salem", "Salem", "Bend", "Provo"],
        "state": ["OR", "MA", "OR", "UT"],
        "pets": ["0", "1", "2", "3+"],
        "price_in_thousands": [450.5, 1800, 720, 610],
        "rent_2020": [900, 1500, 1100, 1000],
        "rent_2024": [1100, 1900, 1500, 1250],
        "vacant_percent": [4.5, 2.0, 7.5, 3.0],
    }
    assert hint in hinted_code(Task(question=question, dataset=read(homes=pd.DataFrame(homes))))


def test_any_jumble_of_words_is_read_without_error_and_survives_json(task):
    words = " ".join([*NUMBERS, *RANKINGS]).split()
    words += ["0", "0th", "9999", "1e9", "2024-13-45", "Q9", "last", "99999", "years", "first", "%", "per"]
    words += ["'", '"', "\\", "{column}", "前十", "万", "by", "than"]
    pick = random.Random(1)
    for _ in range(250):
        understanding = understand(task(" ".join(pick.choices(words, k=pick.randint(1, 12)))))
        assert Understanding.model_validate_json(understanding.model_dump_json()) == understanding
