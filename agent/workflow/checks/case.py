"""`Case`: the task, code and run that a check is given, with `fault` and `doubt` to report findings."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import JsonValue

from agent.messages import Message
from agent.tables.query import distinct_values
from agent.tables.types import Column, Table
from agent.types import Redactable
from agent.workflow.explain.syntax import Program, conditions_of
from agent.workflow.explain.terms import Condition
from agent.workflow.task import CurableFinding, Task
from sandbox.contract import Anomaly, Execution


def listed(values: Iterable[object]) -> str:
    return ", ".join(map(repr, values))


def folded(value: object) -> str:
    return str(value).strip().casefold()


@dataclass(frozen=True)
class Case:
    task: Task
    program: Program
    execution: Execution

    @cached_property
    def conditions(self) -> list[Condition]:
        return conditions_of(self.program)

    @cached_property
    def tests_of_values(self) -> list[Condition]:
        """The tests on columns whose values are still those in the table."""
        return [
            test
            for test in self.conditions
            if test.values and not test.column.converted and test.column.name not in self.program.written
        ]

    @property
    def adds_up(self) -> bool:
        return bool(self.program.words & {"sum", "size", "count", "count_if", "value_counts", "len"})

    @property
    def value(self) -> JsonValue:
        return self.execution.result.value if self.execution.result else None

    @cached_property
    def cells(self) -> list[JsonValue]:
        """Every single value in the result."""
        cells: list[JsonValue] = []
        waiting = [self.value] if self.execution.result else []
        while waiting:
            value = waiting.pop()
            if isinstance(value, list | dict):
                waiting += reversed(list(value.values()) if isinstance(value, dict) else value)
            else:
                cells.append(value)
        return cells

    @cached_property
    def labels(self) -> str:
        """The result as text, in which to look for a column's name."""
        return str(self.value)

    def anomalies(self, kind: str) -> list[Anomaly]:
        return [anomaly for anomaly in self.execution.anomalies if anomaly.kind == kind]

    def was_said(self, text: str) -> bool:
        """Whether the user wrote this text, as a whole number or the start of a word: 'Raft' in "rafts"."""
        task = self.task
        lines = [task.question, *task.guidance, *task.definitions, *(turn.question for turn in task.history)]
        said = "\n".join(lines).casefold()
        pattern = rf"(?<![a-z0-9]){re.escape(text.casefold())}(?![0-9{'a-z' if len(text) < 3 else ''}])"
        return re.search(pattern, said + "\n" + said.replace(",", "")) is not None

    def is_dated(self, name: str) -> bool:
        return any(column.type in ("date", "datetime") for _, column in self.columns_named(name))

    def columns_named(self, name: str) -> list[tuple[Table, Column]]:
        """Each column of this name, with its table. Tables that the code reads are preferred."""
        tables = self.task.dataset.tables
        places = [(table, column) for table in tables for column in table.columns if column.name == name]
        return [place for place in places if place[0] in self.program.tables] or places

    def values_of(self, name: str) -> list[str] | None:
        """All the text that a column holds, commonest first; None if there is too much."""
        lists = [
            distinct_values(table, name)
            for table, column in self.columns_named(name)
            if column.type == "text"
        ]
        return None if None in lists else list(dict.fromkeys(value for each in lists for value in each or []))

    def fault(self, check: str, message: Message, cure: Redactable | str) -> CurableFinding:
        return self._finding(check, "fault", message, cure)

    def doubt(self, check: str, message: Message, cure: Redactable | str = "") -> CurableFinding:
        """With no cure, it is only shown: another attempt could not help."""
        return self._finding(check, "doubt", message, cure)

    def _finding(
        self, check: str, severity: Literal["fault", "doubt"], message: Message, cure: Redactable | str
    ) -> CurableFinding:
        """A cure given as a plain string must hold no value from the data."""
        advice = Redactable.public(cure) if isinstance(cure, str) else cure
        return CurableFinding(check=check, severity=severity, message=message, cure=advice)
