import json
import random
import tomllib
from pathlib import Path

import pytest

from agent.report.excerpt import excerpt
from agent.report.figures import FigureCheck, without_invented_currency
from agent.report.shapes import format_value, sections
from agent.report.text import plain

PRODUCTS = [
    {"product": "Widget", "revenue": 1234567.891, "units": 412, "share": 0.6172},
    {"product": "PS4", "revenue": 530210.5, "units": 977, "share": 0.2651},
    {"product": "SKU-12", "revenue": 235400.0, "units": 58, "share": 0.1177},
]
MONTHS = [
    {"month": "2024-10-01T00:00:00", "revenue": 9100},
    {"month": "2024-11-01T00:00:00", "revenue": 9800},
    {"month": "2024-12-01T00:00:00", "revenue": 7300},
]
CITIES = [{"城市": "上海", "销售额": 356000}, {"城市": "三亚", "销售额": 120000000}]
CASES = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text("utf-8"))["case"]


def verdict(result, sentence, question="What is the revenue?", notes=(), **options):
    return FigureCheck(question, sections(result), notes, **options).check(sentence)


@pytest.mark.parametrize(
    ("result", "sentence"),
    [
        (1234567.891, "It is 1,234,567.89."),
        (1234567.891, "It is 1,234,568."),
        (1234567.891, "It is 1 234 567,9."),
        (1234567.891, "It is 1.234.567,89."),
        (1234567.891, "It is 12,34,568."),
        (1234567.891, "It is 1.2M."),
        (1234567.891, "It is 1.23 million."),
        (1234567.891, "It is about 1,200,000."),
        (1289, "It is over 1,200."),
        (1289, "It is nearly 1,300."),
        (3040000, "It is three million."),
        (125, "There are one hundred and twenty-five."),
        (2.675, "It is 2.68."),
        (0.1234, "It is 12.3%."),
        ({"share": 12.34}, "It is 12 percent."),
        (-0.052, "It changed by -5.2%."),
        (-0.052, "It fell 5.2%."),
        (-1500, "It is a loss of 1,500."),
        (0.00000012, "The p-value is 1.2e-7."),
        (0, "There are zero."),
        (2019, "It was 2019."),
        (0.49, "That is about half."),
        ("2024-03-05", "It was on March 5, 2024."),
        ("2024-03-05", "It was on 5 March."),
        ("2024-03-05", "It was on 05/03/2024, in Q1."),
        ("2024-03-05T14:30:00", "It was on 2024-03-05 at 14:30."),
        ("Mean: 4.567\nMax: 9", "The mean is 4.57."),
        ("00123", "It is customer 00123."),
        ({"18-25": 40, "26-35": 70}, "Those aged 26 to 35 number 70."),
        ([{"month": 3, "orders": 70}, {"month": 4, "orders": 90}], "April had 90 orders."),
        (
            [{"year": 2023, "orders": 70}, {"year": 2024, "orders": 90}],
            "Orders rose from 70 in 2023 to 90 in 2024.",
        ),
        ({"mean": 5.5, "max": 9, "count": 400}, "The highest is the max, 9, and the mean is 5.5."),
        (PRODUCTS, "Widget leads with 1.23M (61.7%), followed by PS4 with 530,210.50 and SKU-12 with 235K."),
        (PRODUCTS, "Widget, PS4 and SKU-12 sold 412, 977 and 58 units respectively."),
        (PRODUCTS, "Widget sold 412, compared with 977 for PS4."),
        (PRODUCTS, "PS4 sold the most units, 977."),
        (PRODUCTS, "PS4 has the second highest revenue."),
        (PRODUCTS, "The top two of the 3 products are Widget and PS4."),
        (PRODUCTS, "2. PS4: 977 units"),
        (MONTHS, "Revenue fell from 9,100 in October to 7,300 in December 2024."),
        (MONTHS, "Revenue rose to 9,800 in November."),
        (MONTHS, "Revenue rose in November before falling in December."),
        (MONTHS, "December's 7,300 was down from 9,800 in November."),
        ({"product": "Widget", "revenue": 500}, "The top product is Widget with 500."),
        ({"revenue": 500, "n_orders": 20}, "Across 20 orders revenue was 500."),
        (-0.4512, "There is a negative correlation of 0.45."),
        ("P3DT4H0M0S", "It took 3 days and 4 hours."),
        (MONTHS, "In the fourth quarter of 2024 it rose to 9,800 in Nov, then fell to 7,300."),
        (MONTHS, "November was the highest month, at 9,800."),
    ],
)
def test_a_true_sentence_passes_and_states_the_result(result, sentence):
    found = verdict(result, sentence)
    assert (found.cure, found.states_result) == (None, True)


@pytest.mark.parametrize(
    ("result", "sentence", "cure"),
    [
        (1234567.891, "It is 1,234,567.88.", "1,234,567.88"),
        (1234567.891, "It is 1,200,000.", "1,200,000"),
        (1234567.891, "It is 1.3M.", "1.3M"),
        (1234567.891, "It is 1.2 billion.", "1.2 billion"),
        (1289, "It is over 1,300.", "1,300"),
        (1234, "It is 1.234.", "1.234"),
        (0.6, "It is 1.", "1"),
        (0.004, "It is 0.00.", "0.00"),
        (0.25, "It is 0.25%.", "0.25%"),
        (3, "It is 300%.", "300%"),
        (5.2, "It is -5.2.", "-5.2"),
        (-0.052, "It rose 5.2%.", "5.2%"),
        (7, "There are eight.", "eight"),
        (700, "It doubled to 700.", "doubled"),
        (700, "It was 700 in 2023.", "2023"),
        (700, "It was 700 in March.", "March"),
        ("2024-03-05", "It was on March 6, 2024.", "March 6, 2024"),
        ("2024-03-05", "It was in Q2 2024.", "Q2 2024"),
        ("2024-03-05", "There were 5.", "5"),
        (PRODUCTS, "PS4 sold 4 units.", "4"),
        (PRODUCTS, "SKU-12 sold 12 units.", "12"),
        (PRODUCTS, "PS5 sold 977 units.", "PS5"),
        (PRODUCTS, "Together they sold 1,447 units.", "1,447"),
        (PRODUCTS, "The top five include Widget.", "five"),
        (PRODUCTS, "Widget sold 977 units.", "own line"),
        (PRODUCTS, "Widget sold 977 units and PS4 sold 412.", "own line"),
        (PRODUCTS, "Widget and PS4 sold 977 and 412 units respectively.", "own line"),
        (PRODUCTS, "Widget earned 1.23M, on 977 units.", "own line"),
        (PRODUCTS, "PS4 has the highest revenue.", "highest"),
        (PRODUCTS, "SKU-12 is the best seller.", "highest"),
        (PRODUCTS, "Widget has the lowest share.", "Rank"),
        (PRODUCTS, "Widget (977) beat PS4 (412).", "own line"),
        (PRODUCTS, "Widget had a revenue of 412.", "own column"),
        (PRODUCTS, "PS4 had higher revenue than Widget.", "Rank"),
        (PRODUCTS, "The products are Widget and Gizmo.", "Gizmo"),
        ({"top": PRODUCTS, "trend": MONTHS}, "Widget made 9,800.", "own line"),
        ({"mean": 5.5, "median": 4}, "The mean is 4 and the median is 5.5.", "own line"),
        ("North", "North has the most orders, with 1,234.", "1,234"),
        (MONTHS, "Revenue fell from October to November, then rose in December.", "rose or fell"),
        (MONTHS, "Revenue rose to 9,800 in November and to 7,300 in December.", "rose or fell"),
        (MONTHS, "October had 9,800.", "own line"),
        (MONTHS, "Revenue went from 9,800 in October to 9,100 in November.", "own line"),
        (MONTHS, "Revenue peaked in December.", "highest"),
        (MONTHS, "Revenue grew over the quarter.", "rose or fell"),
        (MONTHS, "Revenue rose in December.", "rose or fell"),
        (MONTHS, "Revenue fell steadily.", "rose or fell"),
    ],
)
def test_a_wrong_sentence_is_stopped(result, sentence, cure):
    found = verdict(result, sentence)
    assert found.cure
    assert cure == found.untraced or cure in found.cure


@pytest.mark.parametrize(
    ("result", "sentence", "holds"),
    [
        (CITIES, "上海的销售额为35.6万，三亚为1.2亿。", True),
        (CITIES, "上海的销售额为三十五万六千。", True),
        (CITIES, "两个城市中，三亚最高，十分突出，一共一点二亿。", True),
        (CITIES, "上海约36万。", True),
        (CITIES, "上海为35.6亿。", False),
        (CITIES, "上海为四十万。", False),
        (CITIES, "上海为1.2亿，三亚为35.6万。", False),
        (CITIES, "上海的销售额最高。", False),
        (0.35, "占比为百分之三十五。", True),
        (0.35, "占比为五成。", False),
        (MONTHS, "2024年第四季度，十一月最高，为9,800。", True),
        (MONTHS, "销售额从10月的9100下降到12月的7300。", True),
        (MONTHS, "销售额持续增长。", False),
        (MONTHS, "9月为9100。", False),
    ],
)
def test_chinese(result, sentence, holds):
    assert (verdict(result, sentence, "销售额是多少？").cure is None) == holds


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_right_sentences_pass_and_wrong_ones_do_not(case):
    seen = excerpt(json.loads(case["result"]), False, None)
    check = FigureCheck(case["question"], seen.parts, case.get("notes", ()), row_counts=seen.row_counts)
    passed = {text for text in case["right"] + case["wrong"] if not check.check(plain(text)).cure}
    assert passed ^ set(case["right"]) == set(case.get("misjudged", ()))


def test_a_later_sentence_may_speak_of_the_row_that_was_just_named():
    check = FigureCheck("What sold?", sections(PRODUCTS))
    earlier = [check.check("Widget leads.")]
    assert not check.check("It sold 412 units in total.", earlier).cure
    assert check.check("It sold 977 units.", earlier).cure
    assert check.check("In total, 412 units were sold.", earlier).cure


def test_a_decimal_comma_is_read_in_a_language_that_uses_one():
    question = "Wie hoch ist der Umsatz?"
    assert verdict(1234, "Der Umsatz beträgt 1.234.", question).states_result
    assert verdict(1250000, "Der Umsatz beträgt 1,25 Mio.", question).states_result


def test_the_question_and_notes_supply_figures_but_no_answer():
    found = verdict(
        42,
        "Orders above 500 in Q3 2023 leave out 17 rows.",
        "How many orders above 500?",
        ["Q3 2023", "17 rows were set aside"],
    )
    assert (found.cure, found.states_result) == (None, False)


def test_the_first_rows_of_a_longer_table_prove_no_extreme_unless_sorted():
    assert verdict(MONTHS, "November was the highest.", complete=False).cure
    assert not verdict(
        PRODUCTS, "Widget has the highest revenue of 5,000.", complete=False, row_counts=[5000]
    ).cure


@pytest.mark.parametrize(
    ("text", "sources", "expected"),
    [
        ("It is $1,200 or **$3M**.", "revenue", "It is 1,200 or **3M**."),
        ("It is 1.2 million dollars.", "revenue", "It is 1.2 million."),
        ("共35.6万元。", "销售额", "共35.6万。"),
        ("It is $1,200.", "revenue usd", "It is $1,200."),
        ("It is $1,200.", "the € sign was taken off", "It is 1,200."),
        ("共35.6万元。", "销售额（元）", "共35.6万元。"),
        ("There are 3 European sites.", "sites", "There are 3 European sites."),
    ],
)
def test_a_currency_stays_only_if_it_was_given(text, sources, expected):
    assert without_invented_currency(text, sources) == expected


def test_a_number_copied_as_the_model_sees_it_always_traces():
    chance = random.Random(3)
    for _ in range(300):
        value = round(chance.uniform(-1, 1) * 10 ** chance.randint(-9, 20), chance.randint(0, 14))
        assert verdict(value, f"It is {format_value(value)}.").states_result, value


@pytest.mark.parametrize(
    ("orders", "holds"), [("300 orders", False), ("at least 300 orders", True), ("300 or more orders", True)]
)
def test_a_limit_of_the_question_is_not_told_as_a_count(orders, holds):
    question = "Which product with at least 300 orders has the highest average revenue?"
    sentence = f"Widget has the highest average revenue, with {orders}."
    assert (verdict([{"product": "Widget", "revenue": 69.83}], sentence, question).cure is None) == holds
