import random

import pytest

from agent.report.excerpt import excerpt
from agent.report.figures import FigureCheck, take_workings, untraced
from agent.report.results import format_value
from benchmarks.prose.score import SETS, score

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
BUDGET = [{"department": "Sales", "variance": 4305.0}, {"department": "Engineering", "variance": -6751.9}]
FIT = [
    {"term": "C(smoker)[T.yes]", "coef": 1.928, "ci_low": 0.81553, "ci_high": 3.0405},
    {"term": "age", "coef": 256.86, "ci_low": 233.51, "ci_high": 280.2},
    {"term": "children", "coef": 475.5, "ci_low": 205.16, "ci_high": 745.84},
]
COHORT = [{"month": 1, "spend": 38.9}, {"month": 4, "spend": 31.2}, {"month": 7, "spend": 25.0}]


def verdict(result, sentence, context=(), code="", truncated=False):
    return FigureCheck(excerpt(result, truncated, None), context, code).check(*take_workings(sentence))


@pytest.mark.parametrize(
    ("result", "sentence"),
    [
        (BUDGET, "Engineering is under budget by 6,751.90"),
        (FIT, "The 95% confidence interval is 0.8155 to 3.04"),
        (FIT, "Each child adds 475.50"),
        (FIT, "At the same age, each child adds 475.50."),
        ([{"Umsatz (Mio.)": 418.74}], "Der Umsatz beträgt 418,74 Mio."),
        (COHORT, "Spend falls from 38.90 in month 1 to 25.00 in month 7"),
        (1234567.891, "It is 1,234,568."),
        (1234567.891, "It is 1 234 567,9."),
        (1234567.891, "It is 1.234.567,89."),
        (1234567.891, "It is 12,34,568."),
        (1234567.891, "It is 1.2M."),
        (1234567.891, "Es sind 1,23 Millionen."),
        (1234567.891, "It is about 1,200,000."),
        (1289, "It is over 1,200."),
        (0.1234, "It is 12.3%."),
        (-0.052, "It changed by -5.2%."),
        (0.00000012, "The p-value is 1.2e-7."),
        ("2024-03-05", "It was on 05.03.2024, in Q1."),
        ("North", "It is North."),
        (CITIES, "上海的销售额为35.6万，三亚为1.2亿。"),
        (PRODUCTS, "Widget, PS4 and SKU-12 sold 412, 977 and 58 units respectively."),
        (PRODUCTS, "Widget sold 412, compared with 977 for PS4."),
        (PRODUCTS, "PS4 sold 977 units, and the runner-up 412."),
        (PRODUCTS, "Together the 3 sold 1,447 units."),
        (PRODUCTS, "PS4 sold 67.5% of all units, 565 more than Widget."),
        (PRODUCTS, "Widget sold 7.9 {= 412 / 52} a week."),
        (MONTHS, "Revenue fell 25.5% in December."),
    ],
)
def test_a_right_sentence_passes_and_states_the_result(result, sentence):
    found = verdict(result, sentence)
    assert (found.objection, found.states_result) == (None, True)


@pytest.mark.parametrize(
    ("result", "sentence", "objection"),
    [
        (1234567.891, "It is 1,234,567.88.", "1,234,567.88 does not"),
        (1234567.891, "It is 1.3M.", "1.3 does not"),
        (13406.38, "It is 13,500.", "13,500 does not"),
        (5.2, "It is -5.2.", "-5.2 does not"),
        (700, "It was 700 in 2023.", "2023 does not"),
        ("2024-03-05", "It was in 2020.", "2020 does not"),
        (CITIES, "上海为35.6亿。", "35.6亿 does not"),
        (CITIES, "上海为1.2亿，三亚为35.6万。", "of “上海”, not of “三亚”"),
        (PRODUCTS, "Widget sold 977 units.", "of “PS4”, not of “Widget”"),
        (PRODUCTS, "Widget sold 58 units.", "of “SKU-12”, not of “Widget”"),
        (PRODUCTS, "Widget sold 67.5% of all units.", "of “PS4”, not of “Widget”"),
        (PRODUCTS, "Widget earned 1.23M, on 977 units.", "of “PS4”, not of “Widget”"),
        (PRODUCTS, "Widget (977) beat PS4 (412).", "of “PS4”, not of “Widget”"),
        (PRODUCTS, "Widget sold 18.8 {= 977 / 52} a week.", "of “PS4”, not of “Widget”"),
        (MONTHS, "October had 9,800.", "not of “October”"),
        (815, "That is 77.9 {= 815 / 12} a month.", "77.9 does not"),
        (815, "That is 142 {= 815 - 673} more.", "142 does not"),
        (815, "That is 4,200 {= 70 * 60}.", "4,200 does not"),
        (815, "That is 33 {= len('x') * 33}.", "33 does not"),
        (815, "That is 33 {= 815 ^ 815 ^ 815}.", "33 does not"),
    ],
)
def test_a_wrong_or_misplaced_figure_is_refused(result, sentence, objection):
    assert objection in verdict(result, sentence).objection


def test_the_question_and_the_code_supply_figures_but_no_answer():
    found = verdict(42, "Orders of 500 to 7,250 in 2023 count.", ["In 2023?"], "df.x.between(500,7_250)")
    assert (found.objection, found.states_result) == (None, False)


def test_the_first_rows_of_a_longer_table_have_no_total():
    assert not verdict(MONTHS, "The total is 26,200.").objection
    assert verdict(MONTHS, "The total is 26,200.", truncated=True).objection


def test_a_number_copied_as_the_model_sees_it_always_traces():
    chance = random.Random(3)
    for _ in range(300):
        value = round(chance.uniform(-1, 1) * 10 ** chance.randint(-9, 20), chance.randint(0, 14))
        assert verdict(value, f"It is {format_value(value)}.").states_result, value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("You are welcome.", []),
        ("1. It has 1204 rows.\n2. They total 1.2 million, and 12% are missing.", []),
        ("It has 1.204 rows, from 5 March 2024.", []),
        ("The total is 1,500,000, up 7.5% since 2020; yes, 7.5%.", ["1,500,000", "7.5%", "2020"]),
        ("42.", ["42"]),
    ],
)
def test_untraced_lists_the_figures_that_no_source_has(text, expected):
    assert untraced(text, ["1,204 rows from 2024-03-05", "total: 1234567.8, missing: 0.1234"]) == expected


@pytest.mark.parametrize("path", SETS, ids=lambda path: path.stem)
def test_the_benchmark_does_not_slip(path):
    found = score(path)
    assert len(found.refused) <= found.right * (0.04 if path.stem == "no_workings" else 0.02)
    assert len(found.missed) <= found.wrong * 0.12
