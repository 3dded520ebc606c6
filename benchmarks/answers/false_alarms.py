"""Runs right solutions through the checks, and counts those that draw a finding. No model is asked.

    python -m benchmarks.answers.false_alarms SOLUTIONS.jsonl TABLES_FOLDER

Each line is a question, as for `accuracy`, with its solution under "code". The code runs in the sandbox.
"""

import argparse
import json
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from agent.analyst import sources_at
from agent.settings import Settings
from agent.tables.reader import read_dataset
from agent.workflow.checks import validate
from agent.workflow.task import Task, Trial
from agent.workflow.understanding import understand
from benchmarks.answers.accuracy import sandboxes
from benchmarks.answers.questions import Question, load
from sandbox.contract import TableFile
from sandbox.pool import SandboxPool


def verdict(question: Question, tables: Path, home: Path, pool: SandboxPool) -> str:
    dataset = read_dataset(sources_at([tables / question.table]), home / "tables")
    files = [TableFile(table.name, table.path) for table in dataset.tables]
    code = question.record["code"]
    execution = pool.run(question.table, files, code).execution
    if execution.result is None or not question.is_right(
        json.dumps(execution.result.value, ensure_ascii=False)
    ):
        print(f"not a right solution: {question.text[:80]!r}: {execution.failure or execution.result}")
        return "not right"
    task = Task(question=question.text, dataset=dataset)
    findings = validate(task, understand(task), Trial(code=code, execution=execution))
    for finding in findings:
        print(f"{finding.severity}: {question.text[:80]!r}: {finding.message}")
    return findings[0].severity if findings else "clean"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("solutions", type=Path)
    parser.add_argument("tables", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with closing(sandboxes(Settings.load().model_copy(update={"home": home}))) as pool:
            counts = Counter(
                verdict(each, arguments.tables, home, pool) for each in load(arguments.solutions)
            )
    print(", ".join(f"{name}: {counts[name]}" for name in ("clean", "doubt", "fault", "not right")))


if __name__ == "__main__":
    main()
