"""The way of a question. Every route is a function of the state, so a branch can start after any step."""

import time
from collections.abc import Callable
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from agent.errors import Cancelled
from agent.records import Event
from agent.workflow import nodes, thorough
from agent.workflow.coding import settled
from agent.workflow.context import Context
from agent.workflow.state import State, options_of, trials_of

Graph = CompiledStateGraph[State, Context, State, State]


def _at_start(state: State) -> str:
    return "report" if state.get("comment") else "understand"


def _after_understand(state: State) -> str:
    if state.get("given"):
        return "execute"
    return "plan" if options_of(state).effort == "thorough" and "plan" not in state else "generate"


def _after_plan(state: State) -> str | list[Send]:
    plan = state["plan"]
    if plan.get("question_back"):
        return "ask_back"
    if plan.get("look"):
        return "look"
    return [Send("part", {"question": part, "whole": state}) for part in plan.get("parts", [])] or "generate"


def _after_merge(state: State) -> str:
    return _to_run(state) if state.get("given") else "generate"


def _after_generate(state: State) -> str:
    if state.get("stopped"):
        return "settle"
    return "validate" if state["trials"][-1]["findings"] else _to_run(state)


def _to_run(state: State) -> str:
    return "review" if options_of(state).review else "execute"


def _after_review(state: State) -> str:
    return "understand" if state.get("rejected") else "execute"


def _after_validate(state: State) -> str:
    trials = trials_of(state)
    done = trials[-1].usable if state.get("given") else settled(trials)
    if not done and _may_retry(state):
        return "generate"
    unreviewed = trials[-1].usable and nodes.best_attempt(state) == len(trials) - 1
    return "critique" if options_of(state).effort == "thorough" and unreviewed else "settle"


def _after_critique(state: State) -> str:
    return "generate" if state["rejected"] and _may_retry(state) else "settle"


def _after_settle(state: State) -> str:
    return "report" if state["chosen"] is not None and options_of(state).report else END


def _may_retry(state: State) -> bool:
    return len(state["trials"]) < options_of(state).max_attempts


def _traced(step: Callable[[Any, Context], State]) -> Any:
    def node(state: State, runtime: Runtime[Context]) -> State:
        context = runtime.context
        if context.gateway.cancelled() and step is not nodes.report:
            raise Cancelled
        context.emit(Event(kind="step", step=step.__name__))
        started = time.perf_counter()
        change = step(state, context)
        context.emit(
            Event(kind="step_done", step=step.__name__, data={"seconds": time.perf_counter() - started})
        )
        return change

    return node


def build_graph(checkpointer: BaseCheckpointSaver[Any] | None = None) -> Graph:
    graph = StateGraph(State, context_schema=Context)
    for step in (
        nodes.understand,
        thorough.plan,
        thorough.ask_back,
        thorough.look,
        thorough.part,
        thorough.merge,
        nodes.generate,
        nodes.review,
        nodes.execute,
        nodes.validate,
        thorough.critique,
        nodes.settle,
        nodes.report,
    ):
        graph.add_node(step.__name__, _traced(step))

    graph.add_conditional_edges(START, _at_start, ["understand", "report"])
    graph.add_conditional_edges("understand", _after_understand, ["generate", "plan", "execute"])
    graph.add_conditional_edges("plan", _after_plan, ["ask_back", "look", "part", "generate"])
    graph.add_edge("ask_back", "plan")
    graph.add_edge("look", "plan")
    graph.add_edge("part", "merge")
    graph.add_conditional_edges("merge", _after_merge, ["review", "execute", "generate"])
    graph.add_conditional_edges("generate", _after_generate, ["review", "execute", "validate", "settle"])
    graph.add_conditional_edges("review", _after_review, ["execute", "understand"])
    graph.add_edge("execute", "validate")
    graph.add_conditional_edges("validate", _after_validate, ["generate", "critique", "settle"])
    graph.add_conditional_edges("critique", _after_critique, ["generate", "settle"])
    graph.add_conditional_edges("settle", _after_settle, ["report", END])
    graph.add_edge("report", END)
    return graph.compile(checkpointer=checkpointer)
