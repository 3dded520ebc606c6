"""Questions that leave something unsaid: a measure that is worked out, a column among several, a value."""

import random

import pandas as pd
import pytest

from agent.workflow.checks import validate
from agent.workflow.explain.method import describe
from agent.workflow.task import Task
from agent.workflow.understanding import understand
from tests.answers.test_understanding import hinted_code, top, value_of


def deliveries(pick):
    ordered = pd.Timestamp("2024-01-01") + pd.Timedelta(days=pick.randint(0, 300))
    return {
        "order_date": ordered,
        "ship_date": ordered + pd.Timedelta(days=pick.randint(0, 9)),
        "courier": pick.choices(["Ames", "Brook", "Cole", "Dunn"], [30, 30, 30, 2])[0],
        "packing": pick.choice(["Large box/crate", "Wrap & tape", "Envelope"]),
        "grade": pick.choice(["A+", "A-", "B"]),
        "unit_price": pick.randint(100, 9000) / 100,
        "quantity": pick.randint(1, 9),
        "scan_ms": pick.randint(1000, 400_000),
        "rating": pick.randint(1, 5),
        "churn": pick.choice(["yes", "no"]),
    }


def diners(pick):
    return {
        "diner_id": pick.randint(1, 40),
        "#": pick.randint(1, 9),
        "bill": pick.randint(1000, 9000) / 100,
        "tip": pick.randint(0, 900) / 100,
        "size": pick.randint(1, 6),
        "age": pick.randint(18, 70),
        "wage": pick.randint(5, 40),
        "sex": pick.choice(["F", "M"]),
        "condition": pick.choice(["new", "used"]),
        "employment": pick.choice(["employed", "retired"]),
        "wed": pick.choice(["married", "not married"]),
        "diet": pick.choice(["herbi", "omni"]),
    }


def matches(pick):
    home, away = pick.sample(["Alder", "Birch", "Cedar"], 2)
    goals = {"home_goals": pick.randint(0, 4), "away_goals": pick.randint(0, 4)}
    return {"home_team": home, "away_team": away, **goals}


def outbreaks(pick):
    return {
        "disease": pick.choice(["Mumps", "Polio"]),
        "state": pick.choice(["Eastmark", "Westmark"]),
        "year": pick.randint(1960, 1962),
        "count": pick.randint(0, 900),
    }


def counties(pick):
    people = {name: pick.randint(1000, 900_000) for name in ("poptotal", "popadults", "poprural")}
    return {"state": pick.choice(["Eastmark", "Westmark"]), "sales": pick.randint(0, 99), **people}


def waited(d):
    return (d.ship_date - d.order_date).dt.days


def cases(d, year):
    return d[(d.disease == "Polio") & (d.year == year)]["count"].sum()


ANSWERS = {
    deliveries: {
        "On average, how many days pass between ordering and shipping?": lambda d: waited(d).mean(),
        "How many orders took more than 5 days to ship?": lambda d: (waited(d) > 5).sum(),
        "What is the total revenue?": lambda d: (d.unit_price * d.quantity).sum(),
        "Which courier has the most revenue?": lambda d: top(
            (d.unit_price * d.quantity).groupby(d.courier).sum()
        ),
        "What is the average scan in minutes?": lambda d: d.scan_ms.mean() / 60_000,
        "Among couriers with at least 20 orders, who has the highest average rating?": lambda d: top(
            d[d.courier != "Dunn"].groupby("courier").rating.mean()
        ),
        "What is the second highest unit price?": lambda d: d.unit_price.nlargest(2).iloc[1],
        "How many orders got the lowest rating?": lambda d: (d.rating == 1).sum(),
        "How many orders have grade A-?": lambda d: (d.grade == "A-").sum(),
        "How many orders went in a large box?": lambda d: (d.packing == "Large box/crate").sum(),
        "How many orders used wrap and tape?": lambda d: (d.packing == "Wrap & tape").sum(),
        "How many orders had revenue above average?": lambda d: (
            d.unit_price * d.quantity > (d.unit_price * d.quantity).mean()
        ).sum(),
        "How many couriers had revenue above 5000?": lambda d: (
            (d.unit_price * d.quantity).groupby(d.courier).sum() > 5000
        ).sum(),
        "How many percentage points higher is the churn rate for Ames than for Cole?": lambda d: (
            100
            * (
                (d[d.courier == "Ames"].churn == "yes").mean()
                - (d[d.courier == "Cole"].churn == "yes").mean()
            )
        ),
        "What is the total takings, i.e. quantity times unit price?": lambda d: (
            d.unit_price * d.quantity
        ).sum(),
        "How many hours of scan were there?": lambda d: d.scan_ms.sum() / 3_600_000,
        "What is the second highest rating?": lambda d: 4,
        "What is the second highest revenue?": lambda d: (d.unit_price * d.quantity).nlargest(2).iloc[1],
        "What is the total revenue of the 5 biggest orders?": lambda d: (
            (d.unit_price * d.quantity).nlargest(5).sum()
        ),
        "Which courier has the most revenue per order?": lambda d: top(
            (d.unit_price * d.quantity).groupby(d.courier).mean()
        ),
        "How many envelopes were ordered?": lambda d: d[d.packing == "Envelope"].quantity.sum(),
        "How many customers stayed?": lambda d: (d.churn == "no").sum(),
    },
    diners: {
        "What is the highest tip as a percentage of the bill?": lambda d: (100 * d.tip / d.bill).max(),
        "How many people left a tip of more than 10% of their bill?": lambda d: (d.tip > d.bill / 10).sum(),
        "How many parties of four or more were there?": lambda d: (d["size"] >= 4).sum(),
        "How many women under 25 earn a wage above 15?": lambda d: (
            (d.sex == "F") & (d.age < 25) & (d.wage > 15)
        ).sum(),
        "What is the median age of employed women?": lambda d: d[
            (d.sex == "F") & (d.employment == "employed")
        ].age.median(),
        "How many people are unmarried?": lambda d: (d.wed == "not married").sum(),
        "What is the average bill of herbivores?": lambda d: d[d.diet == "herbi"].bill.mean(),
        "How many used tables are there?": lambda d: (d.condition == "used").sum(),
        "What is the average tip, ignoring zeros?": lambda d: d.tip[d.tip != 0].mean(),
        "What is the highest sum of bill, tip and wage?": lambda d: (d.bill + d.tip + d.wage).max(),
        "How many people exceed a wage of 30?": lambda d: (d.wage > 30).sum(),
        "What is the bill of diner 17?": lambda d: d.bill[d.diner_id == 17].mean(),
        "Which sex has the highest retirement rate?": lambda d: top(
            (d.employment == "retired").groupby(d.sex).mean() * 100
        ),
        "How much tip was paid by men?": lambda d: d[d.sex == "M"].tip.sum(),
    },
    matches: {
        "How many away goals has Birch scored in total?": lambda d: d[
            d.away_team == "Birch"
        ].away_goals.sum(),
    },
    outbreaks: {
        "How many polio cases were reported in 1961?": lambda d: cases(d, 1961),
        "By what percentage did polio cases fall from 1960 to 1962?": lambda d: (
            100 * (cases(d, 1960) - cases(d, 1962)) / cases(d, 1960)
        ),
    },
    counties: {
        "What is the total population of Eastmark?": lambda d: d[d.state == "Eastmark"].poptotal.sum(),
        "How many homes were sold in Westmark?": lambda d: d[d.state == "Westmark"].sales.sum(),
    },
}
CASES = [(row, question) for row, questions in ANSWERS.items() for question in questions]


@pytest.fixture(scope="module")
def tables(read):
    pick = random.Random(7)
    frames = {row: pd.DataFrame([row(pick) for _ in range(200)]) for row in ANSWERS}
    return {row: (frame, read(**{row.__name__: frame})) for row, frame in frames.items()}


def answer_and_findings(question, dataset, run):
    task = Task(question=question, dataset=dataset)
    trial = run(hinted_code(task), dataset)
    return value_of(trial), validate(task, understand(task), trial)


def close_to(expected):
    return expected if isinstance(expected, list) else pytest.approx(expected)


@pytest.mark.parametrize(("row", "question"), CASES)
def test_the_hinted_code_gives_the_answer_and_draws_no_finding(row, question, tables, run):
    frame, dataset = tables[row]
    assert answer_and_findings(question, dataset, run) == (close_to(ANSWERS[row][question](frame)), [])


@pytest.mark.parametrize("question", list(ANSWERS[deliveries])[:6])
def test_sql_works_a_measure_out_in_the_same_way(question, tables, run, monkeypatch):
    monkeypatch.setattr("agent.workflow.wording.fits_in_memory", lambda paths, memory_mb: [False])
    frame, dataset = tables[deliveries]
    code = hinted_code(Task(question=question, dataset=dataset))
    assert code.startswith("result = sql(")
    assert value_of(run(code, dataset)) == close_to(ANSWERS[deliveries][question](frame))


def test_what_was_worked_out_is_told(tables):
    task = Task(question="What is the total revenue?", dataset=tables[deliveries][1])
    assert understand(task).assumptions == ["“revenue” is taken to mean unit_price times quantity."]


def test_revenue_is_not_spelt_out_beside_a_discount(read):
    sales = pd.DataFrame({"unit_price": [2.5, 4.0], "quantity": [1, 3], "discount": [0.0, 0.2]})
    assert understand(Task(question="What is the total revenue?", dataset=read(tills=sales))).requests == []


def test_winning_is_not_taken_for_playing(tables):
    task = Task(question="How many home games did Birch win?", dataset=tables[matches][1])
    assert "win" in understand(task).loose


def test_a_group_with_no_values_is_not_the_lowest(read, run):
    shops = pd.DataFrame(
        {"shop": ["Ash", "Ash", "Elm", "Elm", "Oak", "Oak"], "sales": [5, 6, None, None, 1, 2]}
    )
    task = Task(question="Which shop has the lowest total sales?", dataset=read(shops=shops))
    assert value_of(run(hinted_code(task), task.dataset)) == [["Oak", 3]]


@pytest.mark.parametrize(
    ("row", "question"),
    [
        (deliveries, "What is the average length of stay?"),
        (deliveries, "How long does shipping take in weeks, on average?"),
        (deliveries, "What is the difference in promotion rate between Ames and Cole?"),
        (deliveries, "Which courier with at least 3 complaints has the highest average rating?"),
        (deliveries, "Which courier has the highest revenue per employee?"),
        (diners, "How many people earn over 20 a week?"),
        (matches, "How many away goals did Birch concede?"),
        (matches, "How many friendly matches are there?"),
    ],
)
def test_no_calculation_is_spelt_out_where_a_near_one_would_be_wrong(row, question, tables):
    assert understand(Task(question=question, dataset=tables[row][1])).requests == []


def test_a_range_of_hours_ends_as_its_last_hour_begins(read, run):
    calls = pd.DataFrame({"time": pd.date_range("2024-03-01 00:30", periods=48, freq="h"), "desk": "Front"})
    task = Task(question="How many calls were there from 9 am to 5 pm?", dataset=read(calls=calls))
    assert value_of(run(hinted_code(task), task.dataset)) == 16


@pytest.mark.parametrize(
    ("question", "lines"),
    [
        (
            "On average, how many days pass between ordering and shipping?",
            ["Took the average of the days from order_date to ship_date"],
        ),
        ("How many orders took more than 5 days to ship?", ["the days from order_date to ship_date > 5"]),
        ("Which courier has the most revenue?", ["Took the total of (unit_price × quantity)"]),
        (
            "Which courier with at least 20 orders has the highest average rating?",
            ["the group's number of rows ≥ 20: 3 of 4", "Kept the highest"],
        ),
        (
            "How many percentage points higher is the churn rate for Ames than for Cole?",
            ["Tested whether churn is 'yes'", "Called that figure 2", "Worked out figure 1 − figure 2"],
        ),
    ],
)
def test_how_it_was_computed_tells_what_was_worked_out(question, lines, tables, run):
    task = Task(question=question, dataset=tables[deliveries][1])
    told = "\n".join(line.text for line in describe(task, run(hinted_code(task), task.dataset)))
    assert [line for line in lines if line not in told] == [], told


@pytest.mark.parametrize(
    "question", ["How many orders went by Ames?", "How many orders have quantity above 3?"]
)
def test_counting_every_row_ignores_the_condition(question, tables, run):
    task = Task(question=question, dataset=tables[deliveries][1])
    found = validate(task, understand(task), run("result = len(df)", task.dataset))
    assert [finding.check for finding in found] == ["ignored_condition"]


def test_a_total_that_was_not_asked_for_may_not_steer_the_answer(tables, run):
    question = "Which courier with at least 20 orders has the highest average rating?"
    task = Task(question=question, dataset=tables[deliveries][1])
    code = hinted_code(task).replace(".size()", "['quantity'].sum()")
    (finding,) = validate(task, understand(task), run(code, task.dataset))
    assert finding.message == "The code works with quantity, which the question does not speak of."
