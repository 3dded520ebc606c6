"""How it was computed names a test or a fit, its rows, and the library's warnings."""

import numpy as np
import pandas as pd

CODE = """
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.proportion import proportions_ztest
fit = smf.ols('y ~ x', df).fit()
het_breuschpagan(fit.resid, fit.model.exog)
stats.ttest_ind(df.y[df.won], df.y[~df.won], nan_policy='omit')
stats.chi2_contingency(pd.crosstab(df.won, df.x > 9))
proportions_ztest([5, 9], [100, 120])
LogisticRegression(max_iter=1).fit(df[['x']], df.won)
result = fit.params['x']
"""


def test_each_method_is_named_with_its_rows_and_warnings(analyst):
    x = np.arange(40)
    frame = pd.DataFrame({"x": x, "y": np.where(x < 3, np.nan, x * 2 + x % 7), "won": x % 2 == 0})
    method = [line.text for line in analyst.execute(CODE, frame).method]
    assert [
        line.removeprefix("Statistical method: ") for line in method if line.startswith("Statistical")
    ] == [
        "OLS; rows used: 37; left out for missing values: 3",
        "ttest_ind; rows used: 18 / 19; left out for missing values: 3",
        "chi2_contingency; rows used: 40",
        "proportions_ztest; rows used: 100 / 120",
        "LogisticRegression; rows used: 40",
    ]
    assert any(line.startswith("The library warned") and "converge" in line for line in method)
