"""Follow a run until it ends or pauses, and print its progress and its answer."""

from typing import TYPE_CHECKING

from agent.cli.answers import AnswerPrinter, print_ending
from agent.cli.statuses import BAD_INPUT, exit_status
from agent.cli.terminal import StatusLine, print_json

if TYPE_CHECKING:
    from agent.types import Event
    from agent.workspace.workspace import Workspace

STEPS = {
    "ground": "Surveying the data",
    "plan": "Planning",
    "look": "Looking at the data",
    "read_text": "Reading the text",
    "draft": "Drafting the report",
    "part": "Working on a part of the question",
    "generate": "Writing code",
    "execute": "Running the code",
    "validate": "Checking the result",
    "critique": "Taking a second look",
    "report": "Writing the report",
}
CROSS_CHECKING = "Working it out a second way"


def follow_run(workspace: "Workspace", run_id: str, *, as_json: bool, after: int = 0) -> int:
    """Returns the exit status. Ctrl-C cancels the run; a second one does not wait for it to stop."""
    printer = None if as_json else AnswerPrinter()
    with StatusLine() as status:
        follower = _Follower(workspace, run_id, status, printer, after)
        try:
            follower.follow()
        except KeyboardInterrupt:
            workspace.runs.cancel(run_id)
            follower.follow()
    run = workspace.runs.get(run_id)
    if printer:
        printer.print_rest(run)
    else:
        print_json(run.answer.model_dump(mode="json"))
    print_ending(run)
    lacks_set_up = run.answer.status == "failed" and run.resumable
    return BAD_INPUT if lacks_set_up else exit_status(run.answer.status)


class _Follower:
    def __init__(
        self,
        workspace: "Workspace",
        run_id: str,
        status: StatusLine,
        printer: AnswerPrinter | None,
        after: int,
    ) -> None:
        self._runs, self._id, self._status, self._printer = workspace.runs, run_id, status, printer
        self._after = after
        self._doing = self._prose = ""
        self._checking = False

    def follow(self) -> None:
        for event in self._runs.follow(self._id, self._after):
            self._after = event.number
            if self._printer and event.kind in ("result", "sentence"):
                self._print(self._printer, event)
            elif not (self._printer and self._printer.prose):  # the prose has the line now
                self._show_status(event)

    def _print(self, printer: AnswerPrinter, event: "Event") -> None:
        self._status.clear()
        if not self._prose:
            run = self._runs.get(self._id)
            printer.print_result(run)
            if run.kind in ("exec", "replay", "edit"):
                return
        self._prose += event.text
        printer.print_prose(self._prose)

    def _show_status(self, event: "Event") -> None:
        self._checking |= event.step == "cross_check"
        if event.kind == "step" and event.step in STEPS:
            self._doing = CROSS_CHECKING if self._checking and event.step != "report" else STEPS[event.step]
            self._status.show(self._doing)
        elif event.kind == "progress" and isinstance(fraction := event.data.get("fraction"), int | float):
            self._status.show(event.text, fraction)
        elif event.kind == "progress" and (event.text.endswith(".") or event.data.get("part")):
            self._status.keep(event.text)  # a whole sentence is news, such as what will be downloaded
        elif event.kind == "progress":
            self._status.show(event.text)
        elif event.kind == "request" and self._doing:
            self._status.show(self._doing)
