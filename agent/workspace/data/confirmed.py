"""The answers that a user has marked as right, which serve as examples for like questions."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from agent.errors import InputError
from agent.store.documents import DocumentStore
from agent.store.run_record import RunRecord
from agent.tables.types import Dataset
from agent.types import Redactable
from agent.workflow.task import Example

_LONGEST_EXAMPLE = 4000


class Confirmed(BaseModel):
    """Part of the stored format. It holds no rows or result, and outlives its conversation."""

    run: str
    question: str  # with those that it follows, and what the user added
    code: str
    is_blind: bool  # its writer saw no value from the data, so strict privacy may send it
    tables: dict[str, list[str]]  # the columns of each that the code reads
    first_table: str  # which was `df`
    made: datetime = Field(default_factory=lambda: datetime.now(UTC))

    def on(self, dataset: Dataset) -> Example | None:
        """None unless every table that it reads has a twin here."""
        names = {}
        for old, columns in self.tables.items():
            twins = [table.name for table in dataset.tables if table.column_set == frozenset(columns)]
            if not twins:
                return None
            new = old if old in twins else twins[0]
            if new != old and old in self.code:
                names[f"table {old}"] = f"tables[{new!r}]"
            if old == self.first_table and dataset.tables[0].name not in twins:
                names["df"] = f"tables[{new!r}]"
        code = Redactable(text=self.code, private=self.code * self.is_blind)
        return Example(question=self.question, code=code, tables=names)


class ConfirmedAnswers:
    def __init__(self, store: DocumentStore) -> None:
        self._store = store

    def add(self, run: RunRecord, code: str) -> None:
        """It takes the place of an earlier answer to the same question on the same columns."""
        from agent.workflow.explain.syntax import Program

        if run.kind == "exec":
            raise InputError(f"Run {run.id} is a script, and answers no question.")
        if run.replaced:
            raise InputError(
                f"Run {run.id} had other values than its question names. Confirm the first answer."
            )
        task = run.task
        tables = Program(code, task.dataset).tables or task.dataset.tables
        confirmed = Confirmed(
            run=run.id,
            question=" → ".join(
                [*(turn.question for turn in task.history), " ".join([task.question, *run.guidance])]
            ),
            code=code,
            is_blind=run.options.privacy == "strict" and run.kind == "ask",
            tables={table.name: sorted(table.column_set) for table in tables},
            first_table=task.dataset.tables[0].name,
        )
        for old in self.all():
            is_same = old.question.casefold() == confirmed.question.casefold()
            if is_same and sorted(old.tables.values()) == sorted(confirmed.tables.values()):
                self._store.delete(old.run)
        self._store.put(run.id, confirmed.model_dump(mode="json"))

    def all(self) -> list[Confirmed]:
        """The latest first."""
        stored = (Confirmed(**each) for each in self._store.all().values())
        return sorted(stored, key=lambda each: each.made, reverse=True)

    def holds(self, run: RunRecord) -> bool:
        return (self._store.get(run.id) or {}).get("code") == run.answer.code

    def forget(self, run_id: str) -> bool:
        return self._store.delete(run_id)

    def examples(self, questions: list[str], dataset: Dataset, without: str = "") -> list[Example]:
        """`questions` are the one asked and those that it follows. None has the code `without`."""
        kept = [each for each in self.all() if each.code != without and len(each.code) <= _LONGEST_EXAMPLE]
        if not (fitting := list(filter(None, (each.on(dataset) for each in kept)))):
            return []
        from agent.workflow.grounding.confirmed import most_alike

        return most_alike(" ".join(questions), fitting)
