"""A chart that was asked for and is missing, or one with nothing on it."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding

_CURE = "Draw the numbers with .plot(title=...), and leave the figure open."


def check(case: Case) -> Iterator[CurableFinding]:
    charts = case.execution.charts
    if charts and all(chart.blank for chart in charts):
        yield case.doubt("chart", ("The chart is blank.", "图表是空白的。"), _CURE)
    elif not charts and case.understanding.chart == "asked":
        yield case.doubt(
            "chart", ("A chart was asked for, but none was drawn.", "问题要求图表，但没有画出。"), _CURE
        )
