"""What a question was taken to mean."""

from typing import Literal

from pydantic import BaseModel

from agent.records import Worded

Value = bool | int | float | str
Operator = Literal[
    "==", "!=", ">", ">=", "<", "<=", "between", "contains", "startswith", "endswith", "missing", "present"
]
DatePart = Literal["", "year", "quarter", "month", "week", "date", "weekday", "hour"]
Shape = Literal["", "number", "percentage", "label"]
Kind = Literal[
    "aggregate",  # statistics of a measure
    "count",  # of rows
    "distinct",  # how many values the key has
    "share",  # of the rows or the measure, that the subset holds
    "rank",  # the keys with the highest or lowest statistic
    "top_rows",  # the keys of the rows with the highest or lowest measure
    "nth",  # the measure's value in place `top`
    "lookup",  # one value from the row with the highest or lowest measure
    "values",  # the key's values
    "breakdown",  # a statistic for each key
    "across",  # `outer`, over the statistic of each key
    "groups_beyond",  # the keys whose statistic passes `limit`; with `outer`, how many
    "correlation",
    "difference",  # between the statistic of the first subset and of the second, or their rates of a third
    "change",  # the keys for which that difference is highest or lowest
    "steps",  # the change from each period to the next; with `outer`, a statistic of those, or "when"
    "top_share",  # what the top keys hold of the whole
    "inventory",  # the fact about the table itself that `outer` names
    "closest",  # the columns that are most correlated with the key
    "histogram",
    "scatter",
]


class Ref(BaseModel, frozen=True):
    table: str
    column: str


class Measure(BaseModel):
    """A column, or several joined by arithmetic."""

    column: str
    operator: Literal["", "+", "-", "*", "/"] = ""
    second: str = ""
    more: list[str] = []  # of a sum
    in_days: bool = False  # the columns hold dates
    of_totals: bool = False  # a group's "revenue per unit" is its total revenue over its total units
    factor: float = 1  # for a percentage, or another unit

    @property
    def is_column(self) -> bool:
        return not self.operator and self.factor == 1

    @property
    def scaling(self) -> str:
        """The factor, as pandas and SQL both write it."""
        if self.factor == 1:
            return ""
        return f" * {self.factor:.10g}" if self.factor > 1 else f" / {1 / self.factor:.10g}"

    @property
    def columns(self) -> list[str]:
        return [self.column, self.second, *self.more] if self.second else [self.column]


class Condition(BaseModel):
    """A test on rows, as a question asks for it or as code applies it."""

    table: str = ""
    column: str
    part: DatePart = ""
    operator: Operator
    values: list[Value] = []  # several mean "any of them", or the two ends for `between`
    other: str = ""  # the column that it is compared with, in place of values
    statistic: str = ""  # or the column's own mean, median, min or max
    anchor: "Condition | None" = None  # or its value in the one row that this picks
    formula: Measure | None = None  # what is tested, where that is more than the column
    words: str = ""  # as the question put it
    private: str = ""  # pandas code for it with no value from the data, where `values` came from there
    from_data: bool = False

    @property
    def reveals_data(self) -> bool:
        return self.from_data or bool(self.anchor and self.anchor.from_data)

    @property
    def is_extreme(self) -> bool:
        """ "The last day in March" is the last of the rows that the other conditions leave."""
        return self.statistic in ("min", "max")

    @property
    def columns(self) -> list[str]:
        more = [
            *(self.formula.columns if self.formula else []),
            *(self.anchor.columns if self.anchor else []),
        ]
        return [name for name in (self.column, self.other, *more) if name]


class Key(BaseModel):
    column: str
    part: DatePart = ""


class Request(BaseModel):
    """One calculation that the question asks for. Only built when it accounts for the whole clause."""

    kind: Kind
    conditions: list[Condition] = []
    subsets: list[Condition] = []
    measure: Measure | None = None  # None counts rows
    statistics: list[str] = []  # names of pandas methods, or "p90" for a percentile
    implied: bool = False  # the statistic was not named, so another may be just as right
    keys: list[Key] = []
    highest: bool = True
    top: int = 1
    only_last: bool = False  # "the second highest"
    picked_by: Measure | None = None  # only the `top` rows by this count
    outer: str = ""
    limit: str = ""  # a comparison and a number, such as "> 10"; in a ranking, of a key's rows
    relation: Literal["minus", "percent", "fall", "ratio"] = "minus"  # a fall is in percent too
    percent: bool = True  # a share is out of 100

    @property
    def columns(self) -> list[str]:
        parts = [*self.conditions, *self.subsets, self.measure, self.picked_by]
        return [name for part in parts if part for name in part.columns] + [key.column for key in self.keys]


class Understanding(BaseModel):
    chinese: bool = False
    table: str = ""  # the one that the question is mainly about
    follows: bool = False  # it may build on the earlier turns
    concerned: list[Ref] = []  # every column that its words may mean, the surest first
    conditions: list[Condition] = []  # those that are sure
    requests: list[Request] = []  # empty when the question is beyond these patterns
    numbers: list[float] = []  # stated in the question, and neither a condition nor a count of rows to show
    shape: Shape = ""
    chart: Literal["", "asked", "helpful"] = ""
    guessed: list[str] = []  # columns that a word was only loosely matched to
    plain: bool = False  # short, and not qualified by definitions or replies: its words are all there is
    unknown: dict[str, list[Ref]] = {}  # what the data does not name, and what it may be worked out from
    vague: list[str] = []  # words that narrow the rows without saying how
    loose: list[str] = []  # words that may matter, and that the requests leave out
    unread: list[str] = []  # other words that were not linked to anything
    hints: list[Worded] = []
    assumptions: list[str] = []

    @property
    def every_condition(self) -> list[Condition]:
        """With those that the requests took over from an earlier turn."""
        tested = [each for request in self.requests for each in (*request.conditions, *request.subsets)]
        tested += self.conditions
        return [*tested, *(each.anchor for each in tested if each.anchor)]
