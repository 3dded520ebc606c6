"""How tables arrive, and `sql()` over them, in memory or not."""

import duckdb
import pytest

from sandbox.contract import TableFile, fits_in_memory

ROWS = 12_000_000


def test_types_and_names_arrive_as_pandas_users_expect(other_value):
    code = """
assert df is tables['../销售 "2024"; DROP'] and df["day"].dt.day[0] == 29 and df["price"][0] == 19.99
assert len(df[df["flag"]]) == 1 and (df["small"] * df["small"])[0] == 10_000
pd.testing.assert_frame_equal(sql('FROM "../销售 ""2024""; DROP"'), df)
assert sql("SELECT typeof(price) FROM df").iloc[0, 0] == "DECIMAL(4,2)"
df.loc[0, ["day", "price", "small"]] = [pd.Timestamp("2020-01-01"), 1.0, 1]
result = df.dtypes.astype(str).tolist()
"""
    assert other_value(code) == ["datetime64[us]", "float64", "str", "int64", "Int64", "boolean"]


@pytest.mark.parametrize(
    ("code", "row"),
    [
        ("sql('SELECT sum(amount) AS n FROM df')", {"n": 210}),
        ("df = df[df['amount'] > 40]\nsql('SELECT sum(amount) AS n FROM df')", {"n": 110}),
        ("df['amount'] *= 2\nsql('SELECT sum(amount) AS n FROM df')", {"n": 420}),
        ("df = sales = df.head(1)\nsql('SELECT sum(amount) AS n FROM sales')", {"n": 210}),
        ("df = df.head(1)\nsql('FROM df')\ndf = tables['sales']\nsql('SELECT count(*) n FROM df')", {"n": 6}),
        (
            "df['month'], df['band'] = df['day'].dt.to_period('M'), pd.cut(df['amount'], [0, 99])\n"
            "sql('SELECT max(month) AS m, count(month) AS n, min(band) AS b FROM df')",
            {"m": "2024-03", "n": 5, "b": "(0, 99]"},
        ),
        ("sql('SELECT count(*) AS n FROM sales JOIN prices USING (product)')", {"n": 6}),
        ("sql('SELECT max(day) - min(day) AS span FROM df')", {"span": "P64DT0H0M0S"}),
        (
            "sql(\"SELECT INTERVAL 1 YEAR a, INTERVAL '-14 months 3 days 1.5 seconds' b, NULL::INTERVAL c\")",
            {"a": "P1Y", "b": "P-1Y-2M3DT1.5S", "c": None},
        ),
        (
            "t = sql(\"SELECT DATE '2024-01-01' d, INTERVAL 1 YEAR i\")\n[{'end': (t['d'] + t['i'])[0]}]",
            {"end": "2025-01-01"},
        ),
        (
            "sql('SELECT n::DECIMAL(20) a, n::UBIGINT b, n::HUGEINT * 100000 c "
            "FROM (VALUES (9007199254740993), (NULL)) t (n)').dropna()",
            {"a": 2**53 + 1, "b": 2**53 + 1, "c": f"{2**53 + 1}00000"},
        ),
        ("sql('SELECT count(*) AS n FROM df WHERE product = ?', ['tea'])", {"n": 2}),
        (
            "top = df.groupby('product').size().to_frame('n')\nsql('SELECT max(product) p FROM top')",
            {"p": "tea"},
        ),
        ("sql(\"SELECT current_setting('autoinstall_known_extensions') AS a\")", {"a": False}),
    ],
)
def test_sql(value, code, row):
    assert value(code) == [row]


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """Over five times 256 MB as a DataFrame, though small on disk."""
    path = tmp_path_factory.mktemp("large") / "large.parquet"
    note = repr("a note that takes up room. " * 4)
    rows = f"SELECT i AS id, i % 4 AS shop, i * 7 % 100000 AS cents, {note} AS note FROM range({ROWS}) r(i)"
    duckdb.sql(f"COPY ({rows}) TO '{path}'")
    return path


def test_tables_share_the_memory_budget(tables, large):
    small = tables[0].path
    assert fits_in_memory([large, small], 2048) == [False, True]
    assert fits_in_memory([large, large, small], 8192) == [True, False, True]


def test_a_table_far_past_memory_is_answered_exactly(make_pool, config, large):
    pool = make_pool(config, memory_mb=256, timeout_s=300)

    def attempt(code):
        return pool.run("large", [TableFile("large", large)], code).execution

    for code in ("df['cents'].sum()", "df.groupby('shop')", "result = df", "pd.DataFrame(df)"):
        failure = attempt(code).failure
        assert failure.type == "TableTooLarge"
        assert "sql(" in failure.message
    execution = attempt("""
queries = [
    "SELECT sum(cents) FROM large GROUP BY shop ORDER BY shop LIMIT 1",
    "SELECT count(DISTINCT id) FROM df",
    "SELECT median(cents) FROM large",
    "SELECT id FROM large ORDER BY cents, id LIMIT 1 OFFSET 6000000",
]
result = [len(df), *(sql(query).iloc[0, 0] for query in queries)]
""")
    assert execution.outcome == "ok", execution.failure
    assert execution.result.value == [ROWS, 49_998 * ROWS // 4, ROWS, 49_999.5, 50_000]
