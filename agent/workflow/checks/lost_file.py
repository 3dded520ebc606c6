"""A file that the code wrote: nothing leaves the sandbox but the result and the charts."""

from collections.abc import Iterator

from agent.workflow.checks.case import Case
from agent.workflow.task import CurableFinding
from agent.workflow.wording import clipped

_IMAGES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")


def check(case: Case) -> Iterator[CurableFinding]:
    execution = case.execution
    lost = [
        name for name in execution.files_written if not (execution.charts and name.lower().endswith(_IMAGES))
    ]
    if lost:
        names = clipped(", ".join(lost), 200)
        message = (
            f"The code wrote {names}, but files are not kept. Export the answer to get one.",
            f"代码写入了 {names}，但文件不会保留。如需文件，请导出这个回答。",
        )
        yield case.doubt(
            "lost_file", message, "Set `result` to the table itself, in place of writing a file."
        )
