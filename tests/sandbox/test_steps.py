"""The operations by which code loses or multiplies rows."""

import pytest

JOIN = {"kind": "join", "rows_in": 6, "right_rows": 3, "keys": ["product"], "repeated_keys": "both"}
STEPS = {
    "df[df['amount'] > 20]": {"kind": "filter", "rows_in": 6, "rows_out": 4},
    "df.loc[df['product'] == '茶', 'amount']": {"kind": "filter", "rows_in": 6, "rows_out": 0},
    "df['amount'][lambda s: s > 50]": {"kind": "filter", "rows_in": 6, "rows_out": 1},
    "df.query('amount > @limit')": {"kind": "filter", "rows_in": 6, "rows_out": 3},
    "df.dropna()": {"kind": "dropna", "rows_in": 6, "rows_out": 4},
    "df.dropna(subset='day', inplace=True)": {"kind": "dropna", "keys": ["day"], "rows_in": 6, "rows_out": 5},
    "df['product'].drop_duplicates()": {"kind": "drop_duplicates", "rows_in": 6, "rows_out": 4},
    "df.merge(tables['prices'])": {**JOIN, "how": "inner", "rows_out": 6, "rows_lost": 2},
    "pd.merge(left=df, right=tables['prices'], how='left')": {**JOIN, "how": "left", "rows_out": 8},
    "df.join(tables['prices'][1:].set_index('product'), on='product')": {
        **JOIN,
        **{"how": "left", "rows_out": 6, "right_rows": 2, "repeated_keys": "left"},
    },
    "df.groupby('product')": {
        "kind": "group",
        "keys": ["product"],
        "rows_in": 6,
        "rows_out": 3,
        "rows_lost": 1,
    },
    "df.groupby('product', dropna=False)": {
        "kind": "group",
        "keys": ["product"],
        "rows_in": 6,
        "rows_out": 4,
    },
    "df.groupby(['day', 'product'])": {
        **{"kind": "group", "keys": ["day", "product"]},
        **{"rows_in": 6, "rows_out": 4, "rows_lost": 2},
    },
    "df.groupby(pd.Grouper(key='day', freq='ME'))": {
        **{"kind": "group", "keys": ["day"]},
        **{"rows_in": 6, "rows_out": 3, "rows_lost": 1},
    },
}


@pytest.mark.parametrize("expression", STEPS)
def test_a_step_is_observed(run, expression):
    execution = run(f"limit = 30\n名 = {expression}").execution
    assert execution.outcome == "ok", execution.failure
    assert [step.model_dump(exclude_defaults=True) for step in execution.steps] == [
        {**STEPS[expression], "line": 2, "expression": expression}
    ]


def test_other_operations_are_no_steps(run):
    code = "df[['day']], df.loc[0], df.loc[:, df.dtypes == 'str'], df[1:3], df.describe(), df.dropna(axis=1)"
    assert run(code + ", df.pivot_table('amount', 'product')").execution.steps == []


def test_a_loop_does_not_crowd_out_later_steps(run):
    steps = run("for n in range(100): df[df['amount'] > n]\ndf.dropna()").execution.steps
    assert [step.kind for step in steps] == ["filter", "filter", "filter", "dropna"]


@pytest.mark.parametrize(("step", "amounts"), [(0, [40, 50, 60]), (1, [40, 60])])
def test_the_rows_that_a_step_left(run, step, amounts):
    code = "x = df.loc[df['amount'] > 30, 'amount']\nresult = x.groupby(df['product']).sum()\nplt.plot([1])"
    output = run(code, rows_of_step=step)
    assert [row["amount"] for row in output.execution.result.value] == amounts
    assert output.images == ()


def test_a_step_that_is_not_reached(run):
    assert run("result = 1", rows_of_step=0).execution.failure.type == "LookupError"


def test_steps_in_sql_are_observed_and_can_be_opened(run):
    code = "result = sql('select sum(price) from df join prices using (product) where amount > 20')"
    join, kept = run(code).execution.steps
    assert join.model_dump(include={*JOIN, "rows_out", "rows_lost"}) == {
        **JOIN,
        "rows_out": 6,
        "rows_lost": 2,
    }
    assert (kept.kind, kept.rows_in, kept.rows_out, kept.query) == ("filter", 6, 2, 0)
    assert sorted(row["amount"] for row in run(code, rows_of_step=1).execution.result.value) == [30, 60]


def test_a_query_that_is_slow_to_measure_still_gives_its_result(run):
    slow = "select i from range(100000000000) t(i) where hash(i) % 2 = 0 limit 1"
    execution = run(f"sql({slow!r})\nresult = sql('select count(*) as n from df')").execution
    assert (execution.result.value, execution.steps) == ([{"n": 6}], [])
