"""A chart with nothing on it, or more charts than are kept."""

from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    charts = case.execution.charts
    if charts and all(chart.blank for chart in charts):
        cure = "Draw the numbers with .plot(title=...), and leave the figure open."
        yield case.doubt("chart", Message("check.blank_chart"), cure)
    if any(warning.message.endswith("charts are kept.") for warning in case.execution.warnings):
        message = Message("check.too_many_charts", count=len(charts))
        yield case.doubt("chart", message, "Draw fewer figures, with several panels in each.")
