"""Puts steps, conditions and statistics into plain words, for pandas and SQL alike."""

from dataclasses import dataclass, replace

from agent.messages import Language, catalog, clipped
from agent.tables.types import Column
from agent.workflow.explain.terms import ColumnUse, Condition, Operator, Value
from sandbox.contract import Step

SIGNS: dict[Operator, str] = {">": ">", ">=": "≥", "<": "<", "<=": "≤", "==": "=", "!=": "≠"}
STATISTICS = tuple(catalog(Language.EN)["statistic"])  # the pandas methods that can be put in words
_CONDITIONS: dict[Operator, str] = {
    "==": "condition.is",
    "!=": "condition.is_not",
    ">": "condition.above",
    ">=": "condition.at_least",
    "<": "condition.below",
    "<=": "condition.at_most",
    "between": "condition.between",
    "contains": "condition.contains",
    "startswith": "condition.starts_with",
    "endswith": "condition.ends_with",
    "missing": "condition.missing",
    "present": "condition.present",
}
_DATE_CONDITIONS: dict[Operator, str] = {
    ">": "condition.after",
    ">=": "condition.on_or_after",
    "<": "condition.before",
    "<=": "condition.on_or_before",
}
_STEPS = {  # with their counts, and without
    "filter": ("method.filter", "method.filter_brief"),
    "dropna": ("method.dropna", "method.dropna_brief"),
    "drop_duplicates": ("method.drop_duplicates", "method.drop_duplicates_brief"),
    "join": ("method.join", "method.join_brief"),
    "group": ("method.group", "method.group_brief"),
}
_OPPOSITES: dict[Operator, Operator] = {"==": "!=", "!=": "==", "missing": "present", "present": "missing"}


@dataclass(frozen=True)
class Line:
    text: str
    brief: str | None = None  # for the one-line reading, where that is not `text`
    step: int | None = None


@dataclass(frozen=True)
class Phrases:
    language: Language
    columns: dict[str, Column]

    def say(self, key: str, **values: object) -> str:
        return self.language.say(key, **values)

    def listed(self, names: list[str]) -> str:
        return clipped(self.say("list.plain", items=names), 300)

    def value(self, value: Value) -> str:
        return f"'{value}'" if isinstance(value, str) else str(value)

    def column(self, use: ColumnUse) -> str:
        name = clipped(use.name, 80)
        if use.part in ("", "date"):
            return name
        return self.say("method.date_part", part=self.say(f"date_part.{use.part}"), name=name)

    def statistic(self, name: str, subject: str) -> str:
        return self.say("method.statistic", statistic=self.say(f"statistic.{name}"), names=subject)

    def ordered(self, key: str, by: object, **values: object) -> str:
        """A ranking or a sorting, with what it goes by if that is known."""
        return self.say(key, by=self.say("method.by", names=by) if by else "", **values)

    def joined(self, tests: list[str], both: bool, nested: bool) -> str:
        text = self.say("method.and" if both else "method.or").join(tests)
        return f"({text})" if nested and not both else text

    def other_test(self, names: list[str]) -> str:
        return (
            self.say("method.other_test", names=self.listed(names)) if names else self.say("method.any_test")
        )

    def condition(self, condition: Condition, negated: bool = False) -> str:
        if negated and condition.operator in _OPPOSITES:
            return self.condition(replace(condition, operator=_OPPOSITES[condition.operator]))
        is_date = self.columns[condition.column.name].type in ("date", "datetime")
        is_period = is_date and all(isinstance(value, str) for value in condition.values)
        key = (_CONDITIONS | _DATE_CONDITIONS if is_period else _CONDITIONS)[condition.operator]
        text = self.say(key, name=self.column(condition.column), value=self._operand(condition))
        return self.say("method.not", test=text) if negated else text

    def step(self, index: int, step: Step, subject: str = "") -> Line:
        """`subject` is a filter's test, or keys in better words than the step's own."""
        names = subject or self.listed(step.keys) or self.say("method.keys")
        facts = {"rows_in": step.rows_in, "rows_out": step.rows_out, "names": names, "test": names}
        text, brief = (self.say(key, **facts) for key in _STEPS[step.kind])
        if step.kind == "group" and step.rows_out:
            text += self.say("method.groups", count=step.rows_out)
        if step.kind in ("group", "join") and step.rows_lost:
            text += self.say(
                "method.group_lost" if step.kind == "group" else "method.join_lost", lost=step.rows_lost
            )
        return Line(text, brief, None if step.kind == "group" else index)

    def _operand(self, condition: Condition) -> str:
        if condition.statistic:
            return self.say("method.its", statistic=self.say(f"statistic.{condition.statistic}"))
        if not condition.values:
            return condition.other or self.say("method.computed")
        joint = self.say("method.to" if condition.operator == "between" else "method.or")
        return clipped(joint.join(map(self.value, condition.values)), 200)
