import pandas as pd
import pytest

from agent.records import Worded
from agent.workflow.checks import fixed_dates, validate
from agent.workflow.task import Task, Turn
from agent.workflow.understanding import understand

TOTAL = "What is the total revenue?"
INSURED = "What is the average age of the insured?"
MARCH = "What was the total revenue in March 2024?"
WHICH = "Which harbour has the highest total revenue?"

WRONG = [
    (INSURED, "result = len(df[df['insured'] == 'yes'])", "absent_value", "fault", "'Yes'"),
    (
        INSURED,
        "result = sql(\"select count(age) from df where insured = 'yes'\")",
        "absent_value",
        "fault",
        "'Yes'",
    ),
    (TOTAL, "result = df.query('gender == \"F\"').revenue.sum()", "unasked_filter", "doubt", "'gender'"),
    (MARCH, "result = df[df.day.dt.month == 3].revenue.sum()", "ignored_condition", "doubt", "2024-03"),
    (MARCH, "result = df[df.day.dt.year == 2024].revenue.sum()", "ignored_condition", "doubt", "2024-03"),
    (INSURED, "result = df.age.mean()", "ignored_condition", "doubt", "== 'Yes'"),
    (INSURED, "result = df[df.insured == 'No'].age.mean()", "ignored_condition", "doubt", "== 'Yes'"),
    (
        "How many people are at least 40?",
        "result = int((df.age > 40).sum())",
        "ignored_condition",
        "doubt",
        ">= 40",
    ),
    (TOTAL, "result = df.revenue.mean()", "calculation", "doubt", ".sum()"),
    (TOTAL, "result = df.qty.sum()", "calculation", "doubt", "'revenue'"),
    (WHICH, "result = df.groupby('harbour').revenue.sum().idxmin()", "calculation", "doubt", "nlargest"),
    (WHICH, "result = df.groupby('harbour').revenue.sum().max()", "shape", "doubt", "column 'harbour'"),
    ("What percentage are insured?", "result = (df.insured == 'Yes').mean()", "shape", "doubt", "100"),
    ("How many are insured?", "result = df[df.insured == 'Yes']", "shape", "doubt", "single number"),
    (TOTAL, "total = df.revenue.sum()", "empty", "fault", "result ="),
    (TOTAL, "result = df.revenue.sum() * np.nan", "empty", "fault", "numeric"),
    (TOTAL, "result = df[df.age > 200].revenue.sum()", "empty", "doubt", "Filter only"),
    (TOTAL, "df = pd.DataFrame({'revenue': [1, 2]})\nresult = df.revenue.sum()", "typed_in", "fault", "`df`"),
    (TOTAL, "result = df.merge(tables['boats']).revenue.sum()", "join", "doubt", "how='left'"),
    (TOTAL, "few = df.head(50)[['boat']]\nresult = df.merge(few).revenue.sum()", "join", "doubt", "one row"),
    (
        "Revenue by guide",
        "result = df.groupby('guide').revenue.sum()",
        "missing_key",
        "doubt",
        "dropna=False",
    ),
    ("Revenue by year", "result = df.groupby(df.day.dt.year).revenue.sum()", "partial_period", "doubt", ""),
    ("Monthly revenue", "result = df.resample('ME', on='day').revenue.sum()", "partial_period", "doubt", ""),
    (TOTAL, "df.dropna()\nresult = df.revenue.sum()", "silent_pandas", "doubt", "df = df.dropna"),
    (TOTAL, "result = [c for c in df if df[c].dtype == object] + [1]", "silent_pandas", "doubt", "is_string"),
    ("Plot revenue by boat", "result = df.groupby('boat').revenue.sum()", "chart", "doubt", ".plot"),
    (
        "Plot revenue by boat",
        "plt.subplots()\nresult = df.groupby('boat').revenue.sum()",
        "chart",
        "doubt",
        ".plot",
    ),
    ("What is the total profit?", "result = df.revenue.sum()", "unknown_term", "doubt", ""),
    ("What is the total recurring revenue?", "result = df.revenue.sum()", "unknown_term", "doubt", ""),
    ("How many were cancelled?", "result = len(df)", "unknown_term", "doubt", ""),
    (TOTAL, "x = 1\nresult = df['Revenu'].sum()", "execution", "fault", "called 'revenue'"),
    (TOTAL, "result = df['power']", "execution", "fault", "tables['boats']"),
    (TOTAL, "result = df.append(df)", "execution", "fault", "pd.concat"),
    (TOTAL, "result = (", "execution", "fault", "complete"),
]
RIGHT = [
    (INSURED, "result = df[df.insured.str.lower().isin(['yes', 'y'])].age.mean()"),
    (INSURED, "result = df.groupby('insured').age.mean()['Yes']"),
    (INSURED, "df['insured'] = df.insured.str.upper()\nresult = df[df['insured'] == 'YES'].age.mean()"),
    (MARCH, "result = df[(df.day >= '2024-03-01') & (df.day < '2024-04-01')].revenue.sum()"),
    (MARCH, "result = sql('select sum(revenue) from df where year(day) = 2024 and month(day) = 3')"),
    ("How many people are at least 40?", "result = int((df.age > 39).sum())"),
    ("How many people are at least 40?", "result = len(df) - int((df.age < 40).sum())"),
    ("How many are older than 100?", "result = len(df[df['age'] > 100])"),
    (WHICH, "result = df.groupby('harbour').revenue.sum().sort_values().index[-1]"),
    ("Are there outliers in age?", "result = len(df[(df.age - df.age.mean()).abs() > 3 * df.age.std()])"),
    ("Average revenue by year", "result = df.groupby(df.day.dt.year).revenue.mean()"),
    (
        "Monthly revenue in 2023",
        "d = df[df.day.dt.year == 2023]\nresult = d.groupby(d.day.dt.month).revenue.sum()",
    ),
    ("How many teenagers are there?", "result = int(df.age.between(13, 19).sum())"),
]


@pytest.mark.parametrize(("question", "code", "check", "severity", "cure"), WRONG)
def test_a_wrong_answer_is_caught_with_its_cure(findings, question, code, check, severity, cure):
    caught = [finding for finding in findings(question, code) if finding.check == check]
    assert [finding.severity for finding in caught] == [severity]
    assert cure in caught[0].cure.text


@pytest.mark.parametrize(("question", "code"), RIGHT)
def test_a_right_answer_draws_no_finding(findings, question, code):
    assert findings(question, code) == []


def test_a_change_to_a_copy_is_a_fault(findings):
    first, *_ = findings(TOTAL, "df['revenue'].fillna(0, inplace=True)\nresult = df.revenue.sum()")
    assert first.severity == "fault"
    assert "Assign in one step" in first.cure.text


def test_a_filter_can_have_its_source_in_a_definition_or_an_earlier_turn(findings):
    code = "result = df[df.boat != 'Raft'].revenue.sum()"
    earlier = Turn(question="Revenue without rafts", code=Worded.public(code), result=Worded.public("1"))
    assert findings(TOTAL, code, definitions=["Revenue excludes rafts"]) == []
    assert findings("and the total of that?", code, history=[earlier]) == []
    assert [finding.check for finding in findings(TOTAL, code)] == ["unasked_filter"]


@pytest.mark.parametrize(
    "code",
    [
        "result = len(df[df.harbour == 'reedham'])",
        "result = float(df.harbour.min() + df.harbour.max())",
        "result = df[df.harbour.max()]",
        "raise type(df.harbour.max(), (Exception,), {})()",
    ],
)
def test_a_strict_cure_holds_no_value_from_the_data(findings, code):
    cures = [finding.cure for finding in findings(TOTAL, code)]
    assert any("Reedham" in cure.text for cure in cures)
    assert not any("Reedham" in cure.private for cure in cures)


def test_findings_speak_the_questions_language(findings):
    assert findings("总收入是多少？", "result = 5")[0].message == "代码没有读取数据，结果不是从数据算出的。"


@pytest.mark.parametrize(
    "code",
    [
        "result = df.age" + " + df.age" * 400,
        "a = df\nb = a\na = b\nresult = a[a.age > 10 ** 400 // 10 ** 399].shape",
        "x = 10\nresult = len(df.query('age > @x and `rental_id` not in []'))",
        "result = {**{'a': df.age.isin([]).sum()}, 'b': df.loc[()].shape, 'c': 1e999}",
    ],
)
def test_odd_code_is_checked_without_error(findings, code):
    assert all(finding.message for finding in findings(TOTAL, code))


def test_fixed_dates_are_told_from_other_numbers():
    assert fixed_dates("df[df.day.between('2024-01-01', '2024-03-31') & (df.day.dt.year == 2023)]") == [
        "2024-01-01",
        "2024-03-31",
        "2023",
    ]
    assert fixed_dates("sql('select * from t where year(day) = 2022')") == ["2022"]
    assert fixed_dates("df[df.revenue > 2000].plot(title='Since 2024-01')") == []
    assert fixed_dates("not python (") == []


def test_a_total_of_nothing_but_missing_values_is_not_passed_off_as_zero(read, run):
    dataset = read(visits=pd.DataFrame({"site": ["Mill", "Quay", "Quay"], "visits": [None, 4, 7]}))
    asked = Task(question="Total visits at Mill", dataset=dataset)
    trial = run("result = df[df['site'] == 'Mill']['visits'].sum()", dataset)
    [doubt] = validate(asked, understand(asked), trial)
    assert "visits is missing in these rows" in doubt.message
