import random
from datetime import date

import pytest

from agent.workflow.checks.comparison import confirms


def table(columns, *rows):
    return [dict(zip(columns.split(), row, strict=True)) for row in rows]


SALES = table("region sales", ("North", 475.5), ("South", 140.25))

SAME = [
    (815, [{"sum(amount)": 815.0}]),
    (36.92, 36.923809523),
    (0.1 + 0.2, 0.3),
    (True, [{"(count_star() > 0)": True}]),
    ({"mean": 3.5, "count": 7}, table("n avg", (7, 3.5))),
    (["b", "a"], table("name", ("a",), ("b",))),
    (SALES, table("total area", (140.25, "South"), (475.5, "North"))),
    (SALES, {"North": 475.5, "South": 140.25}),
    (SALES, {"region": ["North", "South"], "sales": [475.5, 140.25]}),
    (SALES, [["South", 140.25], ["North", 475.5]]),
    ("2024-03", [{"m": "2024-03-01T00:00:00"}]),
    ({"2024Q2": 5, "2024Q3": 6}, table("q n", (date(2024, 7, 1), 6), ("2024-04-01", 5))),
    ({"January": 5.5, "February": 6}, table("month n", (1, 5.5), (2, 6))),
    (
        table("region a b", ("N", 1, 2), ("S", 3, 0)),
        table("r k n", ("N", "a", 1), ("N", "b", 2), ("S", "a", 3)),
    ),
    ({"total": 615.75, "by region": SALES}, {"regions": SALES[::-1], "all": [{"x": 615.75}]}),
    ("150", 150),
]
PART_AND_WHOLE = [
    ("North", table("region total", ("North", 475))),
    (["North", "South"], SALES),
    (6, {"answer": False, "n": 6, "mean": 3.2}),
]
DIFFERENT = [
    (table("m amount", (1, 120), (2, 200)), table("m name amount", (1, "May", 200), (2, "June", 245))),
    (table("m top", (1, 120), (2, 200)), table("m name sum", (1, "May", 200), (2, "June", 245))),
    (table("r total", ("N", 5)), table("r total n", ("N", 9, 5))),
    ({"male": 10, "female": 20}, {"Male": 20, "Female": 10}),
    (table("k n", ("A", 5), ("B", 3)), table("k n", ("C", 5), ("D", 3))),
    (815, 816),
    (1_000_000, 1_000_001),
    (1_000_000.25, 1_000_000.75),
    (2**60, 2**60 + 1),
    (0.25, 25),
    (0, 0.004),
    (3, 3.4),
    (True, False),
    (True, 1),
    ("007", 7),
    ("North", "South"),
    (5, None),
    ([], [1]),
    ([25, 25, 24], [25, 24, 24]),
    (["a", "b"], ["a", "b", "c"]),
    (SALES, table("region sales", ("South", 475.5), ("North", 140.25))),
    (SALES, table("area total", ("South", 475.5), ("North", 140.25))),
    (SALES, table("region sales", ("North", 475.5), ("West", 140.25))),
    (SALES, ["South", "North"]),
    ({"low": 1, "high": 2}, {"low": 2, "high": 1}),
    ({"low": 1, "high": 2}, [{"low": 2, "high": 1}]),
    ({"a": 1, "b": 1}, {"c": 1, "d": 2}),
    (["a", "b"], ["c", "d"]),
    (1, table("a b c d e f", (9, 8, 1, 7, 6, 5))),
    ({"total": 1, "by region": SALES}, {"total": 2, "by region": SALES}),
    ({"total": 1, "by region": SALES}, SALES),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_shape_labels_order_and_rounding_do_not_matter(one, other):
    assert confirms(one, other) and confirms(other, one)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_a_different_value_does(one, other):
    assert not confirms(one, other) and not confirms(other, one)


@pytest.mark.parametrize(("part", "whole"), PART_AND_WHOLE)
def test_every_figure_that_is_shown_needs_a_twin(part, whole):
    assert confirms(part, whole) and not confirms(whole, part)


def test_a_key_that_is_a_cells_value_is_part_of_the_answer():
    is_data = {"North", "West"}.__contains__
    assert confirms({"North": 475}, table("region total", ("North", 475)), is_data)
    assert not confirms({"North": 475}, table("region total", ("West", 475)), is_data)
    assert not confirms({"North": 475}, {"West": 475}, is_data)


@pytest.mark.parametrize("seed", range(30))
def test_a_table_equals_its_shuffled_and_rounded_copy_until_one_cell_changes(seed):
    pick = random.Random(seed)
    rows = [(f"k{n}", pick.randrange(3), pick.uniform(1, 900)) for n in range(pick.randint(1, 40))]
    copy = [[round(figure, 2), key, count] for key, count, figure in pick.sample(rows, len(rows))]
    assert confirms(table("a b c", *rows), table("x y z", *copy))
    pick.choice(copy)[pick.choice([0, 2])] += 1000
    assert not confirms(table("a b c", *rows), table("x y z", *copy))
