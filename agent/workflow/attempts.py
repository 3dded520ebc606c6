"""Running and checking one attempt, for a whole question or for a part of one."""

import hashlib
import json
from typing import Any

from agent.errors import Cancelled
from agent.report.charts import pictures
from agent.report.export.result_tables import result_tables
from agent.workflow.checks import validate
from agent.workflow.context import Context
from agent.workflow.params import mentions, replaced_values
from agent.workflow.task import Attempt, Task
from sandbox.contract import Chart, DescribedChart
from sandbox.functions import version_of

_MOST_ROWS = 100_000


def run_attempt(context: Context, attempt: Attempt) -> Attempt:
    output = context.run_code(attempt.code)
    if output.execution.outcome == "cancelled":
        raise Cancelled

    def keep(content: bytes, suffix: str) -> str:
        name = hashlib.sha256(content).hexdigest()[:16] + suffix
        context.folder.mkdir(parents=True, exist_ok=True)
        (context.folder / name).write_bytes(content)
        return name

    def picture(chart: Chart, content: bytes) -> str:
        if not chart.described:
            return keep(content, ".png")
        described, language = DescribedChart.model_validate_json(content), context.asked.language
        old = replaced_values(context.asked, attempt.model_copy(update={"execution": output.execution}))
        described.title = "" if mentions(described.title, old, language) else described.title
        return pictures.store(described, context.folder, language)

    if sources := output.function_sources:
        context.folder.mkdir(parents=True, exist_ok=True)
        (context.folder / f"functions-{version_of(sources)}.json").write_text(json.dumps(sources))
    ran = {
        "functions_version": version_of(sources) if sources else "",
        "execution": output.execution,
        "images": list(map(picture, output.execution.charts, output.images)),
        "parquet": keep(output.parquet, ".parquet") if output.parquet else None,
    }
    return attempt.model_copy(update=ran)


def check_attempt(task: Task, attempt: Attempt, *, every_check: bool = True) -> Attempt:
    if attempt.execution is None:
        return attempt
    return attempt.model_copy(update={"findings": validate(task, attempt, every_check=every_check)})


def only_warn(attempt: Attempt) -> Attempt:
    """For code that the user wrote or kept: if it gave a result, they get it."""
    if not attempt.has_result:
        return attempt
    doubts = [finding.model_copy(update={"severity": "doubt"}) for finding in attempt.findings]
    return attempt.model_copy(update={"findings": doubts})


def whole_result(attempt: Attempt, context: Context) -> Any:
    """All of a result, past the rows that are shown. None where there is none, or too much, to compare."""
    result = attempt.result
    if result is None or not result.truncated:
        return result and result.value
    tables = result_tables(result.value, context.folder / attempt.parquet) if attempt.parquet else []
    if not tables or sum(table.count for table in tables) > _MOST_ROWS:
        return None
    return {
        table.title: [dict(zip(table.columns, row, strict=True)) for row in table.rows] for table in tables
    }
