"""Code that did not finish: the failing line, and what would cure it."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz, process, utils
from sqlglot import exp

from agent.messages import Message, clipped
from agent.types import Redactable
from agent.workflow.checks import cures
from agent.workflow.checks.case import Case, listed
from agent.workflow.explain.sql import Sql
from agent.workflow.task import CurableFinding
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
_FROM_SQL = re.compile(
    r"(Binder|Catalog|Parser|Conversion|Invalid Input|Out of Range|Not implemented) Error: "
)


def check(case: Case) -> Iterator[CurableFinding]:
    outcome = case.execution.outcome
    failure = case.execution.failure or Failure(type=outcome, message=outcome.replace("_", " "))
    queries = case.program.queries if _FROM_SQL.match(failure.message) else []
    # DuckDB goes on to list every signature, or to quote the query.
    said = failure.message.partition("\n")[0] if queries else failure.message
    error = f"{failure.type}: {clipped(' '.join(said.split()), 200)}"
    if outcome != "error":
        message = Message("check.stopped", reason=failure.message)
        yield case.fault("execution", message, _CAPS.get(outcome, ""))
        return

    lines = case.program.code.splitlines()
    number = failure.line or 0
    line = clipped(lines[number - 1].strip(), 160) if 0 < number <= len(lines) else ""
    place = f"`{line}`" if line else "An earlier attempt"
    known = (
        cure
        for pattern, cure in (cures.SQL if queries else cures.PYTHON).items()
        if re.search(pattern, error)
    )
    if queries:
        place, advice = "The query", _missing_in_sql(case, queries[-1], said)
    else:
        advice = _missing_name(case, failure)
    advice = advice or next(known, "Do it another way.")
    # Code can raise an exception of its own making, so even the type could carry a value from the data.
    # A query may have been built from the data, so advice on it is private only if the code spells it out.
    is_safe = not queries or queries[-1].text in case.program.strings
    private = f"{place} fails.\n{advice if is_safe else 'Write the query as one plain string.'}"
    cure = Redactable(text=f"{place} fails with {error}\n{advice}", private=private)
    message = (
        Message("check.failed_at", line=number, error=error) if line else Message("check.failed", error=error)
    )
    if failure.type == "KeyError":
        message = Message("check.unknown_name", failure=message)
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
        if places := case.columns_named(name):
            if places[0][0] is not tables[0]:
                return f"Column {name!r} is in tables[{places[0][0].name!r}]: merge that table first."
            return f"Take {name!r} from the table itself; after groupby it is the index."
        if closest := _closest(case, name, 75 if failure.type == "AttributeError" else 0):
            return f"The closest columns to {name!r} are {listed(closest)}."
    return ""


def _missing_in_sql(case: Case, query: Sql, error: str) -> str:
    tables = case.task.dataset.tables
    if "Table with name" in error or "tables[" in query.text:
        names = _quoted(["df", *(table.name for table in tables[1:])])
        return f"After FROM, write one of {clipped(names, 400)}."
    outside_quotes = re.sub(r"""'[^']*'|"[^"]*"|`[^`]*`""", "", query.text).lower()
    if bare := [
        n
        for n in case.program.known
        if not n.isidentifier() and n.lower() in outside_quotes and not n.isdigit()
    ]:
        return f"Write these names in double quotes: {_quoted(bare[:5])}."
    found = re.search(r'(?:Referenced column|column named) "(.+?)"(?: not found|$)', error)
    if found is None or (name := found[1]) not in query.text:
        return ""
    if places := [
        table for table in tables if name.lower() in (column.name.lower() for column in table.columns)
    ]:
        if places[0] in case.program.tables:
            return f'Select "{name}" in the inner query too, or take it from the table that has it.'
        return f'Column "{name}" is in table "{places[0].name}": join that table.'
    operands = [
        operand
        for node in query.nodes
        if isinstance(node, exp.EQ | exp.NEQ | exp.In | exp.Like | exp.ILike) and query.column_of(node.this)
        for operand in (node.expression, *node.expressions)
    ]
    if not _closest(case, name, 90) and any(isinstance(o, exp.Column) and o.name == name for o in operands):
        return f"Write text in single quotes: '{name}'."
    return f'The closest columns to "{name}" are {_quoted(_closest(case, name))}.'


def _closest(case: Case, name: str, cutoff: int = 0) -> list[str]:
    """By spelling alone. A clear winner stands alone."""
    found = process.extract(
        name,
        list(case.program.known),
        scorer=fuzz.WRatio,
        processor=utils.default_process,
        limit=3,
        score_cutoff=cutoff,
    )
    return [clipped(column, 120) for column, score, _ in found if score > found[0][1] - 15]


def _quoted(names: list[str]) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)
