"""A short title for an answer, for a reader who has not seen the conversation."""

from collections.abc import Sequence
from pathlib import Path

from agent.messages import clipped
from agent.report.figures import untraced
from agent.report.results import sections
from agent.store.run_record import RunRecord
from agent.workflow.explain.param_calls import values_set
from agent.workflow.generation.replies import marked
from agent.workflow.params import mentions

_LONGEST = 100


def title_of(run: RunRecord) -> str:
    """With the values that were set, since the question may name others."""
    return with_values_set(own_title(run), run)


def with_values_set(title: str, run: RunRecord) -> str:
    from agent.workspace.replay.recipes import needed_tables

    kept = needed_tables(run.answer.code, run.task.dataset) if run.replaced else []
    scripts = [*(table.recipe.code for table in kept if table.recipe), run.answer.code]
    given = {name: value for code in scripts for name, value in values_set(code).items()}
    return f"{title} ({'; '.join(f'{name}: {value}' for name, value in given.items())})" if given else title


def own_title(run: RunRecord) -> str:
    asked = [*(turn.question for turn in run.task.history), run.task.question]
    title = marked(run.answer.code, "title")
    if not (title and holds_for(title, run)):
        stands_alone = len(asked) == 1 and run.kind != "exec" and not run.replaced
        questions = "" if run.replaced else ": ".join(dict.fromkeys([asked[0], asked[-1]]))
        title = asked[0] if stands_alone else _from_result(run) or questions
    return clipped(" ".join(title.split()), _LONGEST) or run.task.language.say("heading.result")


def holds_for(title: str, run: RunRecord, old_values: Sequence[str] = ()) -> bool:
    """Whether a title from before the run has no figure of its own, and names no value that has changed."""
    known = [
        *(turn.question for turn in run.task.history),
        run.task.question,
        run.answer.code.replace(title, ""),
    ]
    return not (untraced(title, known) or mentions(title, [*run.replaced, *old_values], run.task.language))


def _from_result(run: RunRecord) -> str:
    from agent.report.charts.pictures import description_of

    charts = filter(None, (description_of(Path(picture)) for picture in run.answer.charts))
    if title := next((chart.title for chart in charts if chart.title), ""):
        return title
    table, *others = sections(run.answer.result)
    names = [name.replace("_", " ") for name in table.columns]
    measures = [name for at, name in enumerate(names) if table.is_measure(at)]
    labels = [name for name in names if name not in measures]
    if others or table.is_named_values or not (0 < len(measures) <= 3 and 0 < len(labels) <= 2):
        return ""
    title = run.task.language.say("report.title_by", measures=measures, labels=labels)
    return title[0].upper() + title[1:]
