import pytest

from agent.report.results import sections
from agent.ui.chat.attempts import diff
from agent.ui.chat.results import table_frame


def column(name, values):
    frame, config = table_frame(sections([{name: value} for value in values])[0])
    [(key, settings)] = config.items()
    return frame[key].tolist(), settings["type_config"].get("format")


@pytest.mark.parametrize(
    ("name", "values", "pattern"),
    [
        ("revenue", [1234.5, 7], "%,.2f"),
        ("orders", [12000, 3], "%,.0f"),
        ("year", [2024, 2025], "%d"),
        ("customer_id", [100234, 100235], "%d"),
        ("rate", [0.00031, 0.5], "%,.5f"),
        ("p", [1e-12, 3e-9], "%.3e"),
    ],
)
def test_numbers_stay_sortable_and_get_a_fitting_format(name, values, pattern):
    assert column(name, values) == (values, pattern)


def test_a_number_that_a_browser_would_round_is_shown_as_text():
    assert column("card", [9007199254740993]) == (["9007199254740993"], None)


def test_named_values_of_different_kinds_keep_their_own_formats():
    frame, _ = table_frame(sections({"stats": {"year": 2024, "mean": 1234.5, "count": 12000}})[0])
    assert frame.iloc[:, 1].tolist() == ["2024", "1,234.50", "12,000"]


def test_a_diff_keeps_every_line():
    assert diff("a\nb\nc", "a\nx\nc") == " a\n-b\n+x\n c"
    assert diff("a", "a") == " a"
