"""The state from which an answer's code runs again, with no model to write it."""

from typing import Any

from pydantic import BaseModel

from agent.store.run_record import RunRecord
from agent.workflow.state import Options, PartAnswer, Plan, State
from agent.workflow.task import Attempt


def user_code_state(code: str, options: Options, **more: Any) -> State:
    """The state that runs the user's code once, as it is."""
    once = options.model_copy(update={"effort": "quick", "max_attempts": 1, "review": False})
    return State(options=once, attempts=[Attempt(code=code)], user_code=True, **more)


class Investigation(BaseModel):
    """What a rerun keeps of one. Part of the stored format."""

    assumptions: list[str] = []
    parts: dict[str, PartAnswer] = {}

    @classmethod
    def of(cls, run: RunRecord) -> "Investigation":
        parts = {part.question: PartAnswer(code=part.code, charts=part.charts) for part in run.parts}
        return cls(assumptions=run.planned, parts=parts)

    def state(self, code: str, options: Options, **more: Any) -> State:
        plan = Plan(assumptions=self.assumptions, parts=list(self.parts))
        state = user_code_state(code, options, plan=plan, parts=self.parts, **more)
        state.options.cross_check = False
        return state


def neutral_code(run: RunRecord) -> str:
    """What was ruled out on this data may be the cause on the next, so each finding goes by its question."""
    code = run.answer.code
    for part in run.parts:
        code = code.replace(f"[{part.title!r}] = result", f"[{part.question!r}] = result")
    return code
