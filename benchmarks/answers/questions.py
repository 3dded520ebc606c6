"""A file of questions, graded by the rule that comes with it.

A line has `table` and `question`, or is a question of InfiAgent-DABench. Beside NAME.jsonl lie the folder
`tables`, and `grade_NAME.py` or else `grade.py`, whose `is_right(case, answer)` grades every system alike.
"""

import inspect
import json
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Question:
    key: str  # the file's stem and the line's number
    table: Path
    text: str
    is_right: Callable[[Any], bool]  # takes the result as parsed JSON


def load(path: Path) -> list[Question]:
    own = path.with_name(f"grade_{path.stem}.py")
    grade = runpy.run_path(str(own if own.exists() else path.with_name("grade.py")))["is_right"]
    takes_text = list(inspect.signature(grade).parameters.values())[1].annotation is str

    def question(number: int, case: dict[str, Any]) -> Question:
        return Question(
            f"{path.stem}:{number}",
            path.parent / "tables" / (case.get("table") or case["file_name"]),
            "\n".join(case[part] for part in ("question", "constraints", "format") if part in case),
            lambda result: grade(case, json.dumps(result, ensure_ascii=False) if takes_text else result),
        )

    lines = path.read_text(encoding="utf-8").splitlines()
    return [question(number, json.loads(line)) for number, line in enumerate(lines, 1) if line.strip()]
