"""Code that did not finish: the failing line, and what would cure it."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz, process, utils

from agent.records import Worded
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding
from agent.workflow.wording import clipped, listed
from sandbox.contract import Failure

_CAPS = {
    "timed_out": "Use whole-column operations or sql() in place of loops, so that it ends quickly.",
    "out_of_memory": "Filter and aggregate with sql(), and bring only the small result into pandas.",
    "too_many_processes": "Work in one process, with n_jobs=1.",
    "scratch_full": "Keep the work in memory, without writing files.",
    "too_much_output": "Set `result` to the answer, and print nothing.",
    "result_too_large": "Aggregate, so that `result` is a small table.",
    "exited": "Let the code run to its end, and set `result`.",
    "crashed": "Use plain pandas operations.",
}
# Matched against "Type: message". The cure is our own text, so it is safe at every privacy level.
_CURES = {
    r"FileNotFoundError|URLError|PermissionError": "The data is already in `df`: start from `df`.",
    r"ModuleNotFound": "Use only pandas, numpy, scipy, statsmodels, sklearn, matplotlib and seaborn.",
    r"name 'stats' is not|name 'scipy' is not": "Begin with: import scipy; from scipy import stats",
    r"NameError": "Import or define every name before using it. The data is in `df`.",
    r"SyntaxError|IndentationError": "Write short, complete Python statements.",
    r"attribute 'append'": "Combine tables with pd.concat([a, b]).",
    r"attribute 'applymap'": "Use DataFrame.map.",
    r"attribute 'iteritems'": "Use .items().",
    r"fillna.*'method'": "Use .ffill() or .bfill().",
    r"infer_datetime_format|invalid error value": "Call it with the column alone, or with errors='coerce'.",
    r"np\.NaN|attribute 'NaN'": "Write np.nan.",
    r"attribute 'trapz'": "Use np.trapezoid.",
    r"[Ff]requency|no longer supported|for Period": (
        "resample takes 'ME', 'QE', 'YE', 'h' or 'min'; to_period takes 'M', 'Q' or 'Y'."
    ),
    r"Only valid with DatetimeIndex": "Group by the date column's .dt.to_period('M').",
    r"ChainedAssignment": "Assign in one step: df['a'] = df['a'].fillna(0), or df.loc[mask, 'a'] = value.",
    r"Invalid value .* for dtype": "Convert the column with .astype(float) before storing in it.",
    r"truth value of a|Cannot perform 'r?(and|or)_'": "Combine tests as (a) & (b), each in brackets.",
    r"only use \.dt accessor": "Convert the column with pd.to_datetime first.",
    r"only use \.str accessor": "That column is not text: use it as it is.",
    r"non-finite values|NaN to integer|contains NaN": "Drop missing values first, with .dropna().",
    r"could not convert string|reduction|agg function failed|dtype 'str'|Could not convert": (
        "Calculate on numbers only. Turn text into numbers with pd.to_numeric(column, errors='coerce')."
    ),
    r"Invalid comparison": "Compare dates with text such as '2020-01-31', or use .dt.year and .dt.month.",
    r"KeyError: -?\d+$": "Take an item by position with .iloc[0].",
    r"empty sequence|out-of-bounds|out of bounds|division by zero": (
        "Filter only on what the question names, with values spelt as in the table."
    ),
    r"'(numpy\.\w+|float|int|str)' object|invalid index to scalar": (
        "That is already a single value: assign it to `result` as it is."
    ),
    r"Binder|Catalog|Parser": "In sql(), put names in double quotes and text in single quotes.",
}


def check(case: Case) -> Iterator[CurableFinding]:
    outcome = case.execution.outcome
    failure = case.execution.failure or Failure(type=outcome, message=outcome.replace("_", " "))
    error = f"{failure.type}: {clipped(' '.join(failure.message.split()), 200)}"
    if outcome != "error":
        message = (f"The code was stopped. {failure.message}", f"代码被终止。{failure.message}")
        yield case.fault("execution", message, _CAPS.get(outcome, ""))
        return

    lines = case.program.code.splitlines()
    number = failure.line or 0
    line = clipped(lines[number - 1].strip(), 160) if 0 < number <= len(lines) else ""
    place = f"`{line}`" if line else "An earlier attempt"
    known = (cure for pattern, cure in _CURES.items() if re.search(pattern, error))
    advice = _missing_name(case, failure) or next(known, "Do it another way.")
    # Code can raise an exception of its own making, so even the type could carry a value from the data.
    cure = Worded(text=f"{place} fails with {error}\n{advice}", private=f"{place} fails.\n{advice}")
    where = (f" at line {failure.line}", f"在第 {failure.line} 行") if line else ("", "")
    message = (f"The code failed{where[0]}: {error}", f"代码{where[1]}出错：{error}")
    if failure.type == "KeyError":
        message = (
            f"{message[0]} (it looked for a name that was not there)",
            f"{message[1]}（找不到这个名称）",
        )
    yield case.fault("execution", message, cure)


def _missing_name(case: Case, failure: Failure) -> str:
    """Advice for a column or table that does not exist. It names only what the code itself spelt out."""
    if failure.type not in ("KeyError", "AttributeError") or (
        failure.type == "AttributeError" and "'DataFrame'" not in failure.message
    ):
        return ""
    names = re.findall(r"'([^']+)'", failure.message) or [failure.message.rpartition(": ")[2]]
    for name in (name for name in names if name in case.program.words):
        tables = case.task.dataset.tables
        if f"tables[{name!r}]" in case.program.code.replace('"', "'"):
            return f"The tables are {clipped(listed(table.name for table in tables), 400)}."
        if homes := case.homes(name):
            if homes[0][0] is not tables[0]:
                return f"Column {name!r} is in tables[{homes[0][0].name!r}]: merge that table first."
            return f"Take {name!r} from the table itself; after groupby it is the index."
        nearest = process.extractOne(
            name,
            list(case.program.known),
            scorer=fuzz.WRatio,
            processor=utils.default_process,
            score_cutoff=75,
        )
        if nearest:
            return f"The column is called {clipped(nearest[0], 120)!r}."
        if failure.type == "KeyError":
            return "Use only the columns listed above."
    return ""
