"""Years, quarters, months and days in a question, as conditions on the table's dates."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

from agent.workflow.meaning import DatePart, Operator, Value
from agent.workflow.understanding.events import date_of_verb, dated_by
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import lexicon
from agent.workflow.understanding.sentence import EDGE, Item, Sentence
from agent.workflow.understanding.words import singular, tokenize

_DAY = timedelta(days=1)
_MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
_DAYS_IN = {"week": 7, "date": 1}
_BOUNDS: dict[str, Operator] = {"before": "<", "after": ">", "since": ">=", "until": "<=", "through": "<="}
_TRAILING: dict[str, Operator] = {"earlier": "<", "later": ">", "or_more": ">=", "or_less": "<="}
_UNITS = {"year": "年度", "quarter": "季度", "month": "月份", "week": "周", "date": "一天"}


@dataclass
class _Period:
    used: list[Item]
    part: DatePart
    first: Value
    last: Value | None = None  # for a stretch of days or years


def fiscal_start(definitions: list[str]) -> int:
    """The month in which the user's year begins."""
    for line in definitions:
        if re.search(r"(?i)\b(year|fy)\b.*\b(starts?|begins?|runs|ends?)\b|(财年|年度).*(开始|起)", line):
            months = [number for token in tokenize(line) if (number := _month_number(token.text))]
            if months:
                return months[0] % 12 + 1 if re.search(r"(?i)\byear ends?\b", line) else months[0]
    return 1


def add_months(first: date, months: int) -> date:
    year, month = divmod(first.year * 12 + first.month - 1 + months, 12)
    return date(min(max(year, 1), 9999), month + 1, 1)


def period_around(day: date, unit: str, fiscal: int = 1) -> tuple[date, date]:
    if unit in _DAYS_IN:
        first = day - timedelta(days=day.weekday() if unit == "week" else 0)
        return first, first + timedelta(days=_DAYS_IN[unit] - 1)
    first = add_months(day, -((day.month - fiscal) % _MONTHS_IN[unit]))
    return first, add_months(first, _MONTHS_IN[unit]) - _DAY


def _month_number(word: str) -> int:
    names = lexicon().lists["months"]
    return next((number for number, name in enumerate(names, 1) if word in (name, name[:3])), 0)


class PeriodReader:
    def __init__(self, sentence: Sentence, fiscal: int) -> None:
        self.sentence = sentence
        self.fiscal = fiscal
        named = [item.field for item in sentence.each("column") if item.is_sure_column]
        ordered = named + sentence.fields
        self.dates = next((field for field in ordered if field.is_date and field.days), None)
        self.years = next((field for field in ordered if field.is_year), None)
        self.months = next((f for f in ordered if "month" in f.meanings and f.lies_within(1, 12)), None)
        self.texts = next((field for field in ordered if field.holds_months), None)
        self.is_named = self.dates in named
        is_aside = self.years and self.years not in named and len(self.years.words) > 1  # `year_built`
        if is_aside and self.dates and self.dates.words == ("date",):
            self.years = None

    def read(self) -> None:
        for item in list(self.sentence.items):
            if item in self.sentence.items and not self._relative(item) and (period := self._named(item)):
                self._settle(period)
        is_used = any(item.is_period and item.field is self.dates for item in self.sentence.items)
        if self.dates and is_used and not self.is_named and sum(f.is_date for f in self.sentence.fields) > 1:
            name = self.dates.name
            self.sentence.assumptions.append((f"Dates are taken from {name}.", f"日期取自 {name} 列。"))

    def _named(self, item: Item) -> _Period | None:
        if item.kind == "word" and (day := re.fullmatch(r"(\d{4})[-/](\d+)(?:[-/](\d+))?", item.text)):
            return self._day([item], int(day[1]), int(day[2]), int(day[3] or 0))
        weekday = singular(item.text)
        if item.kind == "word" and weekday in lexicon().sets["weekdays"]:
            return _Period([item], "weekday", weekday.title())
        if (item.kind == "word" and weekday == "weekend") or item.text == "weekdays":
            return _Period([item], "weekday", weekday)
        year = item if self._is_year(item) else EDGE
        start = self.sentence.near(item, 1) if year is item else item
        if year is item and start.is_word("and", "or", ","):
            start = EDGE
        return self._month(start, year) or self._quarter(start, year) or self._year(year)

    def _is_year(self, item: Item) -> bool:
        if item.kind != "number" or not re.fullmatch(r"(1[6-9]|2[01])\d\d", item.text):
            return False
        before, after = self.sentence.beside(item, -1), self.sentence.beside(item, 1)
        is_amount = before.is_cue(">", ">=", "<", "<=") or self.sentence.text[: item.start][-1:] in tuple(
            "$€£¥"
        )
        if before.is_cue("between") or before.is_word("of", "is", "exactly", "and"):
            subject = self.sentence.near(before, -1)
            is_amount = subject.is_measure and not self._covers(int(item.number))
        if after.is_measure and not self._covers(int(item.number)) and not before.is_word("in", "for", "the"):
            return False
        return not is_amount and item.number == int(item.text)

    def _covers(self, year: int) -> bool:
        if self.years:
            return not self.years.lies_within(0, year - 1) and not self.years.lies_within(year + 1, 9999)
        return bool(
            self.dates and self.dates.days and self.dates.days[0].year <= year <= self.dates.days[1].year
        )

    def _year_after(self, item: Item) -> Item:
        after = self.sentence.beside(item, 1)
        after = self.sentence.beside(after, 1) if after.is_word("of", ",", "in") else after
        return after if self._is_year(after) else EDGE

    def _year(self, item: Item) -> _Period | None:
        if item is EDGE:
            return None
        after = self.sentence.beside(item, 1)
        if after.is_word("s") and after.start == item.end and self.sentence.written(after) == "s":
            return _Period([item, after], "year", int(item.number), int(item.number) + 9)
        if self.fiscal > 1 and self.dates:
            return self._stretch([item], int(item.number), 0, 12)
        return _Period([item], "year", int(item.number))

    def _month(self, item: Item, year: Item) -> _Period | None:
        day = EDGE
        if item.kind == "number" and item.number in range(1, 32) and year is EDGE:
            day, item = item, self.sentence.near(item, 1)
        month = _month_number(item.text) if item.kind == "word" else 0
        if not month or (
            item.text == "may" and self.sentence.written(item) == "may" and not self._follows_in(item)
        ):
            return None
        after = self.sentence.beside(item, 1)
        if day is EDGE and after.kind == "number" and after.number in range(1, 32):
            day = after
        if year is EDGE:
            year = self._year_after(after if day is after else item)
        if year is EDGE and day is not EDGE:
            first, last = (self.dates and self.dates.days) or (date.min, date.max)
            return (
                self._day([item, day], first.year, month, int(day.number))
                if first.year == last.year
                else None
            )
        if year is EDGE:
            return _Period([item], "month", month)
        return self._day([item, day, year], int(year.number), month, int(day.number))

    def _follows_in(self, item: Item) -> bool:
        return self.sentence.beside(item, -1).is_word("in", "for", "of", "only", "during", "and", "to")

    def _day(self, used: list[Item], year: int, month: int, day: int) -> _Period | None:
        try:
            text = date(year, month, day or 1).isoformat()
        except ValueError:
            return None
        return _Period(used, "date", text) if day else _Period(used, "month", text[:7])

    def _quarter(self, item: Item, year: Item) -> _Period | None:
        after = self.sentence.beside(item, 1)
        if item.is_word("q", "h") and after.kind == "number":
            number, months = int(after.number), 3 if item.text == "q" else 6
        elif item.kind == "number" and after.text in ("quarter", "half"):
            number, months = int(item.number), 3 if after.text == "quarter" else 6
        else:
            return None
        year = self._year_after(after) if year is EDGE else year
        if not 1 <= number <= 12 // months:
            return None
        if year is EDGE:
            return _Period([item, after], "quarter", number) if months == 3 and self.fiscal == 1 else None
        if months == 3 and self.fiscal == 1:
            return _Period([item, after, year], "quarter", f"{year.text}Q{number}")
        return self._stretch([item, after, year], int(year.number), (number - 1) * months, months)

    def _stretch(self, used: list[Item], year: int, skipped: int, months: int) -> _Period:
        first = add_months(date(year, self.fiscal, 1), skipped)
        last = add_months(first, months) - _DAY
        if self.fiscal > 1:
            words = self.sentence.written(*used)
            self.sentence.assumptions.append(
                (
                    f"“{words}” is taken as {first} to {last}, by your year.",
                    f"按您的财年，“{words}”取 {first} 至 {last}。",
                )
            )
        return _Period(used, "date", first.isoformat(), last.isoformat())

    def _settle(self, period: _Period) -> None:
        sentence = self.sentence
        used = sorted((item for item in period.used if item is not EDGE), key=sentence.items.index)
        before, after = sentence.near(used[0], -1), sentence.beside(used[-1], 1)
        if (
            before.kind == "column"
            and (before.part or before.field.is_year)
            and before.text.endswith(period.part)
        ):
            is_asked = sentence.near(before, -1).is_cue("which", "what", "by", "per")
            used, before = (used, before) if is_asked else ([before, *used], sentence.near(before, -1))
        operator: Operator = "=="
        opening = sentence.beside(before, -1)
        if (
            before.is_word("through", "until")
            and (opening.kind == "number" or opening.is_period)
            and period.last is None
        ):
            before.text = "to"  # the other end of a range
        if before.kind == "word" and before.text in _BOUNDS:
            operator, used = _BOUNDS[before.text], [before, *used]
        elif (after.cue or after.text) in _TRAILING:
            operator, used = _TRAILING[after.cue or after.text], [*used, after]
        values = [period.first]
        if period.last is not None:
            values = {"==": [period.first, period.last], ">": [period.last], "<=": [period.last]}.get(
                operator, values
            )
            operator = "between" if operator == "==" else operator
        elif period.first in ("weekend", "weekday"):
            names = [name.title() for name in lexicon().lists["weekdays"]]
            values = list(names[5:] if period.first == "weekend" else names[:5])

        if dates := date_of_verb(sentence, used[0] if operator in ("==", "between") else used[1]):
            verb = sentence.near(used[0], -1)
            sentence.settle(used, dates, operator, values, period.part).is_period = True
            # A date that only some rows have says by itself that the thing happened.
            is_status = verb.kind == "condition" or (verb.is_sure_column and bool(verb.field.flag))
            is_said = is_status and dates.column.missing and dated_by(verb, [dates])
            sentence.remove(verb if verb.is_open_word or is_said else EDGE)
            self.dates, self.is_named = dates, True
        elif period.part == "year" and self.years and not self.is_named:
            sentence.settle(used, self.years, operator, values).is_period = True
        elif self.dates:
            sentence.settle(used, self.dates, operator, values, period.part).is_period = True
        elif self.texts and operator == "==" and re.fullmatch(r"\d{4}(-\d\d)?", text := str(period.first)):
            sentence.settle(used, self.texts, "==" if "-" in text else "startswith", [text]).is_period = True
        elif period.part == "month" and self.months and operator == "==":
            year, _, month = str(period.first).rpartition("-")
            if year and self.years and len(used) > 1:
                sentence.settle(used[1:], self.years, "==", [int(year)]).is_period = True
            if not year or (self.years and len(used) > 1):
                sentence.settle(used, self.months, "==", [int(month)]).is_period = True

    def _relative(self, item: Item) -> bool:
        """ "Last quarter" goes by the data's dates: an export is seldom from today."""
        is_latest = item.is_cue("latest")
        if not (is_latest or item.is_word("last", "past", "previous", "this", "current")):
            return False
        count = self.sentence.near(item, 1)
        unit = self.sentence.near(count, 1) if count.kind == "number" else count
        part = lexicon().time.get((unit.text,), "")
        many = int(count.number) if count.kind == "number" else 1
        is_other = self.sentence.beside(unit, 1).is_word("of") and self._year_after(unit) is not EDGE
        is_other |= (
            is_latest
            and self.sentence.near(item, -1).is_cue("what")
            and self.sentence.beside(unit, 1).is_word("with", "in", "for")
            and not any(each.is_measure for each in self.sentence.items)
        )
        if part not in _UNITS or is_other or not 0 < many < 1000 or (part == "date" and many == 1):
            return False
        used = list(dict.fromkeys([item, count, unit]))
        words = self.sentence.written(*used)
        if self.dates and self.dates.days and self.dates.days[1].year < 9000:
            self._recent(used, self.dates, part, many, complete=item.text not in ("this", "current"))
        elif self.years and part == "year" and isinstance(last := self.years.column.maximum, int | float):
            settled = self.sentence.settle(used, self.years, ">=", [int(last) - many + 1])
            _mark_recent(settled, f"{{column}} > {{column}}.max() - {many}")
            self.sentence.assumptions.append(
                (
                    f"“{words}” counts back from {last:.0f}, the data's last year.",
                    f"“{words}”从数据的最后一年 {last:.0f} 算起。",
                )
            )
        return item not in self.sentence.items

    def _recent(self, used: list[Item], dates: Field, unit: str, many: int, complete: bool) -> None:
        latest = (dates.days or (date.max,))[-1]
        first, last = period_around(latest, unit, self.fiscal)
        is_short = complete and (last - latest).days > dates.slack
        if is_short:
            first, last = period_around(first - _DAY, unit, self.fiscal)
        for _ in range(many - 1):
            first = period_around(first - _DAY, unit, self.fiscal)[0]
        words = self.sentence.written(*used)
        settled = self.sentence.settle(used, dates, "between", [first.isoformat(), last.isoformat()], "date")
        ending = lexicon().lists["months"][self.fiscal - 2][:3].upper()
        frequency = unit[0].upper() + (
            f"-{ending}" if self.fiscal > 1 and unit in ("year", "quarter") else ""
        )
        newest = f"{{column}}.max().to_period({frequency!r})"
        back = int(is_short)
        ends = f"{newest} - {back + many - 1}, {newest} - {back}"
        _mark_recent(settled, f"{{column}}.dt.to_period({frequency!r}).between({ends})")
        noun = "day" if unit == "date" else f"{'complete ' if complete else ''}{unit}"
        english = f"the latest {many} {noun}s" if many > 1 else f"the latest {noun}"
        chinese = (
            f"最近 {many} 天"
            if unit == "date"
            else f"最近 {many} 个{'完整' if complete else ''}{_UNITS[unit]}"
        )
        self.sentence.assumptions.append(
            (
                f"“{words}” is taken from the data's dates as {first} to {last}: {english} in the data.",
                f"“{words}”按数据中的日期取 {first} 至 {last}，即数据中{chinese}。",
            )
        )


def _mark_recent(item: Item, private: str) -> None:
    item.is_period = True
    if item.condition:
        item.condition.from_data, item.condition.private = True, private
