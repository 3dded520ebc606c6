"""Running and checking one attempt, for a whole question or for a part of one."""

import hashlib
from typing import Any

from agent.errors import Cancelled
from agent.report.export.grids import grids
from agent.workflow.checks import validate
from agent.workflow.context import Context
from agent.workflow.task import Task, Trial

_MOST_ROWS = 100_000


def run_trial(context: Context, trial: Trial) -> Trial:
    output = context.run_code(trial.code)
    if output.execution.outcome == "cancelled":
        raise Cancelled

    def keep(content: bytes, suffix: str) -> str:
        name = hashlib.sha256(content).hexdigest()[:16] + suffix
        context.folder.mkdir(parents=True, exist_ok=True)
        (context.folder / name).write_bytes(content)
        return name

    ran = {
        "execution": output.execution,
        "images": [keep(image, ".png") for image in output.images],
        "parquet": keep(output.parquet, ".parquet") if output.parquet else None,
    }
    return trial.model_copy(update=ran)


def check_trial(task: Task, trial: Trial) -> Trial:
    if trial.execution is None:
        return trial
    return trial.model_copy(update={"findings": validate(task, trial)})


def only_warn(trial: Trial) -> Trial:
    """For code that the user wrote or kept: if it gave a result, they get it."""
    if not trial.has_result:
        return trial
    doubts = [finding.model_copy(update={"severity": "doubt"}) for finding in trial.findings]
    return trial.model_copy(update={"findings": doubts})


def whole_result(trial: Trial, context: Context) -> Any:
    """All of a result, past the rows that are shown. None where there is none, or too much, to compare."""
    result = trial.result
    if result is None or not result.truncated:
        return result and result.value
    tables = grids(result.value, context.folder / trial.parquet) if trial.parquet else []
    if not tables or sum(table.count for table in tables) > _MOST_ROWS:
        return None
    return {
        table.title: [dict(zip(table.columns, row, strict=True)) for row in table.rows] for table in tables
    }
