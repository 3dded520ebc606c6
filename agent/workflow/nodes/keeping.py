"""Keeps the result as a table of the conversation, where its code asks for that."""

from agent.errors import InputError
from agent.messages import Message
from agent.workflow.context import Context
from agent.workflow.generation.replies import marked
from agent.workflow.state import State


def is_due(state: State) -> bool:
    has_name = state.chosen is not None and marked(state.attempts[state.chosen].code, "keep")
    return bool(has_name) and not (state.kept or state.options.unattended)


def keep(state: State, context: Context) -> None:
    assert state.chosen is not None
    attempt = state.attempts[state.chosen]
    name = marked(attempt.code, "keep")
    state.kept = Message("made.not_kept", name=name, reason=Message("made.disputed"))
    if state.disputed:
        return
    try:
        context.keep_result(name)
        state.kept = Message("made.now_kept", name=name)
    except InputError as error:
        state.kept = Message("made.not_kept", name=name, reason=str(error))
