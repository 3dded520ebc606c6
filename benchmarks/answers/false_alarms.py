"""Runs right solutions through the checks, and counts those that draw a finding. No model is asked.

    python -m benchmarks.answers.false_alarms QUESTIONS.jsonl [QUESTIONS.jsonl ...] TABLES_FOLDER

The question files are as for `accuracy`. The solutions, in solutions.jsonl, are model-written, in varied
styles and without sight of the checks. A key is the question file's stem and the question's id, or else its
line number. Each solution runs in the sandbox and is graded first, so that only right ones count.
"""

import argparse
import json
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from agent.workflow.understanding import understand

from agent.analyst import sources_at
from agent.settings import Settings
from agent.tables.reader import read_dataset
from agent.workflow.checks import validate
from agent.workflow.task import Task, Trial
from benchmarks.answers.accuracy import sandboxes
from benchmarks.answers.questions import Question, load
from sandbox.contract import TableFile
from sandbox.pool import SandboxPool

_SOLUTIONS = Path(__file__).with_name("solutions.jsonl")


def solved(file: Path) -> list[tuple[str, Question, str]]:
    """The key, question and code of each question in the file that has a stored solution."""
    codes = {record["key"]: record["code"] for _, record in _numbered(_SOLUTIONS)}
    keyed = ((question.key, question) for question in load(file))
    return [(key, question, codes[key]) for key, question in keyed if key in codes]


def _numbered(file: Path) -> list[tuple[int, dict[str, Any]]]:
    lines = file.read_text(encoding="utf-8").splitlines()
    return [(number, json.loads(line)) for number, line in enumerate(lines, 1) if line.strip()]


def verdict(key: str, question: Question, code: str, tables: Path, home: Path, pool: SandboxPool) -> str:
    dataset = read_dataset(sources_at([tables / question.table]), home / "tables")
    files = [TableFile(table.name, table.path) for table in dataset.tables]
    execution = pool.run(question.table, files, code).execution
    if execution.result is None or not question.is_right(
        json.dumps(execution.result.value, ensure_ascii=False)
    ):
        print(f"not a right solution: {key} {question.text[:80]!r}: {execution.failure or execution.result}")
        return "not right"
    task = Task(question=question.text, dataset=dataset)
    findings = validate(task, understand(task), Trial(code=code, execution=execution))
    for finding in findings:
        print(f"{finding.severity}: {key} {question.text[:80]!r}: {finding.message}")
    return findings[0].severity if findings else "clean"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("questions", type=Path, nargs="+")
    parser.add_argument("tables", type=Path)
    arguments = parser.parse_args()
    cases = {file: solved(file) for file in arguments.questions}
    for file, found in cases.items():
        if not found:
            parser.error(f"{_SOLUTIONS.name} has no solution for a question file named {file.stem!r}")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with closing(sandboxes(Settings.load().model_copy(update={"home": home}))) as pool:
            for file, found in cases.items():
                counts = Counter(verdict(*case, arguments.tables, home, pool) for case in found)
                figures = (f"{name}: {counts[name]}" for name in ("clean", "doubt", "fault", "not right"))
                print(f"{file.stem}: {', '.join(figures)}")


if __name__ == "__main__":
    main()
