"""What the nodes of one run work with, beside the state."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from agent.records import Event, Worded
from agent.workflow.gateway import Gateway
from agent.workflow.plan import Plan
from agent.workflow.state import State
from agent.workflow.task import Task
from agent.workflow.understanding import Understanding, understand
from sandbox.contract import Output


@dataclass(frozen=True)
class Context:
    asked: Task
    gateway: Gateway
    run_code: Callable[[str], Output]
    folder: Path
    emit: Callable[[Event], None]
    _understood: dict[tuple[str, ...], Understanding] = field(default_factory=dict)

    def task(self, state: State) -> Task:
        """The question with all that has been added to it since it was asked."""
        plan = [Plan.model_validate(state["plan"]).outline()] if state.get("plan") else []
        learnt = [Worded(**entry) for entry in (*state.get("looks", []), *state.get("feedback", []))]
        return self.asked.model_copy(
            update={"guidance": state.get("guidance", []), "briefing": plan + learnt}
        )

    def understanding(self, task: Task) -> Understanding:
        """Derived, not checkpointed: that keeps it out of the stored format."""
        key = (task.question, *task.guidance, *(entry.text for entry in task.briefing))
        if key not in self._understood:
            self._understood[key] = understand(task)
        return self._understood[key]
