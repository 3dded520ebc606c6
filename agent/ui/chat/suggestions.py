"""Suggests questions about a table, from its profile alone."""

import re

from agent.messages import Language
from agent.messages.detection import detect_language
from agent.tables.types import Column, Dataset

_NOT_A_MEASURE = re.compile(
    r"(^|[\W_])(id|code|zip|year|month|week|day|no|number|rank|index)$|^column|编号", re.I
)
_ADDS_UP = re.compile(
    r"revenue|sales|amount|total|profit|cost|spend|quantity|qty|units|count|额|量|收入", re.I
)
_MONEY = re.compile(r"revenue|sales|amount|额|收入", re.I)


def _is_measure(column: Column) -> bool:
    return (
        column.type in ("integer", "number")
        and column.distinct > 2
        and not _NOT_A_MEASURE.search(column.name)
    )


def suggest(dataset: Dataset, most: int = 4) -> list[str]:
    columns = dataset.tables[0].columns
    say = Language.of(detect_language(", ".join(column.name for column in columns)) or Language.EN).say
    measures = [column.name for column in columns if _is_measure(column)]
    measures.sort(key=lambda name: (not _MONEY.search(name), not _ADDS_UP.search(name)))
    groups = [column.name for column in columns if column.type == "text" and 2 <= column.distinct <= 50]
    dated = any(c.type in ("date", "datetime") and str(c.minimum)[:7] != str(c.maximum)[:7] for c in columns)

    measure = measures[0] if measures else ""
    figure = say("suggestion.total" if _ADDS_UP.search(measure) else "suggestion.average", name=measure)
    questions = []
    if measures and dated:
        questions.append(say("suggestion.trend", measure=figure))
    if groups:
        for key, group in (("suggestion.best", groups[0]), ("suggestion.split", groups[-1])):
            questions.append(say(key if measures else "suggestion.count", group=group, measure=figure))
    if len(measures) > 1:
        questions.append(say("suggestion.correlation", name=measure, other=measures[1]))
    if not questions or any(column.missing for column in columns):
        questions.append(say("suggestion.missing"))
    return list(dict.fromkeys(questions))[:most]
