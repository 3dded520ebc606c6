"""The rewritten query gives what DuckDB gives. These queries are our own, so they need no sandbox."""

import duckdb
import pytest

from sandbox.guest.quantiles import QuantileRewriter
from sandbox.guest.tables import to_frame


@pytest.fixture(scope="module")
def connection():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("""
            CREATE TABLE t AS SELECT
                ['north', 'North', 'south', NULL][i % 4 + 1] AS region,
                CASE WHEN i % 11 > 0 THEN hash(i) % 1000 / 7 END AS x,
                (hash(i + 1) % 9)::INT AS q,
                DATE '2023-01-01' + (i * 2)::INT AS day
            FROM range(501) AS r(i)
        """)
        yield connection


@pytest.mark.parametrize(
    "query",
    [
        "SELECT median(x), median(q), median(day), median(region), count(*) FROM t",
        "SELECT median(x) FROM t WHERE q > 99",
        "SELECT region, round(median(x), 2) AS m, sum(q) FROM t WHERE q > 1 GROUP BY region ORDER BY m",
        "SELECT year(day) AS y, region, median(q) FROM t GROUP BY y, 2 ORDER BY ALL",
        "SELECT lower(region) AS region, year(day) AS y, median(x) m FROM t GROUP BY region, y ORDER BY m",
        "SELECT lower(region) AS r, count(*), median(x) FILTER (q = 3) FROM t GROUP BY ALL ORDER BY r",
        "SELECT q FROM t GROUP BY q HAVING median(x) > 65 ORDER BY median(x) DESC LIMIT 3",
        "SELECT quantile_cont(x, 0.9), quantile_disc(x, 0.25), quantile(q, 0), quantile_disc(x, 1) FROM t",
        "SELECT unnest(quantile_cont(x, [0.1, 0.75])) FROM t",
        "SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY x) FROM t",
        "SELECT count(*) FROM t WHERE x > (SELECT median(x) FROM t)",
        "WITH u AS (FROM t WHERE q < 5) "
        "SELECT a.q, median(b.x) FROM u a JOIN t b USING (day) GROUP BY 1 ORDER BY 1",
        "WITH u AS (SELECT q % 2 AS odd, median(x) AS m FROM t GROUP BY odd) SELECT max(m) FROM u",
    ],
)
def test_a_rewritten_quantile_is_the_same(connection, query):
    rewritten = QuantileRewriter(connection).spilling(query)
    expected = to_frame(connection.sql(query).to_arrow_table())
    got = to_frame(rewritten.to_arrow_table())
    assert got.shape == expected.shape
    for position in range(got.shape[1]):
        column = expected.iloc[:, position]
        wanted = pytest.approx(list(column), nan_ok=True) if column.dtype.kind == "f" else list(column)
        assert list(got.iloc[:, position]) == wanted


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(x) FROM t",
        "SELECT q, (SELECT median(x) FROM t u WHERE u.q = t.q) FROM t",
        "SELECT median(DISTINCT q) FROM t",
        "SELECT region, median(x) FROM t GROUP BY ROLLUP (region)",
        "SELECT median(x) FROM t USING SAMPLE 10",
        "SELECT percentile_disc(0.3) WITHIN GROUP (ORDER BY x DESC) FROM t",
    ],
)
def test_what_might_differ_is_left_alone(connection, query):
    assert QuantileRewriter(connection).spilling(query) is None
