"""`chart`, `param` and a Styler, as the sandbox reports them."""

import json

import pandas as pd
import pytest

from sandbox.contract import DescribedChart
from sandbox.guest.capture import described_charts, styles
from sandbox.guest.params import Params

SALES = pd.DataFrame(
    {"month": ["2025-01", "2025-01", "2025-02"], "shop": ["a", "b", "a"], "sum": [1, -2.5, 3]}
)


def described(*arguments):
    return DescribedChart.model_validate_json(described_charts.describe(*arguments)[1])


def test_labels_in_an_index_are_columns_of_a_chart():
    chart = described(SALES.groupby("month")["sum"].sum(), "Stacked_Bar", "month", "sum")
    assert (chart.kind, chart.columns) == ("stacked bar", {"month": ["2025-01", "2025-02"], "sum": [-1.5, 3]})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("bar", "month", "sum"), "Several rows have the same month"),
        (("line", "month", "shop"), "must hold numbers"),
        (("pie", "sum", "sum"), "below zero"),
        (("heatmap", "month", "shop"), "for its colour"),
        (("bar", "day", "sum"), "no column 'day'"),
        (("radar", "month", "sum"), "must be one of"),
    ],
)
def test_a_chart_that_would_mislead_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        described(SALES, *arguments)


def test_the_host_checks_a_description_again():
    data = json.loads(described_charts.describe(SALES, "bar", "month", "sum", "shop")[1])
    assert "url" not in DescribedChart.model_validate(data | {"url": "x"}).model_dump()
    with pytest.raises(ValueError, match="differ in length"):
        DescribedChart.model_validate(data | {"columns": data["columns"] | {"sum": [1]}})


def test_a_long_histogram_keeps_every_row_on_its_side_of_a_round_edge():
    chart = described(pd.DataFrame({"n": [n / 10 for n in range(20_000)]}), "histogram", "n")
    counts = dict(zip(chart.columns["n"], chart.columns["count"], strict=True))
    assert sum(counts.values()) == 20_000 and sum(n for at, n in counts.items() if at < 200) == 2000


@pytest.mark.parametrize(
    ("default", "text", "value"),
    [
        ("2025-03", "2025-05", "2025-05"),
        (10, "2.5", 2.5),
        (True, "false", False),
        (["a"], "b, c", ["b", "c"]),
        (pd.Period("2025-03"), "2025-05", pd.Period("2025-05")),
        (pd.Timestamp("2025-03-01"), "2025-05-02", pd.Timestamp("2025-05-02")),
    ],
)
def test_a_value_that_is_set_takes_the_type_of_its_default(default, text, value):
    param = Params()
    assert param("it", default) == default
    param.given = {"it": text}
    assert (param("it", default), param.used) == (value, {"it": text.replace("false", "False")})


@pytest.mark.parametrize(("default", "text"), [(10, "1,000"), (pd.Timestamp("2025-03-01"), "03/04/2025")])
def test_a_value_with_two_readings_is_refused(default, text):
    param = Params()
    param.given = {"it": text}
    with pytest.raises(ValueError, match="it must be like"):
        param("it", default)


def test_a_styler_gives_colours_and_patterns_and_no_css():
    css = "background-color: rgb(255, 0, 0); color: url(x); font-weight: bold"
    styler = SALES.set_index("month", append=True).style.format({"sum": "{:.1%}"})
    [style] = styles.describe({"t": styler.map(lambda value: css * (value < 0), subset="sum")}, [])
    assert style["highlights"] == [
        {"column": "sum", "fill": "#ff0000", "color": None, "bold": True, "rows": [1]}
    ]
    assert style["formats"] == {
        "sum": {"decimals": 1, "grouped": False, "percent": True, "prefix": "", "suffix": "%"}
    }
