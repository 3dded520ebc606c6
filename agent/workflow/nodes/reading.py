"""The model reads a column's different values, on the host. Its labels become a table that code can count.

Every reply is stored as it comes, so a run that is resumed repeats no batch.
"""

import json
import re
from collections.abc import Iterator

from langgraph.types import interrupt
from pydantic import RootModel, ValidationInfo, model_validator

from agent.messages import Message, clipped
from agent.tables.names import tidy, unique
from agent.tables.query import distinct_values, preview
from agent.tables.types import LABEL, Recipe, Table
from agent.types import Event, Pending, Redactable
from agent.workflow.context import Context
from agent.workflow.gateway import BudgetSpent, Parts, why_stopped
from agent.workflow.generation.json_replies import ask_for
from agent.workflow.grounding.cards import estimate_tokens
from agent.workflow.state import Decision, State, TextJob

MAX_TEXTS_READ = 3  # columns, for one question
MOST_VALUES = 20_000
FREE_BATCHES = 3  # a larger job waits for the user
_BATCH_VALUES, _BATCH_CHARACTERS = 50, 12_000
_OVERHEAD_TOKENS, _LABEL_TOKENS = 350, 8
_LONGEST_LABEL = 80
_LABELS_SHOWN = 60


class Labels(RootModel[dict[int, str]]):
    @model_validator(mode="after")
    def _is_whole(self, info: ValidationInfo) -> "Labels":
        if missing := [n for n in range(1, (info.context or 0) + 1) if not self.root.get(n, "").strip()]:
            raise ValueError(f"text {missing[0]} has no label")
        return self


def read_text(state: State, context: Context) -> None:
    job, state.text_job, state.texts_read = state.text_job, None, state.texts_read + 1
    assert job is not None
    tables, language = context.asked.dataset.tables, context.asked.language
    table = next((each for each in tables if each.name == job.table), tables[0])
    if context.gateway.privacy == "strict":
        state.stopped = Message("made.strict", column=job.column)
        return
    values = distinct_values(table, job.column, MOST_VALUES)
    if not values or max(map(len, values)) > _BATCH_CHARACTERS:
        state.stopped = Message(
            "made.too_much", column=job.column, count=MOST_VALUES, length=_BATCH_CHARACTERS
        )
        return
    earlier = _earlier_labels(tables, table, job)
    known = _labels_in(earlier) if earlier else {}
    new = [value for value in values if value not in known]
    job.labels = [*job.labels, *dict.fromkeys(known.values())]
    batches = list(_batches(new)) if new else []
    if len(batches) > FREE_BATCHES or (state.options.review and batches):
        tokens = sum(estimate_tokens(value) + _LABEL_TOKENS for value in new) + _OVERHEAD_TOKENS * len(
            batches
        )
        cost = language.say(
            "made.cost", column=job.column, count=len(new), calls=len(batches), tokens=round(tokens, -2)
        )
        decision = Decision(**interrupt(Pending(kind="cost", text=cost).model_dump()))
        if decision.reply is not None:
            state.guidance.append(decision.reply)
            state.looks.append(Redactable.public("The user did not agree to the cost of reading that text."))
            return
    try:
        labels = _labels(context, job, batches)
    except BudgetSpent as error:
        state.stopped = why_stopped(error)
        return
    given = known | dict(zip(new, labels, strict=True))
    _add_table(state, context, job, table.name, {value: given[value] for value in values}, earlier)


def _earlier_labels(tables: list[Table], source: Table, job: TextJob) -> Table | None:
    """Of the same job. They stay, with the user's corrections, and only new values are read."""
    wanted = [source.name], job.column, job.task
    return next(
        (t for t in tables if t.recipe and (t.recipe.inputs, t.recipe.column, t.recipe.task) == wanted), None
    )


def _labels_in(table: Table) -> dict[str, str]:
    return dict(preview(table, table.rows).dropna().itertuples(index=False))


def _batches(values: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    for value in values:
        if batch and (len(batch) == _BATCH_VALUES or sum(map(len, batch)) + len(value) > _BATCH_CHARACTERS):
            yield batch
            batch = []
        batch.append(value)
    yield batch


def _labels(context: Context, job: TextJob, batches: list[list[str]]) -> list[str | None]:
    """One batch after another, so that each is told the labels that the earlier ones brought."""
    known = {label.casefold(): label for label in job.labels}
    given: list[str | None] = []
    total = sum(map(len, batches))
    for batch in batches:
        doing = f"The model is reading {job.column}: {len(given):,} of {total:,}"
        context.emit(Event(kind="progress", text=doing, data={"fraction": len(given) / total}))
        seen = {
            "task": job.task,
            "labels": json.dumps(list(known.values())[:_LABELS_SHOWN], ensure_ascii=False),
            "texts": json.dumps(dict(enumerate(batch, 1)), ensure_ascii=False, indent=0),
        }
        parts: dict[str, Parts] = {name: Redactable(text=text, private="") for name, text in seen.items()}
        reply = ask_for(Labels, context.gateway, "label", parts, len(batch))
        for number in range(1, len(batch) + 1):
            label = clipped(tidy(reply.root[number]), _LONGEST_LABEL) if reply else None
            given.append(known.setdefault(label.casefold(), label) if label else None)
    return given


def _add_table(
    state: State,
    context: Context,
    job: TextJob,
    source: str,
    labels: dict[str, str | None],
    earlier: Table | None,
) -> None:
    import pandas as pd

    tables = context.asked.dataset.tables
    recipe = Recipe(question=context.asked.question, inputs=[source], column=job.column, task=job.task)
    wanted = "_".join([*re.findall(r"\w+", job.column[:40]), "labels"])
    name = earlier.name if earlier else unique([*(table.name for table in tables), wanted])[-1]
    recipe.corrected = earlier.recipe.corrected if earlier and earlier.recipe else 0
    context.add_table(
        name, pd.DataFrame({job.column: list(labels), LABEL: pd.array(list(labels.values()), "str")}), recipe
    )
    state.looks.append(Redactable.public(f"The text is read: its labels are in tables[{name!r}]."))
    if unlabelled := sum(label is None for label in labels.values()):
        state.warnings.append(
            Message("made.unlabelled", count=unlabelled, total=len(labels), column=job.column)
        )
