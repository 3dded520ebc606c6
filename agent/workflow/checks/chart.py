"""A chart with nothing on it."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    charts = case.execution.charts
    if charts and all(chart.blank for chart in charts):
        cure = "Draw the numbers with .plot(title=...), and leave the figure open."
        yield case.doubt("chart", ("The chart is blank.", "图表是空白的。"), cure)
