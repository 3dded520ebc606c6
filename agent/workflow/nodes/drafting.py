"""Drafts a report from the answers so far. It computes nothing, and its figures trace to their results."""

from pydantic import BaseModel, Field

from agent.messages import Message, clipped
from agent.report.compose import assemble
from agent.report.figures import untraced
from agent.tables.names import unique
from agent.types import Redactable
from agent.workflow.context import Context, EarlierAnswer
from agent.workflow.generation.json_replies import ask_for
from agent.workflow.generation.write_up import write_prose
from agent.workflow.state import State
from sandbox.contract import Result


class Outline(BaseModel):
    title: str = Field(min_length=1, max_length=120)
    answers: list[int] = Field(min_length=1)


def draft(state: State, context: Context) -> None:
    answers, title = context.drafts.answers(state.report), ""
    if not answers:
        state.stopped = Message("report.no_answers")
        return
    state.small_model = context.gateway.model.profile.small
    if not state.report:
        title, answers = _outline(context, answers)
    summary = _summary(context, answers)
    state.report = context.drafts.save(state.report, title, [answer.run for answer in answers], summary)
    state.words = summary or context.asked.language.say("report.no_summary")


def _outline(context: Context, answers: list[EarlierAnswer]) -> tuple[str, list[EarlierAnswer]]:
    listed = [
        Redactable(
            text=f"{n}. {clipped(each.question, 300)} ({each.title})",
            private=f"{n}. {clipped(each.question, 300)}",
        )
        for n, each in enumerate(answers, 1)
    ]
    question = Redactable.public(context.asked.question)
    outline = ask_for(Outline, context.gateway, "outline", {"answers": listed, "question": question})
    if outline is None:
        return answers[0].title, answers
    chosen = [answers[n - 1] for n in dict.fromkeys(outline.answers) if 1 <= n <= len(answers)] or answers
    is_invented = untraced(outline.title, [line.text for line in (*listed, question)])
    return chosen[0].title if is_invented else outline.title, chosen


def _summary(context: Context, answers: list[EarlierAnswer]) -> str:
    """Empty where the model may not see the results, or wrote nothing that they support."""
    titles = unique(each.title for each in answers)
    results = {title: each.result for title, each in zip(titles, answers, strict=True) if each.result}
    if not results:
        return ""
    truncated = any(result.truncated for result in results.values())
    values = {title: result.value for title, result in results.items()}
    prose = write_prose(
        context.gateway,
        question=context.asked.question,
        language_code=context.asked.detect_language(),
        result=Result(source="variable", kind="dict", value=values, truncated=truncated),
        assumptions=[],
        notes=[f"{each.title}: {remark}" for each in answers for remark in each.remarks],
        on_sentence=lambda sentence: None,
        is_summary=True,
    )
    return "" if prose == assemble(context.asked.language, values, truncated, None) else prose.strip()
