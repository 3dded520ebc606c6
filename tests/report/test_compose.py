import pytest

from agent.messages import Language
from agent.report.compose import assemble, compose
from agent.report.results import format_value, sections

SALES = [{"city": f"c{n}", "sales": amount} for n, amount in enumerate([5, 9000, 1, 7, 7, 7, 1, 8])]


@pytest.mark.parametrize(
    ("value", "label", "text"),
    [
        (1234567, "", "1,234,567"),
        (1234567.0, "revenue", "1,234,567"),
        (1234.5, "", "1,234.50"),
        (0.1 + 0.2, "", "0.3"),
        (12.3456, "", "12.3456"),
        (12.345678, "", "12.35"),
        (0.000012345, "", "0.00001235"),
        (0.99996, "", "1.0000"),
        (1.5e-12, "", "1.500e-12"),
        (-0.0, "", "0"),
        (2024, "", "2024"),
        (2024.0, "fiscal_year", "2024"),
        (2024, "orders", "2,024"),
        (52000, "income per year", "52,000"),
        (100234, "customerId", "100234"),
        (100234, "订单编号", "100234"),
        (1234567890123456789, "", "1234567890123456789"),
        ("2024-03-05T00:00:00", "", "2024-03-05"),
        ("P3DT4H0M0.4S", "", "3 d 4 h"),
        ("P-1DT23H0M0S", "", "-1 h"),
        (None, "", "–"),
    ],
)
def test_values_are_written_as_people_read_them(value, label, text):
    assert format_value(value, label) == text


def test_a_nested_result_is_split_into_scalars_and_tables():
    parts = sections({"n": 3, "by": {"x": {"a": 1}, "y": {"a": 2}}, "more": {"list": [1], "none": []}})
    assert [(part.title, part.value, part.columns, part.rows) for part in parts] == [
        ("n", 3, [], []),
        ("by", None, ["name", "a"], [["x", 1], ["y", 2]]),
        ("more › list", None, ["more › list"], [[1]]),
        ("more › none", None, [], []),
    ]


@pytest.mark.parametrize(
    ("language", "result", "lead"),
    [
        ("en", 1234.5, "The answer is **1,234.50**."),
        ("en", [{"sum(revenue)": 1234.5}], "The answer is **1,234.50**."),
        ("en", [{"order_id": 100234}], "The answer is **100234**."),
        ("zh", 1234.5, "答案是 **1,234.50**。"),
        ("de", 1234.5, "Die Antwort lautet **1.234,50**."),
        ("en", ["$Bo$"], r"The answer is **\$Bo\$**."),
        ("en", [], "The result is empty."),
        ("en", [{"total": None}], "The result is empty."),
        ("en", "a\n# b", "- a\n- \\# b"),
        ("en", {"mean_age": 41.25, "n": 1200}, "The result is shown below."),
        ("en", [{"city": "Oslo", "sales": 5}], "The result is shown below."),
        ("en", SALES, "The result has 8 rows."),
    ],
)
def test_a_lone_value_is_stated_and_a_table_gets_one_line(language, result, lead):
    assert assemble(Language(language), result, False, None) == lead


def test_the_first_rows_of_a_longer_result_are_not_counted_as_all():
    assert assemble(Language.EN, SALES, True, 5000) == "The result has 5,000 rows."
    assert assemble(Language.EN, SALES, True, None) == "The result is shown below."


def test_doubts_follow_the_prose_and_every_input_is_escaped():
    report = compose(Language.ZH, "**A**。", doubts=["<b>"], assumptions=[], notes=["# $5", "# $5"])
    assert report == "**A**。\n\n> **⚠ 使用前请核实**\n>\n> - &lt;b>\n\n### 文件读取方式\n\n- \\# \\$5"
