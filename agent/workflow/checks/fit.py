"""A fit that did not converge, or has fewer independent predictors than it was given."""

from collections.abc import Iterator

from agent.messages import Message
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding

_COEFFICIENTS = {"coef_", "params", "pvalues", "summary", "summary2", "conf_int"}


def check(case: Case) -> Iterator[CurableFinding]:
    for fit in case.anomalies("lost_predictor"):
        message = Message("check.lost_predictor", count=fit.count, total=fit.total)
        yield case.doubt("fit", message, "Divide each predictor by its standard deviation before fitting.")
    if any(warning.type == "ConvergenceWarning" for warning in case.execution.warnings):
        yield case.doubt(
            "fit", Message("check.not_converged"), "Scale the predictors, or fit a simpler model."
        )
    # Predictions are sound all the same.
    if case.anomalies("collinear") and case.program.words & _COEFFICIENTS:
        message = Message("check.collinear")
        cure = "Keep only predictors that vary on their own, and make dummies with drop_first=True."
        yield case.doubt("fit", message, cure)
