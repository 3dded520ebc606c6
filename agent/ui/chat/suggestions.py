"""Questions worth asking of a table, from its profile alone."""

import re

from agent.tables.types import Column, Dataset

_NOT_A_MEASURE = re.compile(
    r"(^|[\W_])(id|code|zip|year|month|week|day|no|number|rank|index)$|^column|编号", re.I
)
_ADDS_UP = re.compile(
    r"revenue|sales|amount|total|profit|cost|spend|quantity|qty|units|count|额|量|收入", re.I
)
_MONEY = re.compile(r"revenue|sales|amount|额|收入", re.I)
_CHINESE = re.compile("[一-鿿]")

_ENGLISH = {
    "sum": "total",
    "mean": "average",
    "trend": "Show the {how} {measure} by month as a chart",
    "best": "Which {group} has the highest {how} {measure}?",
    "split": "What is the {how} {measure} for each {group}?",
    "count": "How many rows are there for each {group}?",
    "link": "What is the correlation between {measure} and {other}?",
    "missing": "How many values are missing in each column?",
}
_IN_CHINESE = {
    "sum": "总",
    "mean": "平均",
    "trend": "用图表显示每月{how}{measure}的趋势",
    "best": "哪个{group}的{how}{measure}最高？",
    "split": "各{group}的{how}{measure}是多少？",
    "count": "各{group}有多少条记录？",
    "link": "{measure}和{other}的相关系数是多少？",
    "missing": "每一列有多少缺失值？",
}


def _is_measure(column: Column) -> bool:
    return (
        column.type in ("integer", "number")
        and column.distinct > 2
        and not _NOT_A_MEASURE.search(column.name)
    )


def suggest(dataset: Dataset, most: int = 4) -> list[str]:
    columns = dataset.tables[0].columns
    words = (
        _IN_CHINESE if sum(bool(_CHINESE.search(c.name)) for c in columns) * 2 > len(columns) else _ENGLISH
    )
    measures = [column.name for column in columns if _is_measure(column)]
    measures.sort(key=lambda name: (not _MONEY.search(name), not _ADDS_UP.search(name)))
    groups = [column.name for column in columns if column.type == "text" and 2 <= column.distinct <= 50]
    dated = any(c.type in ("date", "datetime") and str(c.minimum)[:7] != str(c.maximum)[:7] for c in columns)

    measure = measures[0] if measures else ""
    about = {"measure": measure, "how": words["sum" if _ADDS_UP.search(measure) else "mean"]}
    questions = []
    if measures and dated:
        questions.append(words["trend"].format(**about))
    if groups:
        questions.append(words["best" if measures else "count"].format(group=groups[0], **about))
        questions.append(words["split" if measures else "count"].format(group=groups[-1], **about))
    if len(measures) > 1:
        questions.append(words["link"].format(other=measures[1], **about))
    if not questions or any(column.missing for column in columns):
        questions.append(words["missing"])
    return list(dict.fromkeys(questions))[:most]
