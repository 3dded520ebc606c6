"""Asks a file of questions of Abacist and of a plain write-run-retry loop, and grades both.

    python -m benchmarks.answers.accuracy QUESTIONS.jsonl TABLES_FOLDER --work FOLDER

The model is the one that OPENAI_BASE_URL and ABACIST_MODEL name. Replies are remembered in the work
folder, so a run that is stopped goes on where it was, and changed checks can be tried without the model.
"""

import argparse
import json
import statistics
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from agent.analyst import sources_at
from agent.errors import InputError
from agent.models.connect import connect
from agent.records import Usage
from agent.settings import Settings
from agent.workbench.desk import Workbench
from benchmarks.answers.plain import PlainLoop
from benchmarks.answers.questions import Question, load
from benchmarks.answers.replies import RememberingModel
from sandbox.contract import SandboxConfig
from sandbox.pool import SandboxPool


class Outcome(BaseModel):
    table: str
    question: str
    answer: str | None
    right: bool
    warnings: list[str]
    attempts: list[str]
    calls: list[Usage]


def _outcome(
    question: Question, answer: str | None, warnings: list[str], attempts: list[str], model: RememberingModel
) -> Outcome:
    calls, model.calls = model.calls, []
    return Outcome(
        table=question.table,
        question=question.text,
        answer=answer and answer[:2000],
        right=answer is not None and question.is_right(answer),
        warnings=warnings if answer is not None else [*warnings, "It gave no answer."],
        attempts=attempts,
        calls=calls,
    )


def ours(
    questions: list[Question], tables: Path, settings: Settings, model: RememberingModel
) -> Iterator[Outcome]:
    with closing(Workbench(settings, model=model)) as workbench:
        desk = workbench.desk()
        for question in questions:
            try:
                conversation = desk.conversations.create(sources_at([tables / question.table], None)).id
            except InputError as error:
                yield _outcome(question, None, [str(error)], [], model)
                continue
            answer = desk.runs.wait(desk.runs.ask(conversation, question.text, report=False))
            desk.conversations.delete(conversation)
            text = None if answer.status == "failed" else json.dumps(answer.result, ensure_ascii=False)
            attempts = [
                "\n# ".join([a.code, *(found.message for found in a.findings)]) for a in answer.attempts
            ]
            yield _outcome(question, text, answer.doubts, attempts, model)


def plain(
    questions: list[Question], tables: Path, settings: Settings, model: RememberingModel
) -> Iterator[Outcome]:
    folder = settings.home / "plain"
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sandboxes(settings)) as pool:
        loop = PlainLoop(model, pool, folder)
        for question in questions:
            answer, attempts = loop.answer(tables / question.table, question.text)
            yield _outcome(question, answer, [], attempts, model)


def sandboxes(settings: Settings) -> SandboxPool:
    shared = settings.model_dump(include=set(SandboxConfig.__dataclass_fields__))
    return SandboxPool(SandboxConfig(settings.home / "sandbox", settings.sandbox, **shared))


def summary(outcomes: list[Outcome]) -> dict[str, str]:
    def share(count: int, whole: int = len(outcomes)) -> str:
        return f"{count} of {whole} ({100 * count / max(whole, 1):.0f}%)"

    right = [outcome for outcome in outcomes if outcome.right]
    warned = sum(bool(outcome.warnings) for outcome in outcomes if not outcome.right)
    usage = sum((call for outcome in outcomes for call in outcome.calls), Usage())
    seconds = [now.calls[0] for then, now in pairwise(outcomes) if then.table == now.table and now.calls]
    uncached = [call.prompt_tokens - call.cached_tokens for call in seconds]
    return {
        "right": share(len(right)),
        "wrong or no answer, with a warning": share(warned),
        "wrong without a warning": share(len(outcomes) - len(right) - warned),
        "right with a warning": share(sum(bool(outcome.warnings) for outcome in right), len(right)),
        "model calls": str(usage.model_calls),
        "new prompt tokens": str(usage.prompt_tokens - usage.cached_tokens),
        "cached prompt tokens": str(usage.cached_tokens),
        "generated tokens per right answer": f"{usage.completion_tokens / max(len(right), 1):.0f}",
        "median new tokens, later question on a table": f"{statistics.median(uncached):.0f}"
        if uncached
        else "-",
    }


def main() -> None:
    systems = {"abacist": ours, "plain": plain}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("questions", type=Path)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="for replies and each question's outcome")
    parser.add_argument("--level", help="only DABench questions of this level")
    parser.add_argument("--only", choices=systems)
    arguments = parser.parse_args()

    arguments.work.mkdir(parents=True, exist_ok=True)
    settings = Settings.load().model_copy(update={"home": arguments.work.absolute() / "home"})
    connected = connect(settings)
    model = RememberingModel(connected, arguments.work / "replies" / Path(connected.name).name)
    questions = load(arguments.questions, arguments.level)
    for name in [arguments.only] if arguments.only else systems:
        outcomes = []
        with (arguments.work / f"{arguments.questions.stem}.{name}.jsonl").open("w", encoding="utf-8") as log:
            for outcome in systems[name](questions, arguments.tables, settings, model):
                outcomes.append(outcome)
                print(outcome.model_dump_json(), file=log, flush=True)
        print(f"\n{name}", *(f"  {label}: {figure}" for label, figure in summary(outcomes).items()), sep="\n")


if __name__ == "__main__":
    main()
