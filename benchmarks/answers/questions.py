"""Question files and their grading, which is the same for every system.

A line is either {"table", "question"} with a "number", or with "labels" and their rivals in "not_before";
or it is a question of InfiAgent-DABench.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d+)?", re.ASCII)
_MOST_NUMBERS = 4  # an answer cannot be right by listing everything


@dataclass(frozen=True)
class Question:
    table: str
    text: str
    record: dict[str, Any]

    def is_right(self, answer: str) -> bool:
        if "common_answers" in self.record:
            return all(_has_part(answer, name, label) for name, label in self.record["common_answers"])
        if "number" in self.record:
            wanted = self.record["number"]
            return _has_number(
                answer, wanted, 1e-9 if wanted == int(wanted) else max(0.00501, abs(wanted) * 1e-5)
            )
        labels = [label.lower() for label in self.record["labels"]]
        names = sorted(labels + self.record["not_before"], key=len, reverse=True)
        named = re.findall(
            rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, names))})(?![a-z0-9])", answer, re.IGNORECASE
        )
        return list(dict.fromkeys(name.lower() for name in named))[: len(labels)] == labels


def load(path: Path, level: str | None = None) -> list[Question]:
    """Grouped by table, so that a server's prefix cache holds."""
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    questions = [_question(record) for record in records if level is None or record.get("level") == level]
    tables = list(dict.fromkeys(question.table for question in questions))
    return sorted(questions, key=lambda question: tables.index(question.table))


def _question(record: dict[str, Any]) -> Question:
    if "file_name" not in record:
        return Question(record["table"], record["question"], record)
    return Question(
        record["file_name"], "\n".join(record[k] for k in ("question", "constraints", "format")), record
    )


def _has_number(answer: str, wanted: float, tolerance: float) -> bool:
    numbers = [float(text.replace(",", "")) for text in _NUMBER.findall(answer)]
    return len(numbers) <= _MOST_NUMBERS and any(abs(number - wanted) <= tolerance for number in numbers)


def _has_part(answer: str, name: str, label: str) -> bool:
    """Goes by `@name[value]` or a key of that name where the answer has one, and else by the whole answer."""
    tagged = re.search(rf'@{re.escape(name)}\[(.*?)\]|"{re.escape(name)}": ("[^"]*"|\[.*?\]|[^,}}]*)', answer)
    part = (tagged[1] or tagged[2] or "") if tagged else answer
    if not label:
        return not part.strip('[]" \n')
    if _NUMBER.fullmatch(label):
        decimals = max(len(label.partition(".")[2]), 2) if "." in label else 0
        return _has_number(part, float(label), 0.501 * 10**-decimals)
    words, wanted = (" ".join(re.findall(r"[a-z0-9]+", text.lower())) for text in (part, label))
    return words == wanted if tagged else re.search(rf"(?<!not )(?<!non )\b{wanted}\b", words) is not None
