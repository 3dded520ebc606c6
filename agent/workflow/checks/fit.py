"""A linear fit with fewer independent predictors than it was given."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding

_COEFFICIENTS = {"coef_", "params", "pvalues", "summary", "summary2", "conf_int"}


def check(case: Case) -> Iterator[CurableFinding]:
    for fit in case.anomalies("lost_predictor"):
        message = (
            f"The fit ignored {fit.count} of its {fit.total} predictors: their scales differ too much.",
            f"各自变量的量级相差太大，拟合忽略了 {fit.total} 个自变量中的 {fit.count} 个。",
        )
        yield case.doubt("fit", message, "Divide each predictor by its standard deviation before fitting.")
    # Predictions are sound all the same.
    if case.anomalies("collinear") and case.program.words & _COEFFICIENTS:
        message = (
            "Some predictors of the fit follow from the others, so their coefficients are arbitrary.",
            "有的自变量可以由其他自变量推出，因此它们的系数没有确定的含义。",
        )
        cure = "Keep only predictors that vary on their own, and make dummies with drop_first=True."
        yield case.doubt("fit", message, cure)
