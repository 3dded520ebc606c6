"""Asks questions that hang on a firm's own terms, with and without its confirmed answers.

    python -m benchmarks.memory

The model is the one that OPENAI_BASE_URL and ABACIST_MODEL name. The terms, questions and solutions in
memory.toml are model-written. The solutions run in the sandbox, and `evaluate`'s comparison grades.
"""

import tempfile
import tomllib
from contextlib import closing
from functools import partial
from pathlib import Path

from agent.backend import Backend
from agent.settings import Settings
from agent.tables.types import sources_at
from agent.workflow.checks.comparison import confirms
from agent.workspace.scoring import Outcome, summary

SALES = Path(__file__).parents[1] / "sample_data" / "sales.csv"


def main() -> None:
    terms = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["term"]
    with (
        tempfile.TemporaryDirectory() as home,
        closing(Backend(Settings.load().model_copy(update={"home": Path(home)}))) as backend,
    ):
        workspace = backend.workspace()
        runs, conversation = workspace.runs, workspace.conversations.create(sources_at(SALES)).id
        asked = {
            each["question"]: runs.wait(runs.execute(conversation, each["code"])).result
            for term in terms
            for each in term["later"]
        }
        for name in ("without the memory", "with the memory"):
            outcomes = []
            for question, right in asked.items():
                answer = runs.wait(runs.ask(conversation, question, report=False))
                outcomes.append(Outcome.of("", answer, partial(confirms, right), runs.get(answer.id).seconds))
                print(f"{outcomes[-1].verdict}: {question}", flush=True)
            print(f"\n{name}", *(f"  {k}: {v}" for k, v in summary(outcomes).items()), "", sep="\n")
            for term in terms:
                run = runs.get(runs.wait(runs.execute(conversation, term["code"])).id)
                run.kind, run.task.question = "ask", term["question"]
                workspace.confirmed.add(run, term["code"])


if __name__ == "__main__":
    main()
