"""Builds the request for code, sends it, and refuses a reply that cannot be used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.messages import Message, clipped
from agent.models.profile import Profile
from agent.models.types import ChatMessage, ContextOverflow, Prefix, Reply
from agent.report.figures import untraced
from agent.types import Privacy, Redactable
from agent.workflow.context import Context
from agent.workflow.gateway import Gateway, Part, Parts
from agent.workflow.generation.json_replies import first_object
from agent.workflow.generation.replies import ParsedReply, means_of, read_reply, same_code
from agent.workflow.grounding.cards import Cards
from agent.workflow.grounding.confirmed import ExamplePart
from agent.workflow.grounding.examples import worked_examples
from agent.workflow.grounding.matches import value_facts
from agent.workflow.state import TextJob
from agent.workflow.task import Attempt, CurableFinding, Means, Task

_END_OF_CODE = "\n```\n"  # a small model would go on to explain it


@dataclass(frozen=True)
class CodeRequest:
    """What the model is asked for, beside the question, and what it may do."""

    attempts: Sequence[Attempt] = ()  # of this calculation
    instructions: Sequence[Part] = ()
    looks_left: int | None = None  # None where it never may
    may_ask: bool = False
    may_read: bool = False
    is_answer: bool = False  # its code is the answer itself, and no step or check
    words_answer: bool = False  # words would be shown as the answer, so their figures must trace


def next_reply(context: Context, task: Task, code_request: CodeRequest) -> tuple[ParsedReply | Attempt, int]:
    """Code comes as an attempt, and so does a refused reply. Also says how many earlier turns were sent."""
    profile = context.gateway.model.profile
    cards = Cards(task, profile.card_tokens, terse=profile.small)
    try:
        reply = _ask(context, cards, code_request)
    except ContextOverflow:
        cards = Cards(task.model_copy(update={"history": task.history[-1:]}), cards.budget // 4)
        reply = _ask(context, cards, code_request)
    columns = [column.name for table in task.dataset.tables for column in table.columns]
    parsed = read_reply(reply.text, columns * profile.small)
    judged = _judge(parsed, reply.cut_off, cards, code_request, context.gateway.privacy)
    return judged, len(cards.task.history)


def small_request(attempts: Sequence[Attempt], means: Means) -> CodeRequest:
    """The request for a small model, with only its earlier attempts by the same means."""
    same = [attempt for attempt in attempts if not attempt.code or means_of(attempt.code) == means]
    return CodeRequest(same, [Redactable.public(f"Use {means}.")], words_answer=not attempts)


def needs_no_retry(attempts: Sequence[Attempt]) -> bool:
    """Whether another attempt is pointless: no doubt has a cure, or the model stands by its answer."""
    best = next((attempt for attempt in reversed(attempts) if attempt.usable), None)
    if best is None:
        return False
    stands_by = best is not attempts[-1] and same_code(attempts[-1].code, best.code)
    return stands_by or not any(finding.cure.text for finding in best.findings)


def code_of(attempt: Attempt) -> Redactable:
    """Code that was written with sample values in sight may quote them."""
    block = f"```python\n{attempt.code}\n```" if attempt.code else ""
    return Redactable(text=block, private=block if attempt.blind else "")


def opening(gateway: Gateway, task: Task, libraries: dict[str, str]) -> tuple[list[ChatMessage], Prefix]:
    """A small model's prompt as far as it is known before the question."""
    profile = gateway.model.profile
    parts = _parts(Cards(task, profile.card_tokens, terse=profile.small), CodeRequest(), profile, libraries)
    messages, prefix = gateway.prompt("code", parts, worked_examples(gateway.prompts))
    assert prefix
    return messages, prefix


def _parts(
    cards: Cards,
    code_request: CodeRequest,
    profile: Profile,
    libraries: dict[str, str],
    functions: Sequence[str] = (),
) -> dict[str, Parts]:
    task = cards.task
    versions = ", ".join(f"{name} {version}" for name, version in libraries.items())
    no_looks = (
        [Redactable.public("You have no looks left: answer now.")] if code_request.looks_left == 0 else []
    )
    return {
        "small": profile.small,
        "may_look": code_request.looks_left is not None,
        "may_ask": code_request.may_ask,
        "may_read": code_request.may_read,
        "is_answer": code_request.is_answer,
        "libraries": Redactable.public(versions),
        "cards": cards,
        "definitions": [Redactable.public(line) for line in task.definitions],
        "functions": [Redactable.public(line) for line in functions],
        "confirmed": [ExamplePart(example) for example in task.examples[::-1]],
        "history": task.history,
        "question": Redactable.public(task.question),
        "guidance": [Redactable.public(line) for line in task.guidance],
        "facts": value_facts(task),
        "briefing": task.briefing,
        "instructions": [
            *_objections(code_request.attempts, profile.small),
            *no_looks,
            *code_request.instructions,
        ],
    }


def _ask(context: Context, cards: Cards, code_request: CodeRequest) -> Reply:
    profile = context.gateway.model.profile
    parts = _parts(cards, code_request, profile, context.libraries(), context.functions())
    if not profile.small:
        return context.gateway.ask("code", parts)
    return context.gateway.ask(
        "code",
        parts,
        examples=worked_examples(context.gateway.prompts),
        max_tokens=profile.code_tokens,
        temperature=min(0.3 * len(code_request.attempts), 0.8),
        stop=[_END_OF_CODE],
    )


def _objections(attempts: Sequence[Attempt], small: bool) -> list[Redactable]:
    """A small model gets the cures alone: shown its old code, it copies it, mistake and all."""
    if small:
        cures = (_cure(attempt, finding) for attempt in attempts for finding in attempt.findings)
        return list({cure.text: cure for cure in cures}.values())
    told = []
    for number, attempt in enumerate(attempts, 1):
        told += [
            Redactable.public(f"\nYour attempt {number}:"),
            code_of(attempt),
            Redactable.public("The objection:"),
        ]
        for finding in attempt.findings:
            text = " ".join(dict.fromkeys([str(finding.message), finding.cure.text]))
            told.append(Redactable(text=text, private=_cure(attempt, finding).private))
    if attempts and attempts[-1].usable:
        told.append(Redactable.public("If the objection does not hold, send the same code again."))
    return told


def _cure(attempt: Attempt, finding: CurableFinding) -> Redactable:
    """A cure may quote the code, so it is no more private than that."""
    return (
        finding.cure if attempt.blind or not attempt.code else Redactable(text=finding.cure.text, private="")
    )


def _judge(
    parsed: ParsedReply, cut_off: bool, cards: Cards, code_request: CodeRequest, privacy: Privacy
) -> ParsedReply | Attempt:
    def refused(check: str, message: Message, cure: str, code: str = "") -> Attempt:
        finding = CurableFinding(check=check, severity="fault", message=message, cure=Redactable.public(cure))
        return Attempt(code=code, findings=[finding], blind=privacy == "strict")

    if cut_off and not parsed.closed:
        code = parsed.text if parsed.kind == "code" else ""
        return refused("cut_off", Message("reply.cut_off"), "Keep the code short.", code)
    if not parsed.text:
        return refused("no_code", Message("reply.empty"), "Reply with one code block.")
    if parsed.kind == "code":
        if any(
            attempt.execution and same_code(attempt.code, parsed.text) for attempt in code_request.attempts
        ):
            message = Message("reply.repeated")
            return refused("repeated", message, "Work in small steps, one to a line.", parsed.text)
        return Attempt(code=parsed.text, blind=privacy == "strict")
    if (parsed.kind == "look" and not code_request.looks_left) or (
        parsed.kind == "ask" and not code_request.may_ask
    ):
        message = Message("reply.wanted_more")
        return refused("no_code", message, "Answer now, and state what you assume.")
    if parsed.kind == "report" and not code_request.is_answer:
        return refused("no_code", Message("reply.wanted_more"), "Reply with one code block.")
    if parsed.kind == "read" and (problem := _why_not_read(parsed.text, cards.task, code_request)):
        return refused("no_code", Message("reply.wanted_more"), problem)
    if parsed.kind == "words" and code_request.words_answer:
        task = cards.task
        # A figure in a sample row is no fact about the table.
        known: list[Part] = [
            replace(cards, with_rows=False),
            *task.history,
            *map(Redactable.public, task.definitions),
        ]
        if figures := untraced(parsed.text, [part.render(privacy) for part in known]):
            message = Message("reply.not_computed", figures=clipped(", ".join(figures), 100))
            return refused("no_code", message, "Compute any figure with code.")
    return parsed


def _why_not_read(text: str, task: Task, code_request: CodeRequest) -> str:
    if not code_request.may_read:
        return "Answer now, and state what you assume."
    try:
        job = TextJob.model_validate(first_object(text))
    except ValueError:
        return 'After READ: give one JSON object with "table", "column" and "task".'
    return (
        "" if job.fits(task.dataset) else "Name a table and one of its text columns, as they are described."
    )


def no_code(words: str) -> Attempt:
    message = Message("reply.no_code", words=clipped(" ".join(words.split()), 300))
    cure = Redactable.public("Reply with one code block.")
    return Attempt(
        code="", findings=[CurableFinding(check="no_code", severity="fault", message=message, cure=cure)]
    )
