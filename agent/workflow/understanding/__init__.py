"""Links a question's words to the data, and works out what kind of answer it wants. No model is asked."""

from agent.workflow.task import Task
from agent.workflow.understanding.types import Understanding
from agent.workflow.wording import is_chinese

__all__ = ["Understanding", "understand"]


def understand(task: Task) -> Understanding:
    return Understanding(chinese=is_chinese(task.question), table=task.dataset.tables[0].name)
