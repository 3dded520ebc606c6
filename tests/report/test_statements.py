import pytest

from agent.messages import Language
from agent.report.charts.choices import offered
from agent.report.export.result_tables import result_tables
from agent.report.results import Section
from agent.report.statements import in_sentences, what_moved


def table(column, **rows):
    return [{column: label, "revenue": value} for label, value in rows.items()]


MONTHS = table("month", **{"2025-04": 1200, "2025-03": 900})


@pytest.mark.parametrize(
    ("result", "said"),
    [
        (MONTHS, "In 2025-04, revenue was 1,200, against 900 in 2025-03."),
        (table("shop", A=2, B=9, C=5), "B has the highest revenue, 9, and A the lowest, 2."),
        (table("shop", A=2, B=9, Total=11), "The result has 3 rows."),
        ({"means": table("shop", A=2, B=9)}, "means: B has the highest revenue, 9, and A the lowest, 2."),
        (table("shop", A=9, B=9, C=5), "The result has 3 rows."),
        ([{"cohort": "a", "0": 100, "1": 40}, {"cohort": "b", "0": 90, "1": 30}], "The result has 2 rows."),
        ({"net_total": 5, "margin": 2}, "The figure for net total is 5. The figure for margin is 2."),
    ],
)
def test_a_result_in_sentences(result, said):
    assert in_sentences(Language.EN, result, False, None) == said


def test_the_first_rows_of_a_table_have_no_highest():
    assert in_sentences(Language.EN, table("shop", A=2, B=9), True, 500) == "The result has 500 rows."


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (815, 900, ["Result went from 815 to 900."]),
        (table("s", A=2), table("s", B=7), ["New: B.", "No longer there: A."]),
        (MONTHS, MONTHS[::-1], ["Nothing has changed."]),
        (MONTHS[1:], MONTHS, ["New: 2025-04.", "The other figures are unchanged."]),
        (
            table("s", A=2, B=9),
            table("s", B=7, C=1),
            ["New: C.", "No longer there: A.", "B, revenue went from 9 to 7."],
        ),
        ([{"s": "A", "n": 1}] * 2, [{"s": "A", "n": 1}] * 3, ["The result has changed. Rows: 3, against 2."]),
    ],
)
def test_what_moved(before, after, said):
    old, new = (
        [
            Section(each.title, columns=each.columns, rows=list(each.rows))
            for each in result_tables(result, None)
        ]
        for result in (before, after)
    )
    assert what_moved(old, new, Language.EN) == said


def test_only_a_whole_table_of_amounts_is_offered_a_chart():
    months = table("month", **{f"2025-0{n}": n for n in range(1, 7)})
    assert [offered(each, False).kind for each in (months, table("shop", A=1, B=2))] == ["line", "bar"]
    assert [offered(months, True), offered(5, False), offered([{"a": "x"}, {"a": "y"}], False)] == [None] * 3
