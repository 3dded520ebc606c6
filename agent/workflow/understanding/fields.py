"""What kind of thing a column holds, judged from its name and profile."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache

from agent.tables.types import Column, Table
from agent.workflow.meaning import Ref, Value
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.words import singular, tokenize

_GRAMMAR = frozenset(["s", "of", "the", "a", "in", "to", "for", "and", ",", ".", "?", "%", "+", ";"])
_UNITS = {"min": "minute", "mins": "minute", "secs": "sec", "seconds": "sec"}
_NUMBERED = re.compile(
    r"([A-Za-z]+)(?:\W*#|[ _-](?i:no|nr|nbr|num|number)|(?<=[a-z])(?:No|Nr|Num|Number))\.?$"
)


@lru_cache(maxsize=20_000)
def name_words(name: str) -> tuple[str, ...]:
    words = [token.text for token in tokenize(name[:200])]
    return tuple(word for word in words if word not in _GRAMMAR) or tuple(words)


def unnumbered(value: str) -> str:
    """Without the number that keeps a survey's answers in order: "2. Married"."""
    return re.sub(r"^\d\d?(?:[.):]| -) +", "", value)


@dataclass(frozen=True, eq=False)
class Field:
    table: Table
    column: Column

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def ref(self) -> Ref:
        return Ref(table=self.table.name, column=self.name)

    @cached_property
    def meanings(self) -> set[str]:
        """The words of its name, in the singular and with abbreviations spelt out."""
        words = {singular(word) for word in self.words}
        return words | {each[0] for word in words for each in lexicon().abbreviations.get(word, [])}

    @property
    def table_words(self) -> set[str]:
        return set(map(singular, name_words(self.table.name)))

    @property
    def is_date(self) -> bool:
        return self.column.type in ("date", "datetime")

    @property
    def is_numeric(self) -> bool:
        return self.column.type in ("integer", "number")

    @cached_property
    def is_identifier(self) -> bool:
        words = name_words(self.name)
        # "Ticket #" and "order_no" name a thing, while "rooms_number" counts some.
        numbered = _NUMBERED.search(self.name)
        is_numbered = numbered is not None and singular(numbered[1].casefold()) == numbered[1].casefold()
        is_named_by_number = self.column.type == "integer" and words[-1:] == ("name",)
        is_named_by_number |= self.numbers_things or self._numbers_rows
        return is_numbered or is_named_by_number or (bool(words) and among(words[-1], "identifiers"))

    @property
    def _numbers_rows(self) -> bool:
        """`ticket` runs on from row to row, in a table of tickets or from a number that is no year."""
        first, rows = self.column.minimum, self.table.rows
        if self.column.type != "integer" or not isinstance(first, int | float) or rows < 30:
            return False
        is_run = self.column.maximum == first + rows - 1 and self.names_rows
        return is_run and (first > 2200 or self.name.casefold() in self.table_words) and not self.is_year

    @property
    def numbers_things(self) -> bool:
        """`site` says which site, where `sites` would say how many."""
        return self.column.type == "integer" and among(self.name.casefold(), "numbered") and not self.flag

    @cached_property
    def words(self) -> tuple[str, ...]:
        """With a closing unit in one spelling. "min" is minutes, unless there is a "max" to go with it."""
        words = self._taken_apart() or name_words(self.name)
        if len(words) > 2 and words[-2:] in (("m", "2"), ("m", "3")):
            return words[:-1]
        is_least = words[-1:] == ("min",) and any("max" in name_words(c.name) for c in self.table.columns)
        if len(words) > 1 and words[-1] in _UNITS and not is_least:
            return (*words[:-1], _UNITS[words[-1]])
        return words

    def _taken_apart(self) -> tuple[str, ...]:
        """`enddate`; and `poptotal`, where other names begin with "pop" too."""
        if not self.name.isalpha() or not self.name.islower() or self.name in lexicon().known:
            return ()
        if self.is_date and self.name.endswith("date") and len(self.name) > 6:
            return self.name[:-4], "date"
        for short in (self.name[:4], self.name[:3]):
            kin = [each for each in self.table.columns if re.fullmatch(f"{short}[a-z]{{3,}}", each.name)]
            if short in lexicon().abbreviations and len(kin) > 2 and self.column in kin:
                return short, self.name[len(short) :]
        return ()

    @property
    def heads_another(self) -> bool:
        """As `veh` does `veh_type`."""
        return any(each.name.startswith(f"{self.name}_") for each in self.table.columns)

    @cached_property
    def asides(self) -> tuple[str, ...]:
        """The words in brackets, which a question seldom repeats."""
        return name_words(" ".join(re.findall(r"\(([^()]*)\)", self.name)))

    @property
    def seconds(self) -> float:
        """How long its unit is, if its name gives a unit of time; else 0."""
        lengths = {lexicon().seconds.get(word, 0) for word in self.meanings} - {0}
        return lengths.pop() if len(lengths) == 1 else 0

    @property
    def is_year(self) -> bool:
        named = "year" in self.name.casefold() or self.meanings & {"year", "date", "time", "period", "season"}
        return bool(named) and self.lies_within(1000, 2200)

    @property
    def is_measure(self) -> bool:
        return self.is_numeric and not self.is_identifier and not self.is_year

    @property
    def holds_counts(self) -> bool:
        ends = (self.column.minimum, self.column.maximum)
        is_whole = all(isinstance(end, int | float) and end >= 0 and end == int(end) for end in ends)
        return is_whole and not self.is_about("money") and not self.is_about("intensive")

    @property
    def is_additive(self) -> bool:
        words = self.meanings
        return self.is_about("additive") and not (self.is_about("intensive") or {"unit", "cost"} <= words)

    @property
    def is_percentage(self) -> bool:
        is_named = self.meanings & {"percent", "percentage", "share"} or "%" in self.name + (
            self.column.unit or ""
        )
        is_all = re.search(r"percent|pct", self.table.name.casefold()) and self.lies_within(0, 100)
        return self.is_measure and bool(is_named or is_all)

    @cached_property
    def bands(self) -> dict[str, int]:
        """The numbers behind a text column of counts, such as 0, 1, 2 and 3+."""
        values = [str(value) for value in self.column.values]
        is_whole = self.column.type == "text" and len(values) == self.column.distinct
        if not is_whole or not all(re.fullmatch(r"(0|[1-9]\d{0,5})\+?", value) for value in values):
            return {}
        return {value: int(value.rstrip("+")) for value in values}

    @property
    def names_rows(self) -> bool:
        """Nearly every row has its own value."""
        return self.column.distinct >= 0.9 * (self.table.rows - self.column.missing)

    @cached_property
    def flag(self) -> tuple[Value, Value] | None:
        """How it spells yes and no, if that is all it holds."""
        if self.column.type == "boolean":
            return True, False
        if self.column.distinct != 2:
            return None
        values = (value for value in self.column.values if isinstance(value, Value))
        spelt = {unnumbered(str(value)).casefold().removesuffix(".0"): value for value in values}
        yes, no = ([value for text, value in spelt.items() if among(text, group)] for group in ("yes", "no"))
        name = "".join(self.words)
        echoes = [text for text in spelt if len(text) > 2 and name.startswith(text[:4]) and not no]
        if len(echoes) == 1 and self.column.type == "text":  # `smoke` holds "smoker" and "nonsmoker"
            yes, no = [spelt.pop(echoes[0])], list(spelt.values())
        return (yes[0], no[0]) if yes and no else None

    @property
    def says_yes_or_no(self) -> bool:
        return self.flag is not None and among(unnumbered(str(self.flag[0])).casefold(), "yes")

    @property
    def days(self) -> tuple[date, date] | None:
        """The first and the last."""
        try:
            return date.fromisoformat(str(self.column.minimum)[:10]), date.fromisoformat(
                str(self.column.maximum)[:10]
            )
        except ValueError:
            return None

    @property
    def slack(self) -> int:
        """How many days can pass between dates with nothing missing: weekends, or a row a month."""
        if self.days is None:
            return 0
        gap = (self.days[1] - self.days[0]).days / max(self.column.distinct - 1, 1)
        return 0 if gap <= 1.02 else int(gap) + 2

    @property
    def holds_months(self) -> bool:
        """As text, such as 2024-03."""
        values = self.column.values
        return bool(values) and all(re.fullmatch(r"\d{4}-[01]\d", str(value)) for value in values)

    def is_about(self, group: str) -> bool:
        return any(among(word, group) for word in self.meanings)

    def lies_within(self, low: float, high: float) -> bool:
        least, most = self.column.minimum, self.column.maximum
        return (
            isinstance(least, int | float) and isinstance(most, int | float) and low <= least <= most <= high
        )


def fields_of(table: Table) -> list[Field]:
    return [Field(table, column) for column in table.columns]
