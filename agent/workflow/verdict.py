"""What is said beside the chosen attempt, or instead of one."""

import json

from pydantic import JsonValue

from agent.types import Alternative, MethodLine
from agent.workflow.context import Context
from agent.workflow.explain.method import describe, reading
from agent.workflow.generation.replies import stated_assumptions
from agent.workflow.other_readings import losses
from agent.workflow.state import Comparison, State, Verdict
from agent.workflow.task import Ambiguity, Attempt, Task
from agent.workflow.wording import clipped, is_chinese

_WORDS = {
    "follows": ("This follows on from “{}”.", "接续之前的问题：“{}”。"),
    "added": ("You added: “{}”", "您补充了：“{}”"),
    "replied": ("Asked “{}”, you replied: “{}”", "对于“{}”，您的回答是：“{}”"),
    "picked": ("Of two readings, you chose this one: {}", "在两种理解中，您选择了：{}"),
    "differed": (
        "Worked out two ways, this gave different results. The one shown is {} ({}). The other is {} ({}).",
        "用两种方法计算，结果不一致。所示结果为 {}（{}）；另一结果为 {}（{}）。",
    ),
    "agreed": ("Worked out a second way, with the same result.", "已用第二种方法核对，结果一致。"),
    "mended": (
        "Two calculations first differed. The model saw both and corrected one, and now they agree.",
        "两种算法起初结果不同。模型对比后修正了其中一种，现在结果一致。",
    ),
    "in words": ("Nothing was computed for this reply.", "此回复未经任何计算。"),
    "none": ("Not cross-checked by a second calculation.", "未经第二种方法核对。"),
    "unchecked": (
        "This could not be worked out a second way, and a small model often errs. "
        "Read how it was computed before you rely on it.",
        "无法用第二种方法核对，而小模型常会出错。采用之前请先查看计算过程。",
    ),
    "ambiguous": (
        "The file can be read in two ways. With {}, as shown, the result is {}. With {}, it is {}.",
        "文件有两种读法。按“{}”（如上所示），结果为 {}；按“{}”，结果为 {}。",
    ),
    "with": ("With {}", "按“{}”"),
    "no result": ("not known", "未知"),
    "other detail": ("different in its details or its chart", "细节或图表有所不同"),
    "data": ("Data: {}", "数据：{}"),
    "untold": ("See its code.", "请查看其代码。"),
}


def reach_verdict(state: State, context: Context) -> Verdict:
    task = context.task(state)
    if state.chosen is None:
        if state.words:
            unreckoned = [_say("in words", task)] * state.small_model
            return Verdict(assumptions=_context_of(task, state) + unreckoned)
        return Verdict(error=_account_of_failure(state, task))
    attempt, comparison = state.attempts[state.chosen], state.comparison or Comparison(outcome="none")
    stated = stated_assumptions(attempt.code) if state.options.checks else []
    stated = [line for line in stated if line not in state.outdated]
    planned = state.plan.assumptions if state.plan else []  # the code was told to make them
    assumptions = [*_context_of(task, state), *stated, *planned, *task.definitions]
    doubts = [*state.warnings, *(finding.message for finding in attempt.findings), *losses(task, attempt)]
    doubts += [_ambiguity_doubt(task, attempt, ambiguity) for ambiguity in attempt.ambiguities or []]
    alternatives = _alternatives(task, state, comparison)
    if comparison.picked:
        assumptions.append(_say("picked", task, alternatives[comparison.rivals.index(state.chosen)].reading))
    elif alternatives:
        both = [
            text for each in alternatives for text in (_in_brief(each.result), each.reading.rstrip(".。"))
        ]
        doubts.append(_say("differed", task, *both))
    elif state.small_model and state.comparison and comparison.outcome == "none":
        doubts.append(_say("unchecked", task))
    elif comparison.mended:
        assumptions.append(_say("mended", task))
    method = [*describe(task, attempt), *(MethodLine(text=line) for line in _files(task))]
    if state.comparison and not alternatives:
        method.append(MethodLine(text=_say(comparison.outcome, task)))
    return Verdict(
        assumptions=list(dict.fromkeys(assumptions)),
        doubts=list(dict.fromkeys(doubts)),
        method=method,
        cross_check=comparison.outcome,
        alternatives=_both_readings(task, attempt, state.ambiguity) if state.ambiguity else alternatives,
    )


def _say(what: str, task: Task, *details: str) -> str:
    return _WORDS[what][is_chinese(task.question)].format(*details)


def _context_of(task: Task, state: State) -> list[str]:
    """What the question's own words do not tell a reader of the exported report."""
    sent = task.history if state.followed is None else task.history[len(task.history) - state.followed :]
    earlier = "” → “".join(clipped(turn.question, 120) for turn in sent)
    added = [
        _say("replied", task, state.asked_back[said], said)
        if said in state.asked_back
        else _say("added", task, said)
        for said in task.guidance
    ]
    return [_say("follows", task, earlier)] * bool(sent) + added


def _alternatives(task: Task, state: State, comparison: Comparison) -> list[Alternative]:
    attempts = [state.attempts[rival] for rival in comparison.rivals]
    readings = comparison.readings or [
        "; ".join(filter(None, [*stated_assumptions(attempt.code), reading(task, attempt)]))
        for attempt in attempts
    ]
    return [
        Alternative(
            reading=told or _say("untold", task),
            result=attempt.result.value if attempt.result else None,
            code=attempt.code,
        )
        for attempt, told in zip(attempts, readings, strict=True)
    ]


def _files(task: Task) -> list[str]:
    return [_say("data", task, told) for told in task.files.values()]


def _ambiguity_doubt(task: Task, attempt: Attempt, ambiguity: Ambiguity) -> str:
    shown, other = _in_brief(attempt.result.value if attempt.result else None), _in_brief(ambiguity.result)
    if not ambiguity.ran or other == shown:
        other = _say("other detail" if ambiguity.ran else "no result", task)
    return _say("ambiguous", task, ambiguity.point.used.text, shown, ambiguity.point.other.text, other)


def _both_readings(task: Task, attempt: Attempt, ambiguity: Ambiguity) -> list[Alternative]:
    results = attempt.result.value if attempt.result else None, ambiguity.result
    return [
        Alternative(reading=_say("with", task, reading.text), result=result, code=attempt.code)
        for reading, result in zip((ambiguity.point.used, ambiguity.point.other), results, strict=True)
    ]


def _in_brief(result: JsonValue) -> str:
    if isinstance(result, list):
        return clipped("; ".join(map(_in_brief, result[:20])), 120) or "[]"
    if isinstance(result, dict):
        return clipped(", ".join(map(_in_brief, result.values())), 120)
    if isinstance(result, float):
        return f"{result:,.2f}" if abs(result) >= 100 else f"{result:.4g}"
    return clipped(result if isinstance(result, str) else json.dumps(result), 120)


def why_it_failed(attempt: Attempt) -> str:
    faults = [finding.message for finding in attempt.findings if finding.severity == "fault"]
    return " ".join(faults) or attempt.summary().error or "The code gave no result."


def _account_of_failure(state: State, task: Task) -> str:
    attempts = state.attempts
    if len(attempts) == 1:
        tried = [f"No answer was found. {why_it_failed(attempts[0])}"]
    else:
        tried = [f"No answer was found in {len(attempts)} attempts." if attempts else "No answer was found."]
        tried += [f"Attempt {number}: {why_it_failed(attempt)}" for number, attempt in enumerate(attempts, 1)]
    files = _files(task) * state.options.unattended
    return "\n".join(filter(None, [*tried, *state.changes, *files, state.stopped]))
