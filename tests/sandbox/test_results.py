"""What the code gives, as JSON and as Parquet; and how its errors and warnings come back."""

import io

import pyarrow.parquet as pq
import pytest

VALUES = {
    "np.int8(3), np.float32(0.1), np.bool_(1), np.str_('a'), np.array(2)": [3, 0.1, True, "a", 2],
    "np.nan, -np.inf, pd.NA, pd.NaT, np.datetime64('NaT'), None": [None] * 6,
    "pd.Timestamp('2024-01-02'), np.datetime64('2024-01-02T03:04')": ["2024-01-02", "2024-01-02T03:04:00"],
    "pd.Timestamp('2024-01-02', tz='Asia/Tokyo')": "2024-01-02T00:00:00+09:00",
    "pd.Period('2024Q1'), pd.Interval(0, 5), pd.Timedelta(hours=36)": ["2024Q1", "(0, 5]", "P1DT12H0M0S"],
    "import decimal\ndecimal.Decimal('1.10'), 2**62 + 1, 10**30": [1.1, 2**62 + 1, str(10**30)],
    "{3, 1, 2}, np.eye(2), pd.Index(['a']), range(2)": [[1, 2, 3], [[1, 0], [0, 1]], ["a"], [0, 1]],
    "df['product'].unique()": ["tea", "coffee", "cocoa", None],
    "{1: 'a', '1': 'b', (2024, 'x'): 0, pd.Period('2024-01'): 1}": {
        "1": "a",
        "1_2": "b",
        "2024_x": 0,
        "2024-01": 1,
    },
    "'half \\ud83d'": "half ?",
    "{'top': df[['amount']].tail(1), 'n': [df['amount'].head(1)]}": {
        "top": [{"amount": 60}],
        "n": [[{"amount": 10}]],
    },
    "df.loc[df['amount'] > 50, ['product']]": [{"product": "coffee"}],
    "(df['amount'] * df.index.to_series()).nlargest(1)": [{"value": 300}],
    "df.groupby('product')['amount'].sum().head(1)": [{"product": "cocoa", "amount": 40}],
    "df.groupby('product')['product'].count().head(1)": [{"product": "cocoa", "value": 1}],
    "df.groupby('product')['amount'].nlargest(1).tail(1)": [{"product": "tea", "amount": 20}],
    "df.groupby(np.arange(6) // 3)['amount'].sum()": [
        {"index": 0, "amount": 60},
        {"index": 1, "amount": 150},
    ],
    "pd.Series([4, 4]).value_counts()": [{"index": 4, "count": 2}],
    "pd.Series({2023: 1, 2024: 2})": [{"index": 2023, "value": 1}, {"index": 2024, "value": 2}],
    "pd.DataFrame({'a': {2024: 1}})": [{"index": 2024, "a": 1}],
    "pd.DataFrame.from_dict({2024: {'a': 1}}, orient='index')": [{"index": 2024, "a": 1}],
    "pd.Series([1], index=(year for year in [2024]))": [{"index": 2024, "value": 1}],
    "x = pd.Series([1])\nx.index = [2024]\nx": [{"index": 2024, "value": 1}],
    "df.assign(year=2024).groupby('year').size().rename_axis(None)": [{"index": 2024, "value": 6}],
    "pd.concat({2024: df[['amount']].sum()})": [{"index": 2024, "index_2": "amount", "value": 210}],
    "pd.concat([df[['amount']].head(1), df[['amount']].tail(1)])": [{"amount": 10}, {"amount": 60}],
    "pd.DataFrame({2023: [1], 2024: [2]}).sum()": [{"index": 2023, "value": 1}, {"index": 2024, "value": 2}],
    "pd.DataFrame({'a': 1}, index=[0])": [{"a": 1}],
    "df[['amount']].agg(['max'])": [{"index": "max", "amount": 60}],
    "df.groupby(['product', df['day'].dt.to_period('M')]).agg({'amount': ['sum', 'max']}).tail(1)": [
        {"product": "tea", "day": "2024-01", "amount_sum": 30, "amount_max": 20}
    ],
    "df.set_index('amount', drop=False)[['amount']].head(1)": [{"amount": 10}],
    "df[['amount', 'amount']].head(1)": [{"amount": 10, "amount_2": 10}],
    "pd.cut(df['amount'], [0, 99]).value_counts()": [{"amount": "(0, 99]", "count": 6}],
    "df.iloc[0]": [
        {"index": "day", "value": "2024-01-05"},
        {"index": "product", "value": "tea"},
        {"index": "amount", "value": 10},
    ],
    "df[['amount']].head(1).style.format('{:.1f}')": [{"amount": 10}],
    "df.head(0)": [],
}


@pytest.mark.parametrize("code", VALUES)
def test_a_value_becomes_json(run, code):
    output = run(code)
    result = output.execution.result
    assert result and result.value == VALUES[code], output.execution.failure
    assert not result.truncated
    if result.kind in ("frame", "series") and result.value:
        whole = pq.read_table(io.BytesIO(output.parquet))
        assert (whole.column_names, len(whole)) == (list(result.value[0]), result.rows)


@pytest.mark.parametrize(
    ("code", "source", "expected"),
    [
        ("result = 1\nprint(2)\n3", "variable", 1),
        ("print(2)\n3", "expression", 3),
        ("print('Total:', 2)", "printed", "Total: 2"),
        ("print(df['amount'].max())", "printed", 60),
        ("x = [1]\nprint(x)\nx.append(2)", "printed", [1]),
        ("print('漢')\nplt.title('Sales')", "printed", "漢"),
        ("result = None", "variable", None),
    ],
)
def test_where_the_result_comes_from(run, code, source, expected):
    result = run(code).execution.result
    assert (result.source, result.value) == (source, expected)


def test_code_may_give_nothing(run):
    execution = run("x = 1").execution
    assert (execution.outcome, execution.result) == ("ok", None)


@pytest.mark.parametrize(
    ("code", "last"),
    [
        ("pd.DataFrame({'n': range(500)})", {"n": 499}),
        ("list(range(500))", {"value": 499}),
        ("[{'n': n} for n in range(500)]", {"n": 499}),
        ("[{'id': 2**60 + n if n else None} for n in range(500)]", {"id": 2**60 + 499}),
        ("[2**60 + n if n else np.nan for n in range(500)]", {"value": 2**60 + 499}),
        ("{f'k{n}': n for n in range(500)}", {"key": "k499", "value": 499}),
        (
            "{'a': 0.5, 'b': pd.DataFrame({'n': [2**60 + 1] * 499})}",
            {"part": "b", "value": None, "n": 2**60 + 1},
        ),
    ],
)
def test_a_long_result_is_cut_and_kept_whole(run, code, last):
    output = run(code)
    result, whole = output.execution.result, pq.read_table(io.BytesIO(output.parquet)).to_pylist()
    assert result.truncated
    assert len(result.value["b"] if "part" in last else result.value) == 200
    assert (len(whole), whole[-1]) == (500, last)


@pytest.mark.parametrize(
    ("code", "kind", "line"),
    [
        ("x = 1\ndf['Amount']", "KeyError", 2),
        ("def f(row):\n    return 1 / 0\ndf.apply(f, axis=1)", "ZeroDivisionError", 2),
        ("x = 1\nif x", "SyntaxError", 2),
        ("x = 1\ndf['amount'][0] = 5", "ChainedAssignmentError", 2),
        ("df[df['amount'] > 10]['amount'] = 5", "ChainedAssignmentError", 1),
        ("df.loc[df['amount'] > 10]['amount'] = 5", "ChainedAssignmentError", 1),
        ("df.amount[0] = 5", "ChainedAssignmentError", 1),
        ("df['product'].fillna('x', inplace=True)", "ChainedAssignmentError", 1),
        (
            "import warnings\nwarnings.filterwarnings('ignore')\ndf['amount'][0] = 5",
            "ChainedAssignmentError",
            3,
        ),
        ("result = df.groupby('product')", "TypeError", None),
        ("result = df['amount'].sum", "TypeError", None),
    ],
)
def test_an_error_names_its_line(run, code, kind, line):
    execution = run(code).execution
    assert (execution.outcome, execution.failure.type, execution.failure.line) == ("error", kind, line)


def test_warnings_come_back_once(run):
    execution = run("x = 1\nfor _ in range(3): np.log(np.array([0.0]))\nresult = 1").execution
    assert [(warning.type, warning.line) for warning in execution.warnings] == [("RuntimeWarning", 2)]


def test_a_long_printed_result_is_marked_and_kept_whole(run):
    output = run("for n in range(5000): print('line', n)")
    assert (output.execution.result.truncated, output.execution.result.rows) == (True, 5000)
    assert pq.read_table(io.BytesIO(output.parquet))["result"].to_pylist() == [
        f"line {n}" for n in range(5000)
    ]
    for code in ("print('a\\nb')", "print('x' * 50_000)\nresult = 1"):
        output = run(code)
        assert (output.execution.result.truncated, output.parquet) == (False, None)


def test_long_output_keeps_both_ends(run):
    stdout = run("for n in range(50_000): print(n)").execution.stdout
    assert stdout.startswith("0\n1\n")
    assert stdout.endswith("49999\n")
    assert "bytes left out" in stdout


def test_the_other_libraries_work(other_value):
    code = """
import seaborn as sns, statsmodels.formula.api as smf
from scipy import stats
from sklearn.cluster import KMeans
points = pd.DataFrame({"x": [1.0, 2, 3, 4], "y": [2.0, 4, 6, 8]})
sns.barplot(points, x="x", y="y")
clusters = KMeans(2, n_init=1).fit(points).n_clusters
result = [smf.ols("y ~ x", points).fit().params["x"], stats.pearsonr(points.x, points.y)[0], clusters]
"""
    for _ in range(2):  # the second time, the supervisor has imported them
        assert other_value(code) == pytest.approx([2, 1, 2])
