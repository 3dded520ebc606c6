"""A file that the code wrote: nothing leaves the sandbox but the result and the charts."""

from collections.abc import Iterator

from agent.messages import Message, clipped
from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding

_IMAGES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")


def check(case: Case) -> Iterator[CurableFinding]:
    execution = case.execution
    lost = [
        name for name in execution.files_written if not (execution.charts and name.lower().endswith(_IMAGES))
    ]
    if lost:
        names = clipped(", ".join(lost), 200)
        message = Message("check.lost_file", names=names)
        yield case.doubt(
            "lost_file", message, "Set `result` to the table itself, in place of writing a file."
        )
