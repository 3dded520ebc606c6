"""Counts the right sentences that the figure check refuses, and the wrong ones that it lets through.

    python -m benchmarks.prose.score [SENTENCES.toml ...]

No model is asked. With no argument, every set in this folder is scored.
"""

import json
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from agent.report.excerpt import LONG, excerpt
from agent.report.figures import FigureCheck, take_workings
from agent.report.text import plain

SETS = sorted(Path(__file__).parent.glob("*.toml"))


@dataclass
class Score:
    right: int = 0
    wrong: int = 0
    refused: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)


def score(path: Path) -> Score:
    found = Score()
    for case in tomllib.loads(path.read_text(encoding="utf-8"))["case"]:
        seen = excerpt(json.loads(case["result"]), False, None, LONG)
        check = FigureCheck(seen, [case["question"], *case.get("notes", [])], case.get("code", ""))
        for sentence in case["right"]:
            found.right += 1
            if objection := _objection(check, sentence):
                found.refused.append(f"{sentence} [{objection}]")
        for sentence in case.get("wrong", []):
            found.wrong += 1
            if not _objection(check, sentence):
                found.missed.append(sentence)
    return found


def _objection(check: FigureCheck, sentence: str) -> str | None:
    text, workings = take_workings(sentence)
    return check.check(plain(text), workings).objection


def main() -> None:
    for path in [*map(Path, sys.argv[1:])] or SETS:
        found = score(path)
        print(f"{path.name}: refused {len(found.refused)} of {found.right} right sentences,", end=" ")
        print(f"stopped {found.wrong - len(found.missed)} of {found.wrong} wrong ones")
        for heading, lines in (("refused", found.refused), ("missed", found.missed)):
            for line in lines:
                print(f"  {heading}: {line}")


if __name__ == "__main__":
    main()
