"""The graph's steps and routes. A route depends only on the state, so a branch can start after any step."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from agent.errors import Cancelled
from agent.types import Event
from agent.workflow.context import Context
from agent.workflow.generation.prompting import needs_no_retry
from agent.workflow.nodes import (
    answer,
    cross_check,
    drafting,
    keeping,
    look_and_ask,
    parts,
    reading,
    thorough,
)
from agent.workflow.state import Channels, State, changed

Graph = CompiledStateGraph[Any, Context, Any, Any]
Step = Callable[[State, Context], None]
Route = Callable[[State], str | list[Send]]


def _at_start(state: State) -> str:
    if state.pick is not None:
        return "settle"
    if state.drafting:
        return "draft"
    return "report" if state.comment or state.afresh else "ground"


def _after_ground(state: State) -> str:
    return "execute" if state.user_code else _to_model(state)


def _to_model(state: State) -> str:
    return "plan" if state.options.effort == "thorough" and state.plan is None else "generate"


def _to_detour(state: State) -> str:
    if state.drafting or state.text_job:
        return "draft" if state.drafting else "read_text"
    return "ask_back" if state.question_back else "look"


def _after_plan(state: State) -> str | list[Send]:
    if state.plan is None:
        return _to_detour(state)
    whole, waiting = (
        state.model_dump(mode="json"),
        [part for part in state.plan.parts if part not in state.parts],
    )
    each = [whole | {"plan": whole["plan"] | {"parts": [part]}} for part in waiting]
    return [Send("part", channels) for channels in each] or ("merge" if state.plan.parts else "generate")


def _after_part(state: State) -> str:
    return "plan" if state.plan and state.plan.is_open else "merge"


def _after_merge(state: State) -> str:
    return _to_run(state) if state.user_code else "generate"


def _after_generate(state: State) -> str:
    if state.stopped or state.words:
        return _to_conclusion(state)
    if state.question_back or state.look or state.text_job or state.drafting:
        return _to_detour(state)
    return "validate" if state.attempts[-1].findings else _to_run(state)


def _to_run(state: State) -> str:
    return "review" if state.options.review else "execute"


def _to_conclusion(state: State) -> str:
    return "cross_check" if state.checking else "settle"


def _after_review(state: State) -> str:
    if state.stopped:
        return "cross_check"
    return "ground" if state.rejected else "execute"


def _after_validate(state: State) -> str:
    if state.checking:
        return "generate" if cross_check.may_retry(state) else "cross_check"
    latest = state.attempts[-1]
    if state.edited and latest.execution is None:
        return "review"
    if not (latest.usable if state.user_code else needs_no_retry(state.attempts)) and _may_retry(state):
        return "generate"
    is_reviewed = state.options.effort == "thorough" and latest.usable and not state.small_model
    return "critique" if is_reviewed else "settle"


def _after_critique(state: State) -> str:
    if not (state.rejected and _may_retry(state)):
        return "settle"
    return "plan" if state.shown_parts and state.options.privacy != "strict" else "generate"


def _after_settle(state: State) -> str:
    if cross_check.is_due(state):
        return "cross_check"
    if keeping.is_due(state):
        return "keep"
    return "report" if state.chosen is not None and state.options.report else END


def _after_reading(state: State) -> str:
    return "settle" if state.stopped or state.words else _to_model(state)


def _after_cross_check(state: State) -> str:
    return "settle" if state.comparison else "generate"


def _may_retry(state: State) -> bool:
    return len(state.attempts) < state.options.max_attempts


_DETOURS = ["ask_back", "look", "read_text", "draft"]
# Each step, with the step that follows it, or with its route and the steps that the route can choose.
_STEPS: dict[Step, tuple[Route, list[str]] | str] = {
    answer.ground: (_after_ground, ["generate", "plan", "execute"]),
    thorough.plan: (_after_plan, [*_DETOURS, "part", "merge", "generate"]),
    look_and_ask.ask_back: (_to_model, ["plan", "generate"]),
    look_and_ask.look: (_to_model, ["plan", "generate"]),
    reading.read_text: (_after_reading, ["plan", "generate", "settle"]),
    drafting.draft: "settle",
    parts.part: (_after_part, ["plan", "merge"]),
    thorough.merge: (_after_merge, ["review", "execute", "generate"]),
    answer.generate: (
        _after_generate,
        ["review", "execute", "validate", *_DETOURS, "settle", "cross_check"],
    ),
    answer.review: (_after_review, ["execute", "ground", "cross_check"]),
    answer.execute: "validate",
    answer.validate: (_after_validate, ["generate", "review", "critique", "settle", "cross_check"]),
    thorough.critique: (_after_critique, ["plan", "generate", "settle"]),
    answer.settle: (_after_settle, ["cross_check", "keep", "report", END]),
    keeping.keep: "settle",
    cross_check.cross_check: (_after_cross_check, ["generate", "settle"]),
    answer.report: END,
}


def _node(step: Step) -> Any:
    def node(channels: Channels, runtime: Runtime[Context]) -> Mapping[str, Any]:
        context, state = runtime.context, State.model_validate(channels)
        # Once a result is shown, Stop ends the work on it, and does not take it away.
        shown = state.chosen is not None
        if context.gateway.cancelled() and not shown:
            raise Cancelled
        context.emit(Event(kind="step", step=step.__name__))
        started = time.perf_counter()
        try:
            step(state, context)
        except Cancelled:
            if not shown or context.closing():
                raise
            state.stopped = cross_check.STOPPED
        seconds = time.perf_counter() - started
        context.emit(Event(kind="step_done", step=step.__name__, data={"seconds": seconds}))
        return changed(State.model_validate(channels), state)

    return node


def _edge(route: Route) -> Any:
    return lambda channels: route(State.model_validate(channels))


def build_graph(checkpointer: BaseCheckpointSaver[Any] | None = None) -> Graph:
    graph = StateGraph(Channels, context_schema=Context)
    graph.add_conditional_edges(START, _edge(_at_start), ["ground", "settle", "report", "draft"])
    for step, then in _STEPS.items():
        graph.add_node(step.__name__, _node(step))
        if isinstance(then, str):
            graph.add_edge(step.__name__, then)
        else:
            graph.add_conditional_edges(step.__name__, _edge(then[0]), then[1])
    return graph.compile(checkpointer=checkpointer)
