"""A question as a row of items, each of which is a word or has been recognised as something more."""

from dataclasses import dataclass, field, replace
from typing import Literal

from agent.workflow.meaning import Condition, DatePart, Measure, Operator, Value
from agent.workflow.understanding.fields import Field
from agent.workflow.understanding.lexicon import among, lexicon
from agent.workflow.understanding.words import singular

COMPARISONS = (">", ">=", "<", "<=")
STATISTICS = ("sum", "mean", "median", "std", "var", "skew", "kurt", "percentile", "range", "iqr")


@dataclass(eq=False)
class Item:
    kind: Literal["word", "number", "cue", "column", "condition"]
    text: str
    start: int
    end: int
    cue: str = ""  # a column keeps the cue that its name swallowed, as in "average price"
    number: float = 0
    ordinal: bool = False
    implied: bool = False
    elsewhere: bool = False  # it names something in a table that cannot be joined
    fields: list[Field] = field(default_factory=list)  # several, where the words could mean any of them
    part: DatePart = ""
    quality: float = 1  # how closely the words match the column's name
    condition: Condition | None = None
    is_period: bool = False
    is_universal: bool = False  # "never": it is said of all the rows that someone has
    joins_two: bool = False  # its values were named one by one
    derived: Measure | None = None  # what it stands for, where that is more than its column

    @property
    def field(self) -> Field:
        return self.fields[0]

    @property
    def is_filler(self) -> bool:
        return self.kind == "word" and among(self.text, "filler")

    @property
    def is_row_word(self) -> bool:
        return self.kind == "word" and among(singular(self.text), "rows")

    @property
    def is_open_word(self) -> bool:
        """It may mean something, and was linked to nothing."""
        return self.kind == "word" and self.text.isalpha() and self.text not in lexicon().structural

    @property
    def is_sure_column(self) -> bool:
        return self.kind == "column" and len(self.fields) == 1

    @property
    def is_measure(self) -> bool:
        is_number = bool(self.derived) or all(each.is_measure for each in self.fields)
        return self.kind == "column" and not self.part and is_number

    @property
    def is_thing_of_a_type(self) -> bool:
        """ "Properties" are rows, though they were linked to `property_type`."""
        return (
            self.is_sure_column
            and "type" in self.field.meanings
            and not any(word in self.text for word in ("type", "kind"))
            and self.quality < 0.97
        )

    @property
    def is_dated_event(self) -> bool:
        """ "Signed up" and "cancellations" are rows, though they were linked to their dates."""
        return self.is_sure_column and self.field.is_date and not self.part and self.quality < 0.7

    def is_cue(self, *names: str) -> bool:
        return self.kind == "cue" and self.cue in names

    def is_word(self, *words: str) -> bool:
        return self.kind == "word" and self.text in words


EDGE = Item("word", "", 0, 0)  # what lies beyond either end


@dataclass
class Sentence:
    text: str
    items: list[Item]
    fields: list[Field]  # all that it may speak of, those of the main table first
    assumptions: list[tuple[str, str]] = field(default_factory=list)  # English, Chinese

    @property
    def timeline(self) -> Field | None:
        """The column that puts the rows in order of time: one that was named, or else the first."""
        named = [item.field for item in self.items if item.fields]
        return next((each for each in named + self.fields if each.is_date or each.is_year), None)

    @property
    def ages(self) -> list[Field]:
        return [each for each in self.fields if each.meanings == {"age"} and each.is_numeric]

    def copy(self) -> "Sentence":
        items = [
            replace(item, condition=item.condition and item.condition.model_copy(deep=True))
            for item in self.items
        ]
        return Sentence(self.text, items, self.fields, list(self.assumptions))

    def tells_rows_apart(self, column: Field) -> bool:
        """With no dates, the rows are things and not events: two of one name are namesakes."""
        is_mostly_unique = column.column.distinct > column.table.rows / 2
        return column.names_rows or (is_mostly_unique and "name" in column.meanings and not self.timeline)

    def names_the_rows(self, item: Item) -> bool:
        """By the table's name, or by that of the column that numbers them."""
        if item.kind == "column":
            return item.is_sure_column and item.field.is_identifier and item.field.names_rows
        word = singular(self.written(item).casefold())
        return item.kind == "word" and (word in self.fields[0].table_words or bool(self.row_ids(word)))

    def row_ids(self, thing: str) -> list[Field]:
        """The columns that number the rows, and call them so: `claim_id` for "claim"."""
        return [
            each
            for each in self.fields
            if each.is_identifier and each.names_rows and each.words[:1] == (thing,)
        ]

    def beside(self, item: Item, step: int) -> Item:
        place = self.items.index(item) + step if item in self.items else -1
        return self.items[place] if 0 <= place < len(self.items) else EDGE

    def near(self, item: Item, step: int) -> Item:
        """The next item in that direction that is not a filler."""
        item = self.beside(item, step)
        while item.is_filler:
            item = self.beside(item, step)
        return item

    def past_statistic(self, item: Item) -> Item:
        """The "delay" of "average delay"; any other item as it is."""
        return self.near(item, 1) if item.is_cue(*STATISTICS) else item

    def written(self, *items: Item) -> str:
        return self.text[min(item.start for item in items) : max(item.end for item in items)]

    def each(self, kind: str) -> list[Item]:
        return [item for item in self.items if item.kind == kind]

    def cues(self, *names: str) -> list[Item]:
        return [item for item in self.items if item.is_cue(*names)]

    def remove(self, *items: Item) -> None:
        self.items = [item for item in self.items if item not in items]

    def settle(
        self, used: list[Item], column: Field, operator: Operator, values: list[Value], part: DatePart = ""
    ) -> Item:
        """Puts a condition in the place of the items that state it."""
        used = [item for item in used if item in self.items]
        condition = Condition(
            table=column.table.name,
            column=column.name,
            part=part,
            operator=operator,
            values=values,
            words=self.written(*used),
        )
        start, end = min(item.start for item in used), max(item.end for item in used)
        settled = Item("condition", "", start, end, fields=[column], condition=condition)
        for item in (item for item in used if item.derived):
            if item.field is column and condition.formula is None:
                condition.formula = item.derived
            else:
                settled.fields = [column, item.field]  # no longer sure
        self.items[min(map(self.items.index, used))] = settled
        self.remove(*used)
        return settled


@dataclass(frozen=True)
class Match:
    """A way to read some tokens. Where two overlap, the higher score wins."""

    places: tuple[int, ...]
    score: float
    field: Field | None = None
    quality: float = 1
    cue: str = ""
    part: DatePart = ""
    value: str | None = None
    contained: bool = False  # the value is one entry of a list in the cell


def whole(number: float) -> int | float:
    return int(number) if float(number).is_integer() else number
