"""Ask the model for code, and decide which attempt to keep."""

import ast
import re
import textwrap
from dataclasses import dataclass

from agent.models.types import ContextOverflow, Reply
from agent.records import Privacy, Worded
from agent.workflow.gateway import Gateway, Parts
from agent.workflow.schema import BUDGET, Schema
from agent.workflow.task import CurableFinding, Task, Trial, Turn
from agent.workflow.understanding import Understanding
from agent.workflow.wording import clipped

__all__ = ["Schema", "choose", "settled", "write_code"]

_FENCED = re.compile(r"^[ \t]*```[ \t]*(\w*)[^\n]*\n(.*?)(^[ \t]*```|```\s*\Z|\Z)", re.DOTALL | re.MULTILINE)
_PYTHON = ("python", "python3", "py", "")
_LOCAL_BUDGET = 1500
_LOCAL_MAX_TOKENS = 1500


@dataclass(frozen=True)
class _Earlier:
    turn: Turn

    def render(self, privacy: Privacy) -> str:
        lines = [f"Earlier question: {self.turn.question}"]
        if code := self.turn.code.render(privacy):
            lines.append(f"```python\n{code}\n```")
        if result := self.turn.result.render(privacy):
            lines.append(f"It gave: {result}")
        return "\n".join([*lines, "Its variables are gone: start again from the tables."])


def write_code(gateway: Gateway, task: Task, understanding: Understanding, trials: list[Trial]) -> Trial:
    """Asks afresh each time: shown its old code, a small model copies it, mistake and all."""
    budget = _LOCAL_BUDGET if gateway.model.profile.small else BUDGET
    try:
        reply = _ask(gateway, task, understanding, trials, budget)
    except ContextOverflow:
        shorter = task.model_copy(update={"history": task.history[-1:]})
        reply = _ask(gateway, shorter, understanding, trials, budget // 4)

    code, closed = extract_code(reply.text)
    if reply.cut_off and not closed:
        return _refused(code, "cut_off", "The model's reply was cut off.", "Keep the code short.")
    if not code:
        said = clipped(" ".join(reply.text.split()), 300)
        message = f"The model wrote no code. It said: {said}" if said else "The model's reply was empty."
        return _refused(
            "", "no_code", message, "If the columns can answer, reply with one Python code block."
        )
    if any(trial.execution and _canonical(trial.code) == _canonical(code) for trial in trials):
        message = "The model wrote the same code again, so it was not run."
        return _refused(code, "repeated", message, "Work in small steps, one to a line.")
    return Trial(code=code)


def choose(trials: list[Trial]) -> int | None:
    """The usable attempt with the fewest doubts; the earliest on a tie."""
    usable = [index for index, trial in enumerate(trials) if trial.usable]
    return min(usable, key=lambda index: len(trials[index].findings), default=None)


def settled(trials: list[Trial]) -> bool:
    """Whether another attempt is pointless: no doubt has a cure, or the model stands by its answer."""
    best = choose(trials)
    if best is None:
        return False
    if not any(finding.cure.text for finding in trials[best].findings):
        return True
    return any(finding.check == "repeated" for finding in trials[-1].findings) and (
        _canonical(trials[-1].code) == _canonical(trials[best].code)
    )


def extract_code(text: str) -> tuple[str, bool]:
    """The reply's code, and whether its block was closed."""
    blocks = [block for block in _FENCED.finditer(text) if block[1].lower() in _PYTHON and block[2].strip()]
    if not blocks:
        return (text.strip() if _is_program(text.strip()) else ""), False
    labelled = [block for block in blocks if block[1]] or blocks[:1]
    code = "\n".join(textwrap.dedent(block[2]).strip() for block in labelled)
    return code, bool(labelled[-1][3])


def _ask(
    gateway: Gateway, task: Task, understanding: Understanding, trials: list[Trial], budget: int
) -> Reply:
    local = gateway.model.profile.small
    cures = {finding.cure.text: finding.cure for trial in trials for finding in trial.findings}
    given = {hint.text for hint in understanding.hints}
    parts: dict[str, Parts] = {
        "schema": Schema(task, understanding, budget, terse=local),
        "definitions": [Worded.public(line) for line in task.definitions],
        "history": [_Earlier(turn) for turn in task.history if understanding.follows or not local],
        "question": Worded.public(task.question),
        "guidance": [Worded.public(line) for line in task.guidance],
        "briefing": task.briefing,
        "hints": understanding.hints,
        "cures": [cure for text, cure in cures.items() if text not in given],
    }
    if not local:
        return gateway.ask("code", parts)
    return gateway.ask("code", parts, max_tokens=_LOCAL_MAX_TOKENS, temperature=min(0.3 * len(trials), 0.8))


def _is_program(text: str) -> bool:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return any(isinstance(node, ast.Assign | ast.Call) for node in ast.walk(tree))


def _canonical(code: str) -> str:
    """The code without its comments and layout."""
    try:
        return ast.dump(ast.parse(code))
    except (SyntaxError, ValueError, RecursionError):
        return code


def _refused(code: str, check: str, message: str, cure: str) -> Trial:
    finding = CurableFinding(check=check, severity="fault", message=message, cure=Worded.public(cure))
    return Trial(code=code, findings=[finding])
