"""Runs right solutions through the checks, and counts those that draw a finding. No model is asked.

    python -m benchmarks.answers.false_alarms QUESTIONS.jsonl [QUESTIONS.jsonl ...]

The question files are as for `accuracy`. The solutions, in solutions.jsonl, are model-written, from the
question and the table's columns. A key is the question file's stem and the question's line number, or for
DABench its id. Each solution runs in the sandbox and is graded first, so that only right ones count.
"""

import argparse
import json
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from agent.settings import Settings
from agent.tables.reader import read_dataset
from agent.tables.types import sources_at
from agent.workflow.checks import validate
from agent.workflow.task import Attempt, Task
from benchmarks.answers.accuracy import sandboxes
from benchmarks.answers.questions import Question, load
from sandbox.contract import TableFile
from sandbox.pool import SandboxPool

_SOLUTIONS = Path(__file__).with_name("solutions.jsonl")


def solved(file: Path) -> list[tuple[Question, str]]:
    """Each question in the file that has a stored solution, with its code."""
    codes = {record["key"]: record["code"] for record in _records(_SOLUTIONS)}
    keyed = (
        (f"dabench:{record['id']}" if file.stem == "dabench" else question.key, question)
        for record, question in zip(_records(file), load(file), strict=True)
    )
    return [(question, codes[key]) for key, question in keyed if key in codes]


def _records(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]


def verdict(question: Question, code: str, home: Path, pool: SandboxPool) -> str:
    dataset = read_dataset(sources_at([question.table]), home / "tables")
    files = [TableFile(table.name, table.path) for table in dataset.tables]
    execution = pool.run(question.table.name, files, code).execution
    if execution.result is None or not question.is_right(execution.result.value):
        print(f"not right: {question.key}: {str(execution.failure or execution.result)[:160]}")
        return "not right"
    findings = validate(
        Task(question=question.text, dataset=dataset), Attempt(code=code, execution=execution)
    )
    for finding in findings:
        print(f"{finding.severity}: {question.key} {question.text[:80]!r}: {finding.message}")
    return findings[0].severity if findings else "clean"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("questions", type=Path, nargs="+")
    cases = {file: solved(file) for file in parser.parse_args().questions}
    for file, found in cases.items():
        if not found:
            parser.error(f"{_SOLUTIONS.name} has no solution for a question file named {file.stem!r}")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with closing(sandboxes(Settings.load().model_copy(update={"home": home}))) as pool:
            for file, found in cases.items():
                found.sort(key=lambda case: case[0].table)  # a sandbox starts once for each table
                counts = Counter(verdict(*case, home, pool) for case in found)
                figures = (f"{name}: {counts[name]}" for name in ("clean", "doubt", "fault", "not right"))
                print(f"{file.stem}: {', '.join(figures)}")


if __name__ == "__main__":
    main()
