"""What a check is given, and how it reports."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import JsonValue

from agent.records import Worded
from agent.tables.types import Column, Table
from agent.workflow.explain.filters import Filter, filters_of
from agent.workflow.explain.syntax import Program
from agent.workflow.task import CurableFinding, Task
from agent.workflow.understanding import Understanding
from agent.workflow.understanding.fields import Field
from sandbox.contract import Execution

Message = tuple[str, str]  # English, Chinese


@dataclass(frozen=True)
class Case:
    task: Task
    understanding: Understanding
    program: Program
    execution: Execution

    @cached_property
    def filters(self) -> list[Filter]:
        return filters_of(self.program)

    @cached_property
    def said(self) -> str:
        """All that can be the source of a filter."""
        task = self.task
        earlier = [
            text for turn in task.history for text in (turn.question, turn.code.text, turn.result.text)
        ]
        briefing = [line.text for line in task.briefing]
        return "\n".join([task.question, *task.guidance, *task.definitions, *briefing, *earlier]).casefold()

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

    def was_said(self, text: str) -> bool:
        """As a whole number, or as the start of a word: "rafts" says 'Raft', but "for" does not say 'F'."""
        pattern = rf"(?<![a-z0-9]){re.escape(text)}(?![0-9{'a-z' if len(text) < 3 else ''}])"
        return re.search(pattern, self.said + "\n" + self.said.replace(",", "")) is not None

    def is_dated(self, name: str) -> bool:
        fields = [Field(*home) for home in self.homes(name)]
        return any(
            field.is_date
            or field.is_year
            or (field.meanings & {"year", "month", "weekday"} and not (field.is_measure and field.words[1:]))
            for field in fields
        )

    def homes(self, name: str) -> list[tuple[Table, Column]]:
        """Every table that has a column of this name."""
        tables = self.task.dataset.tables
        return [(table, column) for table in tables for column in table.columns if column.name == name]

    def fault(self, check: str, message: Message, cure: Worded | str) -> CurableFinding:
        return self._finding(check, "fault", message, cure)

    def doubt(self, check: str, message: Message, cure: Worded | str = "") -> CurableFinding:
        """With no cure, it is only shown: another attempt could not help."""
        return self._finding(check, "doubt", message, cure)

    def _finding(
        self, check: str, severity: Literal["fault", "doubt"], message: Message, cure: Worded | str
    ) -> CurableFinding:
        """A cure given as a plain string must hold no value from the data."""
        worded = Worded.public(cure) if isinstance(cure, str) else cure
        text = message[self.understanding.chinese]
        return CurableFinding(check=check, severity=severity, message=text, cure=worded)
