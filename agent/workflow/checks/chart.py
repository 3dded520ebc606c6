"""A chart with nothing on it, or more charts than are kept."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding


def check(case: Case) -> Iterator[CurableFinding]:
    charts = case.execution.charts
    if charts and all(chart.blank for chart in charts):
        cure = "Draw the numbers with .plot(title=...), and leave the figure open."
        yield case.doubt("chart", ("The chart is blank.", "图表是空白的。"), cure)
    if any(warning.message.endswith("charts are kept.") for warning in case.execution.warnings):
        message = (f"Only the first {len(charts)} charts are kept.", f"只保留了前 {len(charts)} 张图表。")
        yield case.doubt("chart", message, "Draw fewer figures, with several panels in each.")
