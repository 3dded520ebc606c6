from datetime import date

import pytest

from agent.tables.periods import Period, Span
from agent.tables.types import Column


def span(first, last, distinct):
    return Span.of(Column(name="day", type="date", missing=0, distinct=distinct, minimum=first, maximum=last))


@pytest.mark.parametrize(
    ("unit", "label", "end"),
    [("month", "2024-02", "2024-02-29"), ("quarter", "2024Q1", "2024-03-31"), ("year", "2024", "2024-12-31")],
)
def test_the_period_around_a_day(unit, label, end):
    period = Period.around(date(2024, 2, 10), unit)
    assert (period.label, period.end.isoformat()) == (label, end)


@pytest.mark.parametrize(("unit", "label"), [("month", "2024-10"), ("quarter", "2024Q3"), ("year", "2023")])
def test_a_partial_period_is_not_the_latest_complete_one(unit, label):
    assert span("2023-01-01", "2024-11-10", 680).latest_complete(unit).label == label


def test_one_row_a_month_covers_its_month():
    assert span("2024-01-01", "2024-12-01", 12).latest_complete("month").label == "2024-12"


def test_a_short_span_has_no_complete_year():
    assert span("2024-03-01", "2024-05-31", 92).latest_complete("year") is None


def test_a_placeholder_date_gives_no_span():
    assert span("2024-01-01", "9999-12-31", 50) is None
