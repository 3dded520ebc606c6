"""Checks that need awkward data: code that runs without error on it, and gives a wrong number."""

import numpy as np
import pandas as pd
import pytest

from agent.workflow.explain.method import describe
from agent.workflow.task import Task

CLEANED = "df.deal_size.str.replace('[$,]', '', regex=True).str.replace('k', '000')"


@pytest.fixture(scope="module")
def leads(read):
    sizes = ["3000", "36000", "$36,000", "25k", "TBD", "79000", "about 40k", "1200"]
    return read(
        leads=pd.DataFrame(
            {"deal_size": sizes, "stage": ["Won", "won", "Lost", "Won"] * 2, "calls": range(8)}
        )
    )


@pytest.fixture(scope="module")
def months(read):
    return read(
        jan=pd.DataFrame({"item": ["a", "b"], "amount": [10, 20]}),
        feb=pd.DataFrame({"item": ["a", "b"], "amount": [100, 200]}),
    )


@pytest.fixture(scope="module")
def large(read):
    random = np.random.default_rng(1)
    assets, staff = random.integers(10**11, 9 * 10**11, 60), random.integers(1000, 9000, 60)
    return read(large=pd.DataFrame({"assets": assets, "staff": staff, "cost": assets / 1e8 + staff * 2}))


@pytest.mark.parametrize(
    "code",
    [
        "result = pd.to_numeric(df['deal_size'], errors='coerce').sum()",
        "result = df['deal_size'].apply(pd.to_numeric, errors='coerce').sum()",
        "result = sql('select sum(try_cast(deal_size as double)) from df')",
    ],
)
def test_a_retry_is_shown_the_values_that_a_conversion_lost(findings, leads, code):
    [doubt] = findings(code, dataset=leads)
    assert doubt.check == "conversion"
    assert all(value in doubt.cure.text for value in ("'$36,000'", "'25k'"))
    assert "25k" not in doubt.cure.private


def test_a_few_placeholders_are_told_but_not_doubted(findings, run, leads):
    code = f"result = pd.to_numeric({CLEANED}.str.removeprefix('about '), errors='coerce').sum()"
    assert findings(code, dataset=leads) == []
    lines = describe(Task(question="?", dataset=leads), run(code, leads))
    assert "Left out values of deal_size that could not be read: 1" in [line.text for line in lines]


def test_dates_may_be_read_in_several_goes(findings, read):
    dataset = read(visits=pd.DataFrame({"seen": ["on 2024-01-05", "at 7.2.24"] * 3, "n": range(6)}))
    first, second = (
        f"pd.to_datetime(df.seen, format={each!r}, errors='coerce')"
        for each in ("on %Y-%m-%d", "at %d.%m.%y")
    )
    [doubt] = findings(f"result = {first}.max()", dataset=dataset)
    assert str(doubt.message).startswith("3 of 6 values of seen")
    assert findings(f"result = {first}.fillna({second}).max()", dataset=dataset) == []


@pytest.mark.parametrize(
    "code",
    [
        "result = pd.to_numeric(df.deal_size, errors='coerce').isna().sum()",
        "result = sql('select count(*) from df where try_cast(deal_size as int) is null')",
        "result = df.apply(pd.to_numeric, errors='coerce')['calls'].sum()",
        "result = df.groupby('stage').sum()['calls']",
    ],
)
def test_text_that_does_not_reach_the_result_draws_no_finding(findings, leads, code):
    assert findings(code, dataset=leads) == []


@pytest.mark.parametrize(
    ("expression", "severity"),
    [
        ("df.deal_size.sum()", "fault"),
        ("df.groupby('stage').deal_size.sum()", "fault"),
        ("df.groupby('stage').agg(total=('deal_size', 'sum'))", "fault"),
        ("df.groupby('stage').sum()", "doubt"),
    ],
)
def test_text_that_is_added_up(findings, leads, expression, severity):
    [finding] = findings(f"result = {expression}", dataset=leads)
    assert (finding.check, finding.severity) == ("text_sum", severity)


def test_a_filter_that_misses_another_spelling(findings, leads):
    [doubt] = findings("result = sql(\"select sum(calls) from df where stage = 'Won'\")", dataset=leads)
    assert str(doubt.message).startswith("stage also holds 'won'")
    assert "won" not in doubt.cure.private
    assert findings("result = df[df.stage.isin(['Won', 'won'])].calls.sum()", dataset=leads) == []
    assert findings("result = df[df.stage.str.lower() == 'won'].calls.sum()", dataset=leads) == []


@pytest.mark.parametrize("code", ["result = df.amount.sum()", "result = sql('select sum(amount) from df')"])
def test_one_of_two_like_tables_is_doubted_unless_the_user_names_it(findings, months, code):
    [doubt] = findings(code, "Total amount?", months)
    assert str(doubt.message) == "The code used only jan. There are more rows with the same columns in feb."
    assert "all_rows" in doubt.cure.private
    assert findings(code, "Total amount in January?", months) == []
    assert [each.check for each in findings(code, "Total for January and February?", months)] == [
        "like_tables"
    ]


@pytest.mark.parametrize(
    ("code", "is_doubted"),
    [
        ("df.took.max()", True),
        ("df.sort_values('took').iloc[-1].job", True),
        ("sql('select max(took) from df')", True),
        ("sql('select job from df order by took desc limit 1')", True),
        ("df.sort_values('took')", False),
        ("df.job.max()", False),
        ("df.took.str.split().str[0].astype(int).max()", False),
    ],
)
def test_figures_in_text_are_not_ranked_by_their_spelling(findings, read, code, is_doubted):
    jobs = read(jobs=pd.DataFrame({"job": ["a", "b", "c"], "took": ["9 h 5 min", "40 h", "120 h 1 min"]}))
    assert [each.check for each in findings(f"result = {code}", dataset=jobs)] == ["text_rank"] * is_doubted


def test_stacked_tables_in_two_currencies_are_not_added_up_unsaid(findings, read):
    shops = read(
        paris=pd.DataFrame({"item": ["a", "b"], "price": ["€10", "€20"]}),
        boston=pd.DataFrame({"item": ["a", "b"], "price": ["$100", "$200"]}),
    )
    [doubt] = findings("result = tables['all_rows'].price.sum()", dataset=shops)
    assert "different units" in str(doubt.message)
    assert findings("result = tables['all_rows'].groupby('source').price.sum()", dataset=shops) == []


def test_a_like_table_with_one_more_column_is_not_left_out_unsaid(findings, read):
    first = pd.DataFrame({"item": ["a", "b"], "amount": [10, 20]})
    quarter = read(apr=first, may=first + first, jun=first.assign(note="late"))
    [doubt] = findings("result = df.amount.sum() + tables['may'].amount.sum()", "Total?", quarter)
    assert (
        str(doubt.message) == "The code used only apr, may. There are more rows with the same columns in jun."
    )


@pytest.mark.parametrize(
    ("code", "is_doubted"),
    [
        ("result = v.isna().sum()", False),
        ("result = df[v.isna()].deal_size", False),
        ("print(v.isna().sum())\nresult = v.sum()", True),
        ("result = df[~v.isna()].calls.sum()", True),
    ],
)
def test_a_conversion_is_harmless_only_if_it_does_nothing_but_find_what_fails(
    findings, leads, code, is_doubted
):
    found = findings(f"v = pd.to_numeric(df.deal_size, errors='coerce')\n{code}", dataset=leads)
    assert [each.check for each in found] == ["conversion"] * is_doubted


@pytest.mark.parametrize(
    "code",
    [
        "result = tables['all_rows'].amount.sum()",
        "df = tables['all_rows']\nresult = sql('select sum(amount) from df')",
        "result = tables['feb'].amount.sum() - df.amount.sum()",
        "result = {name: len(table) for name, table in tables.items()}",
    ],
)
def test_like_tables_that_are_used_together(findings, months, code):
    assert findings(code, dataset=months) == []


@pytest.mark.parametrize(
    "expression",
    [
        "(df.assets * df.assets).sum()",
        "df.assets.dot(df.assets)",
        "df.assets.pow(2).max()",
        "(df.assets * 10**7).sum()",
        "df.staff.prod()",
    ],
)
def test_integers_that_wrap_around_are_a_fault(findings, large, expression):
    [fault] = findings(f"result = {expression}", dataset=large)
    assert (fault.check, fault.severity) == ("overflow", "fault")


def test_large_products_that_fit_draw_no_finding(findings, large):
    assert (
        findings("result = (df.assets * df.staff).sum() + (df.assets * 1.0 * df.assets).sum()", dataset=large)
        == []
    )


def test_a_fit_that_lost_a_predictor_to_their_scales(findings, large):
    fit = "from sklearn.linear_model import LinearRegression\nX = df[['assets', 'staff']]\n"
    [doubt] = findings(fit + "result = LinearRegression().fit(X, df.cost).coef_", dataset=large)
    assert str(doubt.message).startswith("The fit ignored 1 of its 2 predictors")
    assert findings(fit + "result = LinearRegression().fit(X / X.std(), df.cost).coef_", dataset=large) == []


def test_collinear_predictors_matter_only_for_coefficients(findings):
    fit = (
        "import statsmodels.api as sm\n"
        "fit = sm.OLS(df.revenue, sm.add_constant(pd.get_dummies(df.harbour, dtype=float))).fit()\n"
    )
    assert [finding.check for finding in findings(fit + "result = fit.params")] == ["fit"]
    assert findings(fit + "result = fit.rsquared") == []


def test_a_column_in_two_currencies_is_not_added_up_unsaid(findings, read):
    bills = read(bills=pd.DataFrame({"item": ["a", "b", "c"], "price": ["$5.50", "€2.25", "$1.00"]}))
    amounts = "result = df.price.str[1:].astype(float)"
    [doubt] = findings(f"{amounts}.sum()", dataset=bills)
    assert "mixes currencies" in str(doubt.message)
    assert findings(f"{amounts}.groupby(df.price.str[0]).sum()", dataset=bills) == []
