"""A run's steps in plain words, as they happen."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st

from agent.report.text import escape
from agent.types import AttemptSummary, Event
from agent.ui.text import clipped

STEPS = {
    "ground": "Surveying the data",
    "plan": "Deciding what to do next",
    "ask_back": "Asking you back",
    "look": "Taking a look at the data",
    "read_text": "Reading the text",
    "draft": "Drafting the report",
    "keep": "Keeping the table",
    "part": "Answering a part of the question",
    "merge": "Putting the parts together",
    "generate": "Writing the code",
    "review": "Your review of the code",
    "execute": "Running the code in the sandbox",
    "validate": "Checking the result",
    "critique": "Getting a second opinion",
    "settle": "Choosing the answer",
    "cross_check": "Cross-checking the result",
    "report": "Writing the report",
}


@dataclass
class _Line:
    step: str
    seconds: float | None = None  # None while it goes on
    progress: Event | None = None
    troubles: list[str] = field(default_factory=list)
    question: str = ""  # of a part

    @property
    def name(self) -> str:
        return escape(clipped(self.question, 200)) or step_name(self.step)


def step_name(step: str) -> str:
    return STEPS.get(step, step)


def troubles(attempt: AttemptSummary) -> list[str]:
    """An attempt's findings include its error, unless the checks were off."""
    return [found.message for found in attempt.findings] or list(filter(None, [attempt.error]))


def show_steps(events: Sequence[Event], latest_only: bool, checking: bool) -> None:
    lines = _lines(events) or [_Line("Starting")]
    if events and events[-1].kind == "progress" and not events[-1].step:  # it waits for a worker
        lines.append(_Line(escape(events[-1].text)))
    done = [] if latest_only else [line for line in lines[:-1] if line.seconds is not None or line.question]
    if done:
        st.caption("  \n".join(map(_finished, done)))
    current = lines[-1]
    again = current.step == "generate" and any(line.troubles for line in lines)
    doing = "Trying another way" if again else current.name
    st.status("Working it out a second way" if checking else doing, type="compact")
    if progress := current.progress:
        text, fraction = escape(clipped(progress.text, 300)), progress.data.get("fraction")
        if isinstance(fraction, int | float):
            st.progress(min(float(fraction), 1.0), text)
        else:
            st.caption(text)


def _finished(line: _Line) -> str:
    if line.seconds is None:
        return f":material/more_horiz: {line.name}"
    if line.troubles:
        return f":orange[:material/warning:] {line.name}: {escape(clipped(line.troubles[0], 200))}"
    return f":green[:material/check:] {line.name} · {line.seconds:.1f} s"


def _lines(events: Sequence[Event]) -> list[_Line]:
    lines: list[_Line] = []
    for event in events:
        # Parts run side by side, so an event's line is not always the last.
        line = next((each for each in lines[::-1] if each.step == event.step and each.seconds is None), None)
        if event.kind == "progress" and event.data.get("part"):
            waiting = [
                each for each in lines if each.step == "part" and each.seconds is None and not each.question
            ]
            for each in waiting[:1]:
                each.question = event.text
        elif event.kind == "step":
            lines.append(_Line(event.step))
        elif line is None:
            continue
        elif event.kind == "step_done":
            line.seconds, line.progress = float(str(event.data["seconds"])), None
        elif event.kind == "progress":
            line.progress = event
        elif event.kind == "request":
            line.progress = None
        elif event.kind == "attempt":
            line = next((each for each in lines[::-1] if event.text and each.question == event.text), line)
            line.troubles = troubles(AttemptSummary.model_validate(event.data))
    return lines
