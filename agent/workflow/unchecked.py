"""A very small model is seldom right where the checks cannot follow it, so such an answer is doubtful."""

import re

from agent.workflow.meaning import Understanding

_SMALL = 3e9  # parameters
_SIZE = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])")  # "llama3.2:1b", "SmolLM2-360M"
_DOUBT = (
    "Abacist cannot check this kind of calculation, and a model this small often gets it wrong. "
    "Read how it was computed before you rely on it.",
    "Abacist 无法核对这类计算，而这么小的模型常常算错。采用之前请先查看计算过程。",
)


def is_small(model: str) -> bool:
    """By the size in its name. In "7B-Instruct-1M" the first is the size, and the second the context."""
    size = _SIZE.search(model.casefold().rpartition("/")[2])
    if size is None:
        return False
    parameters = float(size[1]) * {"b": 1e9, "m": 1e6}[size[2]]
    return 5e7 < parameters < _SMALL


def unchecked_doubts(understanding: Understanding) -> list[str]:
    return [] if understanding.requests else [_DOUBT[understanding.chinese]]
