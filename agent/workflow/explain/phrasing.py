"""Conditions and statistics in plain words, English or Chinese."""

from agent.workflow.meaning import Condition, DatePart, Value
from agent.workflow.wording import clipped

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
PARTS = {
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


def column_in_words(column: str, part: DatePart, chinese: bool) -> str:
    column = clipped(column, 80)
    if not part or part == "date":
        return column
    return f"{column} 的{PARTS[part]}" if chinese else f"the {part} of {column}"


def condition_in_words(condition: Condition, chinese: bool, is_date: bool = False) -> str:
    is_period = is_date and all(isinstance(value, str) for value in condition.values)
    wordings = _OPERATORS | _DATE_OPERATORS if is_period else _OPERATORS
    test = wordings[condition.operator][chinese].format(_operand(condition, chinese))
    formula = condition.formula
    subject = f" {formula.operator} ".join(formula.columns) + formula.scaling if formula else condition.column
    return f"{column_in_words(subject, condition.part, chinese)} {test}"


def _operand(condition: Condition, chinese: bool) -> str:
    if condition.other:
        return condition.other
    if anchor := condition.anchor:
        return ("that of {}", "{} 的值")[chinese].format(_operand(anchor, chinese))
    if condition.statistic:
        return ("its ", "其")[chinese] + STATISTICS[condition.statistic][chinese]
    if not condition.values:
        return "计算出的值" if chinese else "a computed value"
    joints = (" to ", " 至 ") if condition.operator == "between" else (" or ", " 或 ")
    return clipped(joints[chinese].join(map(_value, condition.values)), 200)


def _value(value: Value) -> str:
    return f"'{value}'" if isinstance(value, str) else str(value)
