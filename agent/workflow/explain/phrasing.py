"""Steps, conditions and statistics in plain words, English or Chinese."""

from dataclasses import dataclass, replace

from agent.tables.types import Column
from agent.workflow.explain.method_words import WORDS
from agent.workflow.explain.terms import ColumnUse, Condition, Operator, Value
from agent.workflow.wording import clipped
from sandbox.contract import Step

SIGNS: dict[Operator, str] = {">": ">", ">=": "≥", "<": "<", "<=": "≤", "==": "=", "!=": "≠"}
STATISTICS = {
    "sum": ("total", "总和"),
    "mean": ("average", "平均值"),
    "median": ("median", "中位数"),
    "max": ("highest value", "最大值"),
    "min": ("lowest value", "最小值"),
    "std": ("standard deviation", "标准差"),
    "var": ("variance", "方差"),
    "skew": ("skewness", "偏度"),
    "kurt": ("kurtosis", "峰度"),
    "mode": ("commonest value", "众数"),
    "quantile": ("percentile", "分位数"),
    "nunique": ("number of different values", "不同值的个数"),
    "count": ("number of values", "个数"),
    "diff": ("change from one to the next", "逐期变化"),
    "cumsum": ("running total", "累计值"),
    "pct_change": ("relative change from one to the next", "环比变化"),
}
_PARTS = {
    "year": "年份",
    "quarter": "季度",
    "month": "月份",
    "week": "周",
    "date": "日期",
    "weekday": "星期",
    "hour": "小时",
}
_OPERATORS = {
    "==": ("is {}", "为 {}"),
    "!=": ("is not {}", "不是 {}"),
    ">": ("is above {}", "大于 {}"),
    ">=": ("is at least {}", "不小于 {}"),
    "<": ("is below {}", "小于 {}"),
    "<=": ("is at most {}", "不大于 {}"),
    "between": ("is from {}", "在 {} 之间"),
    "contains": ("contains {}", "包含 {}"),
    "startswith": ("starts with {}", "以 {} 开头"),
    "endswith": ("ends with {}", "以 {} 结尾"),
    "missing": ("is missing", "缺失"),
    "present": ("is not missing", "不缺失"),
}
_DATE_OPERATORS = {
    ">": ("is after {}", "晚于 {}"),
    ">=": ("is on or after {}", "不早于 {}"),
    "<": ("is before {}", "早于 {}"),
    "<=": ("is on or before {}", "不晚于 {}"),
}
_OPPOSITES: dict[Operator, Operator] = {"==": "!=", "!=": "==", "missing": "present", "present": "missing"}


@dataclass(frozen=True)
class Line:
    text: str
    brief: str | None = None  # for the one-line reading, where that is not `text`
    step: int | None = None


@dataclass(frozen=True)
class Phrases:
    chinese: bool
    columns: dict[str, Column]

    def say(self, key: str, **values: object) -> str:
        return WORDS[key][self.chinese].format(**values)

    def listed(self, names: list[str]) -> str:
        return clipped(("、" if self.chinese else ", ").join(names), 300)

    def value(self, value: Value) -> str:
        return f"'{value}'" if isinstance(value, str) else str(value)

    def column(self, use: ColumnUse) -> str:
        name = clipped(use.name, 80)
        if use.part in ("", "date"):
            return name
        return f"{name} 的{_PARTS[use.part]}" if self.chinese else f"the {use.part} of {name}"

    def statistic(self, name: str, subject: str) -> str:
        return self.say("statistic", statistic=STATISTICS[name][self.chinese], names=subject)

    def pick(self, end: str, count: object, by: object) -> str:
        return self.say(end, count=count, names=self.say("by", names=by) if by else "").replace(
            "the 1 ", "the "
        )

    def joined(self, tests: list[str], both: bool, nested: bool) -> str:
        text = self.say("and" if both else "or").join(tests)
        return f"({text})" if nested and not both else text

    def other_test(self, names: list[str]) -> str:
        return self.say("other_test", names=self.listed(names)) if names else self.say("any_test")

    def condition(self, condition: Condition, negated: bool = False) -> str:
        if negated and condition.operator in _OPPOSITES:
            return self.condition(replace(condition, operator=_OPPOSITES[condition.operator]))
        is_date = self.columns[condition.column.name].type in ("date", "datetime")
        is_period = is_date and all(isinstance(value, str) for value in condition.values)
        wordings = _OPERATORS | _DATE_OPERATORS if is_period else _OPERATORS
        test = wordings[condition.operator][self.chinese].format(self._operand(condition))
        text = f"{self.column(condition.column)} {test}"
        return self.say("not", test=text) if negated else text

    def step(self, index: int, step: Step, subject: str = "") -> Line:
        """`subject` is a filter's test, or keys in better words than the step's own."""
        names = subject or self.listed(step.keys) or self.say("keys")
        facts = {
            "into": step.rows_in,
            "out": step.rows_out,
            "lost": step.rows_lost,
            "names": names,
            "test": names,
        }
        text = self.say(step.kind, **facts)
        if step.kind == "group" and step.rows_out:
            text += self.say("groups", plural="s" * (step.rows_out > 1), **facts)
        if step.kind in ("group", "join") and step.rows_lost:
            text += self.say(f"{step.kind}_lost", **facts)
        return Line(text, self.say(f"{step.kind}_brief", **facts), None if step.kind == "group" else index)

    def _operand(self, condition: Condition) -> str:
        if condition.statistic:
            return self.say("its", statistic=STATISTICS[condition.statistic][self.chinese])
        if not condition.values:
            return condition.other or self.say("computed")
        joint = self.say("to" if condition.operator == "between" else "or")
        return clipped(joint.join(map(self.value, condition.values)), 200)
