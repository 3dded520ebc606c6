"""Asks files of questions of Abacist and of a plain write-run-retry loop, and grades both.

    python -m benchmarks.answers.accuracy QUESTIONS.jsonl [QUESTIONS.jsonl ...] --work FOLDER

The model is the one that OPENAI_BASE_URL and ABACIST_MODEL name. Replies are remembered in the work
folder, so a run that is stopped goes on where it was, and changed checks can be tried without the model.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from pydantic import JsonValue

from agent.backend import Backend
from agent.models.connect import connect
from agent.settings import Settings
from agent.tables.types import sources_at
from agent.workspace.scoring import Outcome, summary
from benchmarks.answers.plain import PlainLoop
from benchmarks.answers.questions import Question, load
from benchmarks.answers.replies import RememberingModel
from sandbox.pool import SandboxPool


class Logged(Outcome):
    record: JsonValue  # for whoever reads the log


System = Callable[[list[Question], Settings, RememberingModel], Iterator[Outcome]]


def ours(questions: list[Question], settings: Settings, model: RememberingModel) -> Iterator[Outcome]:
    with closing(Backend(settings, model=model)) as backend:
        workspace = backend.workspace()
        conversation = workspace.conversations.create(sources_at(questions[0].table)).id
        for question in questions:
            answer = workspace.runs.wait(workspace.runs.ask(conversation, question.text, report=False))
            answer.usage, seconds = model.take_usage(), workspace.runs.get(answer.id).seconds
            outcome = Outcome.of(question.key, answer, question.is_right, seconds)
            yield Logged(**dict(outcome), record=answer.model_dump(mode="json"))


def plain(questions: list[Question], settings: Settings, model: RememberingModel) -> Iterator[Outcome]:
    with closing(sandboxes(settings)) as pool:
        loop = PlainLoop(model, pool, settings.home)
        for question in questions:
            started = time.perf_counter()
            result, attempts = loop.answer(question.table, question.text)
            yield Logged(
                key=question.key,
                question=question.text,
                right=result is not None and question.is_right(result),
                warned=result is None,
                seconds=time.perf_counter() - started,
                usage=model.take_usage(),
                record={"result": result, "attempts": list(attempts)},
            )


def sandboxes(settings: Settings) -> SandboxPool:
    return SandboxPool(settings.for_sandbox(settings.home / "sandbox"))


def measure(system: System, questions: list[Question], work: Path, parallel: int) -> list[Outcome]:
    """A table's questions are asked one after another, so that a server's prefix cache holds."""
    settings = Settings.load()
    connected = connect(settings)
    by_table = defaultdict(list)
    for question in questions:
        by_table[question.table].append(question)

    def ask(batch: list[Question]) -> list[Outcome]:
        model = RememberingModel(connected, work / "replies" / Path(connected.name).name)
        with tempfile.TemporaryDirectory(dir=work) as home:
            outcomes = []
            for outcome in system(batch, settings.model_copy(update={"home": Path(home)}), model):
                outcomes.append(outcome)
                print(outcome.model_dump_json(), file=log, flush=True)
            return outcomes

    with (
        (work / f"{system.__name__}.jsonl").open("w", encoding="utf-8") as log,
        ThreadPoolExecutor(parallel) as threads,
    ):
        return [outcome for batch in threads.map(ask, by_table.values()) for outcome in batch]


def main() -> None:
    systems = {"ours": ours, "plain": plain}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("questions", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True, help="for replies and each question's outcome")
    parser.add_argument("--only", choices=systems)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth question")
    parser.add_argument("--start", type=int, default=0, metavar="N", help="skip the first N of each file")
    parser.add_argument("--parallel", type=int, default=1, metavar="N", help="tables at once")
    arguments = parser.parse_args()

    work = arguments.work.absolute()
    work.mkdir(parents=True, exist_ok=True)
    sample = slice(arguments.start, None, arguments.every)
    questions = [question for file in arguments.questions for question in load(file)[sample]]
    for name in [arguments.only] if arguments.only else systems:
        outcomes = measure(systems[name], questions, work, arguments.parallel)
        for file in arguments.questions:
            figures = summary([each for each in outcomes if each.key.startswith(f"{file.stem}:")])
            print(f"\n{name}, {file.stem}", *(f"  {k}: {v}" for k, v in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
