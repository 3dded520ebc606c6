"""Asks the confirmed questions again, each without its own example, and compares the results."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from agent.errors import InputError, NotFoundError, SetupError
from agent.report.results import is_number, lone_value, sections
from agent.store.run_record import RunRecord, RunRequest
from agent.types import Answer, Progress
from agent.workflow.state import Options, State
from agent.workspace.data.confirmed import ConfirmedAnswers
from agent.workspace.data.conversations import Conversations
from agent.workspace.data.definitions import Glossary
from agent.workspace.runs.starting import RunStarter
from agent.workspace.runs.viewing import RunReader
from agent.workspace.scoring import Outcome, Score
from sandbox.contract import SandboxError
from sandbox.functions import version_of

_MOST_ROWS = 100_000


class Evaluator:
    def __init__(
        self,
        starter: RunStarter,
        conversations: Conversations,
        glossary: Glossary,
        confirmed: ConfirmedAnswers,
    ) -> None:
        self._starter, self._conversations = starter, conversations
        self._glossary, self._confirmed = glossary, confirmed
        self._runs = RunReader(starter.services, starter.executor, starter.owner)

    def score(
        self, model: str | None = None, prompts: Path | None = None, progress: Progress | None = None
    ) -> Score:
        """`model` is another at the same address, or an embedded one. `prompts` is a folder of templates."""
        starter, prompts = self._with_model(model), _checked(prompts)
        confirmed, score = self._confirmed.all()[::-1], Score(outcomes=[])
        for number, each in enumerate(confirmed):
            if progress:
                progress(each.question, number / len(confirmed))
            try:
                known = self._runs.get(each.run, doubt_old_data=False)
            except NotFoundError:
                score.skipped.append(f"{each.question}: its conversation, with the data, was deleted.")
                continue
            if known.answer.code != each.code or known.answer.result is None:
                score.skipped.append(f"{each.question}: it has no confirmed result to compare with.")
                continue
            if known.functions and known.functions_version != self._version_now(known.functions):
                score.skipped.append(f"{each.question}: the team's functions that it used have changed.")
                continue
            outcome, versions = self._ask_again(starter, known, prompts)
            score.outcomes.append(outcome)
            score.versions |= versions
        if not score.outcomes:
            raise InputError(
                " ".join(
                    ["There is no confirmed answer to ask again. Mark one as right first.", *score.skipped]
                )
            )
        return score

    def _version_now(self, names: list[str]) -> str:
        try:
            functions = self._starter.services.sandboxes.functions()
        except SandboxError as error:
            raise SetupError(str(error)) from error
        return version_of(functions.behind(name for name in names if name in functions.public))

    def _with_model(self, model: str | None) -> RunStarter:
        starter = self._starter
        if model and starter.settings.redis_url:
            raise InputError("The workers choose the model, so no other can be named here.")
        return (
            replace(starter, settings=starter.settings.model_copy(update={"model": model}))
            if model
            else starter
        )

    def _ask_again(
        self, starter: RunStarter, known: RunRecord, prompts: Path | None
    ) -> tuple[Outcome, dict[str, str]]:
        """In a conversation of its own, which is deleted afterwards, and on the very tables that it had."""
        task = known.task.model_copy(deep=True)
        task.definitions = self._glossary.lines(task.dataset)
        questions = [*(turn.question for turn in task.history), task.question]
        task.examples = self._confirmed.examples(questions, task.dataset, without=known.answer.code)
        cross_check = starter.settings.cross_check == "on"
        options = Options(privacy=starter.privacy, report=False, cross_check=cross_check, prompts=prompts)
        options.effort = "thorough" if known.parts else known.options.effort
        request = RunRequest(kind="ask", task=task, state=State(options=options, guidance=known.guidance))
        conversation = self._conversations.copy(known.conversation, "Evaluation")
        try:
            self._runs.wait(run_id := starter.start(conversation, request))
            run = self._runs.get(run_id, doubt_old_data=False)
            outcome = Outcome.of(
                known.id, run.answer, lambda _: self._agrees(known.answer, run.answer), run.seconds
            )
            return outcome, run.versions
        finally:
            self._conversations.delete(conversation)

    def _agrees(self, known: Answer, new: Answer) -> bool:
        """The new result may hold more, and need not have the same shape, labels or order."""
        from agent.workflow.checks.comparison import confirms

        if (lone := lone_value(known.result, known.truncated)) and is_number(lone.value):
            # Among several figures one may match by chance, so only the leading one counts.
            part = sections(new.result)[0]
            cells = (
                [value for at, value in enumerate(part.rows[0]) if part.is_measure(at)]
                if part.rows
                else [part.value]
            )
            if cells and not confirms(lone.value, cells[0]):
                return False
        return confirms(self._whole(known), self._whole(new))

    def _whole(self, answer: Answer) -> Any:
        parts = self._runs.contents(answer.id).as_sections(_MOST_ROWS) if answer.truncated else None
        if not parts:
            return answer.result
        return {
            part.title: [dict(zip(part.columns, row, strict=True)) for row in part.rows] for part in parts
        }


def _checked(folder: Path | None) -> Path | None:
    from agent.workflow.gateway import prompt_files

    if folder and not any((folder / name).is_file() for name in prompt_files(None)):
        raise InputError(f"{folder} holds none of the prompts: {', '.join(prompt_files(None))}.")
    return folder and folder.resolve()
