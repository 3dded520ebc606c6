"""Which months, quarters and years a date column covers in full."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from agent.tables.types import Column

Unit = Literal["month", "quarter", "year"]

MONTHS_IN: dict[Unit, int] = {"month": 1, "quarter": 3, "year": 12}
_NEARLY_WHOLE = 0.9


@dataclass(frozen=True)
class Period:
    unit: Unit
    start: date

    @classmethod
    def around(cls, day: date, unit: Unit) -> "Period":
        return cls(unit, date(day.year, day.month - (day.month - 1) % MONTHS_IN[unit], 1))

    @property
    def end(self) -> date:
        years, month = divmod(self.start.month - 1 + MONTHS_IN[self.unit], 12)
        return date(self.start.year + years, month + 1, 1) - timedelta(days=1)

    @property
    def label(self) -> str:
        """As pandas writes it: 2024-03, 2024Q1, 2024."""
        year, month = self.start.year, self.start.month
        return f"{year}" + {"month": f"-{month:02}", "quarter": f"Q{(month + 2) // 3}", "year": ""}[self.unit]


@dataclass(frozen=True)
class Span:
    first: date
    last: date
    slack: int  # days that can pass between dates with nothing missing: weekends, or a row a month

    @classmethod
    def of(cls, column: Column) -> "Span | None":
        """None for a column with no dates, or with a placeholder such as 9999-12-31 at an end."""
        if column.type not in ("date", "datetime") or column.minimum is None:
            return None
        first, last = (date.fromisoformat(str(end)[:10]) for end in (column.minimum, column.maximum))
        if first.year < 3 or last.year > 9000:
            return None
        gap = (last - first).days / max(column.distinct - 1, 1)
        return cls(first, last, 0 if gap <= 1.02 else int(gap) + 2)

    def covers(self, period: Period) -> bool:
        days = (min(period.end, self.last) - max(period.start, self.first)).days + 1
        return days > 0 and days + self.slack >= _NEARLY_WHOLE * ((period.end - period.start).days + 1)

    def latest_complete(self, unit: Unit) -> Period | None:
        latest = Period.around(self.last, unit)
        return next(
            filter(self.covers, (latest, Period.around(latest.start - timedelta(days=1), unit))), None
        )
