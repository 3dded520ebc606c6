"""A short title for an answer, for a reader who has not seen the conversation."""

from pathlib import Path

from agent.messages import clipped
from agent.report.figures import untraced
from agent.report.results import sections
from agent.store.run_record import RunRecord
from agent.workflow.generation.replies import marked
from agent.workflow.params import values_set

_LONGEST = 100


def title_of(run: RunRecord) -> str:
    """With the values that were set, since the question may name others."""
    return with_values_set(own_title(run), run)


def with_values_set(title: str, run: RunRecord) -> str:
    given = "; ".join(f"{name}: {value}" for name, value in values_set(run.answer.code).items())
    return f"{title} ({given})" if given else title


def own_title(run: RunRecord) -> str:
    task, code = run.task, run.answer.code
    asked = [*(turn.question for turn in task.history), task.question]
    title = marked(code, "title")
    # It was written before there was a result, so a figure of its own would be a guess.
    if not title or untraced(title, [*asked, code.replace(title, "")]):
        stands_alone = len(asked) == 1 and run.kind != "exec"
        title = (
            task.question
            if stands_alone
            else _from_result(run) or ": ".join(dict.fromkeys([asked[0], asked[-1]]))
        )
    return clipped(" ".join(title.split()), _LONGEST)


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
