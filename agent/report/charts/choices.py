"""The chart that a table is offered, and the forms that the user chooses."""

from pathlib import Path

from pydantic import JsonValue, ValidationError

from agent.errors import InputError
from agent.report.charts.pictures import description_of
from agent.report.charts.vega import is_time
from agent.report.results import sections
from sandbox.contract import ChartForm, DescribedChart

_MOST_BARS = 40


def offered(result: JsonValue, truncated: bool) -> DescribedChart | None:
    """For one whole table of amounts, whose rows have one or two labels."""
    table, *others = sections(result)
    if others or truncated or len(table.rows) < 2 or table.is_named_values:
        return None
    columns = {name: [row[at] for row in table.rows] for at, name in enumerate(table.columns)}
    amounts = [name for at, name in enumerate(table.columns) if at and table.is_measure(at)]
    labels = sorted((name for name in columns if name not in amounts), key=lambda n: not is_time(columns[n]))
    if not amounts or len(labels) > 2:
        return None
    is_run = is_time(columns[labels[0]]) or table.is_numeric(table.columns.index(labels[0]))
    if not is_run and len(table.rows) > _MOST_BARS:
        return None
    form = {"kind": "line" if is_run and len(table.rows) > 4 else "bar", "x": labels[0], "y": amounts[:1]}
    try:
        return DescribedChart.model_validate(form | {"color": [*labels, None][1], "columns": columns})
    except ValidationError:
        return None


def chart_at(pictures: list[Path], place: int, result: JsonValue, truncated: bool) -> DescribedChart | None:
    """The one that can be redrawn at that place: the code's, or the offered one where it drew none."""
    if place < len(pictures):
        return description_of(pictures[place])
    return None if pictures or place else offered(result, truncated)


def reformed(chart: DescribedChart, form: ChartForm) -> DescribedChart:
    """The code's title stays only while the chart shows the same figures."""
    is_same = {chart.x, *chart.y, chart.color} == {form.x, *form.y, form.color}
    try:
        return DescribedChart.model_validate(
            dict(chart) | dict(form) | {"title": chart.title if is_same else ""}
        )
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
