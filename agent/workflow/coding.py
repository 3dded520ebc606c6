"""Asks the model for its next move, and refuses a reply that cannot be used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.models.types import ContextOverflow, Reply
from agent.records import Privacy, Worded
from agent.report.figures import untraced
from agent.workflow.context import Context
from agent.workflow.gateway import Part, Parts
from agent.workflow.grounding.cards import Cards
from agent.workflow.grounding.examples import worked_examples
from agent.workflow.grounding.matches import value_facts
from agent.workflow.replies import Move, means_of, read_reply, same_code
from agent.workflow.task import CurableFinding, Means, Task, Trial, Turn
from agent.workflow.wording import clipped

_END_OF_CODE = "\n```\n"  # a small model would go on to explain it


@dataclass(frozen=True)
class Brief:
    """What the model is asked for, beside the question, and what it may do."""

    attempts: Sequence[Trial] = ()  # of this calculation
    instructions: Sequence[Part] = ()
    looks_left: int | None = None  # None where it never may
    may_ask: bool = False
    words_answer: bool = False  # words would be shown as the answer, so their figures must trace


@dataclass(frozen=True)
class _Earlier:
    turn: Turn

    def render(self, privacy: Privacy) -> str:
        lines = [f"Earlier question: {self.turn.question}"]
        if code := self.turn.code.render(privacy):
            lines.append(f"```python\n{code}\n```")
        if result := self.turn.result.render(privacy):
            lines.append(f"It gave: {result}")
        return "\n".join([*lines, "Its variables are gone: start again from the tables."] if code else lines)


def next_move(context: Context, task: Task, brief: Brief) -> tuple[Move | Trial, int]:
    """Code comes as a trial, and so does a refused reply. Also says how many earlier turns were sent."""
    profile = context.gateway.model.profile
    cards = Cards(task, profile.card_tokens, terse=profile.small)
    try:
        reply = _ask(context, cards, brief)
    except ContextOverflow:
        cards = Cards(task.model_copy(update={"history": task.history[-1:]}), cards.budget // 4)
        reply = _ask(context, cards, brief)
    columns = [column.name for table in task.dataset.tables for column in table.columns]
    move = read_reply(reply.text, columns * profile.small)
    return _judge(move, reply.cut_off, cards, brief, context.gateway.privacy), len(cards.task.history)


def small_brief(attempts: Sequence[Trial], means: Means) -> Brief:
    """Only attempts by the same means teach it anything."""
    same = [trial for trial in attempts if not trial.code or means_of(trial.code) == means]
    return Brief(same, [Worded.public(f"Use {means}.")], words_answer=not attempts)


def settled(attempts: Sequence[Trial]) -> bool:
    """Whether another attempt is pointless: no doubt has a cure, or the model stands by its answer."""
    best = next((trial for trial in reversed(attempts) if trial.usable), None)
    if best is None:
        return False
    stands_by = best is not attempts[-1] and same_code(attempts[-1].code, best.code)
    return stands_by or not any(finding.cure.text for finding in best.findings)


def code_of(trial: Trial) -> Worded:
    """Code that was written with sample values in sight may quote them."""
    block = f"```python\n{trial.code}\n```" if trial.code else ""
    return Worded(text=block, private=block if trial.blind else "")


def _ask(context: Context, cards: Cards, brief: Brief) -> Reply:
    task, profile = cards.task, context.gateway.model.profile
    versions = ", ".join(f"{name} {version}" for name, version in context.libraries().items())
    no_looks = [Worded.public("You have no looks left: answer now.")] if brief.looks_left == 0 else []
    parts: dict[str, Parts] = {
        "small": profile.small,
        "may_look": brief.looks_left is not None,
        "may_ask": brief.may_ask,
        "libraries": Worded.public(versions),
        "cards": cards,
        "definitions": [Worded.public(line) for line in task.definitions],
        "history": [_Earlier(turn) for turn in task.history],
        "question": Worded.public(task.question),
        "guidance": [Worded.public(line) for line in task.guidance],
        "facts": value_facts(task),
        "briefing": task.briefing,
        "instructions": [*_objections(brief.attempts, profile.small), *no_looks, *brief.instructions],
    }
    if not profile.small:
        return context.gateway.ask("code", parts)
    return context.gateway.ask(
        "code",
        parts,
        examples=worked_examples(),
        max_tokens=profile.code_tokens,
        temperature=min(0.3 * len(brief.attempts), 0.8),
        stop=[_END_OF_CODE],
    )


def _objections(attempts: Sequence[Trial], small: bool) -> list[Worded]:
    """A small model gets the cures alone: shown its old code, it copies it, mistake and all."""
    if small:
        cures = (_cure(trial, finding) for trial in attempts for finding in trial.findings)
        return list({cure.text: cure for cure in cures}.values())
    told = []
    for number, trial in enumerate(attempts, 1):
        told += [Worded.public(f"\nYour attempt {number}:"), code_of(trial), Worded.public("The objection:")]
        for finding in trial.findings:
            text = " ".join(dict.fromkeys([finding.message, finding.cure.text]))
            told.append(Worded(text=text, private=_cure(trial, finding).private))
    if attempts and attempts[-1].usable:
        told.append(Worded.public("If the objection does not hold, send the same code again."))
    return told


def _cure(trial: Trial, finding: CurableFinding) -> Worded:
    """A cure may quote the code, so it is no more private than that."""
    return finding.cure if trial.blind or not trial.code else Worded(text=finding.cure.text, private="")


def _judge(move: Move, cut_off: bool, cards: Cards, brief: Brief, privacy: Privacy) -> Move | Trial:
    def refused(check: str, message: str, cure: str, code: str = "") -> Trial:
        finding = CurableFinding(check=check, severity="fault", message=message, cure=Worded.public(cure))
        return Trial(code=code, findings=[finding], blind=privacy == "strict")

    if cut_off and not move.closed:
        code = move.text if move.kind == "code" else ""
        return refused("cut_off", "The model's reply was cut off.", "Keep the code short.", code)
    if not move.text:
        return refused("no_code", "The model's reply was empty.", "Reply with one code block.")
    if move.kind == "code":
        if any(trial.execution and same_code(trial.code, move.text) for trial in brief.attempts):
            message = "The model wrote the same code again, so it was not run."
            return refused("repeated", message, "Work in small steps, one to a line.", move.text)
        return Trial(code=move.text, blind=privacy == "strict")
    if (move.kind == "look" and not brief.looks_left) or (move.kind == "ask" and not brief.may_ask):
        message = "The model wanted to find out more before it answered, and could not."
        return refused("no_code", message, "Answer now, and state what you assume.")
    if move.kind == "words" and brief.words_answer:
        task = cards.task
        # A figure in a sample row is no fact about the table.
        known: list[Part] = [
            replace(cards, with_rows=False),
            *map(_Earlier, task.history),
            *map(Worded.public, task.definitions),
        ]
        if figures := untraced(move.text, [part.render(privacy) for part in known]):
            message = f"The model gave figures that it had not computed: {clipped(', '.join(figures), 100)}."
            return refused("no_code", message, "Compute any figure with code.")
    return move


def no_code(words: str) -> Trial:
    message = f"The model wrote no code. It said: {clipped(' '.join(words.split()), 300)}"
    cure = Worded.public("Reply with one code block.")
    return Trial(
        code="", findings=[CurableFinding(check="no_code", severity="fault", message=message, cure=cure)]
    )
