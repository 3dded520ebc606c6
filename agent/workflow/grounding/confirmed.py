"""Chooses the confirmed answers that are like a question, by spelling, and tells which were drawn on."""

import ast
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agent.messages import clipped
from agent.types import Privacy
from agent.workflow.explain.syntax import Program
from agent.workflow.task import Attempt, Example, Task

_MOST_SHOWN = 3
_LEAST_LIKENESS = 0.12
_SHARE_OF_THE_BEST = 0.6
_RECURRING = 0.6


def most_alike(question: str, examples: Sequence[Example]) -> list[Example]:
    """A piece that few of the questions hold, as a firm's own term is, counts for most."""
    pieces = [_pieces(each) for each in (question, *(example.question for example in examples))]
    counts = Counter(piece for each in pieces[1:] for piece in each)

    def weight(shared: set[str]) -> float:
        return sum(math.log(1 + len(examples) / max(counts[piece], 1)) ** 2 for piece in shared)

    scores = [
        weight(own & pieces[0]) / (math.sqrt(weight(own) * weight(pieces[0])) or 1) for own in pieces[1:]
    ]
    least = max(_LEAST_LIKENESS, _SHARE_OF_THE_BEST * max(scores, default=0))
    ranked = sorted(zip(scores, examples, strict=True), key=lambda pair: -pair[0])
    return [example for score, example in ranked if score >= least][:_MOST_SHOWN]


def _pieces(text: str) -> set[str]:
    """Runs of letters within words: three, or two in scripts where a letter is a word."""
    pieces = set()
    for word in re.findall(r"[^\W_]+", text.casefold()):
        size, padded = (2, word) if max(word) >= "\u2e80" else (3, f" {word} ")
        pieces |= {padded[at : at + size] for at in range(max(len(padded) - size + 1, 1))}
    return pieces


@dataclass(frozen=True)
class ExamplePart:
    example: Example

    def render(self, privacy: Privacy) -> str:
        if not (code := self.example.code.render(privacy)):
            return ""
        lines = [
            f"The user confirmed this answer to “{clipped(self.example.question, 600)}”:",
            f"```python\n{code}\n```",
        ]
        lines += [f"Its {old} is {new} here." for old, new in self.example.tables.items()]
        return "\n".join(lines)


def drawn_on(task: Task, attempt: Attempt) -> list[Example]:
    """Those whose columns, values and numbers mostly recur in the code."""
    own = set(re.findall(r"\w+", attempt.code.casefold()))
    shown = [each for each in task.examples if each.code.private or not attempt.blind]
    marks = [(each, _marks(Program(each.code.text, task.dataset))) for each in shown]
    return [each for each, words in marks if len(words & own) >= _RECURRING * len(words) > 0]


def _marks(program: Program) -> set[str]:
    compared = (part for node in program.nodes if isinstance(node, ast.Compare) for part in ast.walk(node))
    values = [str(part.value) for part in compared if isinstance(part, ast.Constant)]
    return set(re.findall(r"\w+", " ".join([*program.columns, *values]).casefold()))
