"""Holds each sentence of the prose against the result, the question and the notes.

This shows that a figure came from the code. It does not show that the code is right.
"""

from agent.report.figures.currency import without_invented_currency
from agent.report.figures.trace import FigureCheck, Verdict

__all__ = ["FigureCheck", "Verdict", "without_invented_currency"]
