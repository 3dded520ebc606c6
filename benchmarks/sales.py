"""A conversation on the sample of sales, in a home of its own, whose answers are graded."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from pydantic import JsonValue

from agent import Answer
from agent.backend import Backend
from agent.settings import Settings
from agent.tables.types import sources_at
from agent.workflow.checks.comparison import confirms
from agent.workspace.scoring import Outcome
from agent.workspace.workspace import Workspace

SALES = Path(__file__).parents[1] / "sample_data" / "sales.csv"


@contextmanager
def sales_conversation() -> Iterator[tuple[Workspace, str]]:
    with (
        tempfile.TemporaryDirectory() as home,
        closing(Backend(Settings.load().model_copy(update={"home": Path(home)}))) as backend,
    ):
        workspace = backend.workspace()
        yield workspace, workspace.conversations.create(sources_at(SALES)).id


def graded(workspace: Workspace, answer: Answer, right: JsonValue) -> Outcome:
    return Outcome.of("", answer, partial(confirms, right), workspace.runs.get(answer.id).seconds)
