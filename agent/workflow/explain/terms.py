"""`ColumnUse` and `Condition`, the types that both pandas and SQL are parsed into."""

from dataclasses import dataclass, field
from typing import Literal

Value = bool | int | float | str
Operator = Literal[
    "==", "!=", ">", ">=", "<", "<=", "between", "contains", "startswith", "endswith", "missing", "present"
]
DatePart = Literal["", "year", "quarter", "month", "week", "date", "weekday", "hour"]

MIRRORED: dict[Operator, Operator] = {">": "<", ">=": "<=", "<": ">", "<=": ">="}


@dataclass(frozen=True)
class ColumnUse:
    name: str
    part: DatePart = ""
    tidied: tuple[str, ...] = ()  # the `str` methods that its text went through, such as "lower"
    converted: bool = False  # its values were changed in some other way


@dataclass(frozen=True)
class Condition:
    """A test on rows. One against something that was computed has no values, other column or statistic."""

    column: ColumnUse
    operator: Operator
    values: list[Value] = field(default_factory=list)  # any of them, or the two ends for `between`
    other: str = ""  # the column that it is compared with
    statistic: str = ""  # or its own mean, median, min or max
    ignores_case: bool = False
    in_sql: bool = False
