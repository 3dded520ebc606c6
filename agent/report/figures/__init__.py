"""Traces the figures in prose to their sources, by digits and spelling. No word is read for its meaning."""

from agent.report.figures.trace import FigureCheck, SentenceCheck, untraced
from agent.report.figures.workings import take_workings

__all__ = ["FigureCheck", "SentenceCheck", "take_workings", "untraced"]
